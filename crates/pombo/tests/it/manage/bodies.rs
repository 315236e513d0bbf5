//! What a call does when it has no body, or one of the wrong shape.

use pombo_testkit::Answer;
use serde_json::json;

use crate::support::{Scene, text};

#[tokio::test]
async fn a_call_that_could_act_on_everything_or_blank_a_thing_needs_a_body() {
    let scene = Scene::start().await;
    scene.api.put("/v1/event-types/order.paid", json!({"description": "Kept"})).await.expect(200);

    for path in ["replay", "pause", "resume", "rejected/requeue", "rejected/discard"] {
        scene.api.post_raw(&format!("/v1/{path}"), "").await.expect_problem(400, "the body is empty");
    }
    for path in ["/v1/event-types/order.paid", "/v1/tenants/acme"] {
        Answer::to(scene.api.request("PUT".parse().unwrap(), path)).await.expect(400);
    }

    assert_eq!(scene.api.get("/v1/event-types/order.paid").await.expect(200)["description"], "Kept");
    assert_eq!(scene.api.get("/v1/pause").await.expect(200)["paused"], false);
    let endpoint = scene.endpoint(json!({})).await;
    scene
        .api
        .post_raw(&format!("/v1/tenants/acme/endpoints/{}/secret/rotate", text(&endpoint["id"])), "")
        .await
        .expect(200);
}

#[tokio::test]
async fn a_list_is_not_taken_for_an_objects_fields_in_their_order() {
    let scene = Scene::start().await;
    let (api, url) = (&scene.api, scene.receiver.url());

    api.put("/v1/event-types/order.paid", json!({"example": [1, null]})).await.expect_field("example");
    api.post("/v1/tenants/acme/preview", json!({"sample": [1, null]})).await.expect_field("sample");
    for (field, list) in
        [("oauth2", json!([url, "id", "secret", null, null])), ("client_certificate", json!(["a", "b"]))]
    {
        let refused = scene.try_endpoint(json!({field: list})).await;
        refused.expect_field(field);
        refused.expect_problem(422, "expected an object");
    }
}
