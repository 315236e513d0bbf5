//! Content filters, and the log's answer to why an endpoint did not get an event.

use serde_json::{Value, json};

use crate::support::{Scene, endpoint_path, event, merged};

#[tokio::test]
async fn an_endpoint_gets_only_the_events_for_which_its_whole_filter_holds() {
    let scene = Scene::start().await;
    let filter = json!({
        "dados.status": "paid",
        "dados.total": {"$gte": 100, "$lt": 1000},
        "$or": [{"contato.tags": {"$contains": "vip"}}, {"dados.coupon": {"$exists": true}}],
    });
    scene.endpoint(json!({"filter": filter})).await;
    let cases = [
        (json!({"status": "paid", "total": 100}), "vip", 1),
        (json!({"status": "paid", "total": 999.99, "coupon": "X"}), "new", 1),
        (json!({"status": "paid", "total": 100}), "new", 0),
        (json!({"status": "open", "total": 100}), "vip", 0),
        (json!({"status": "paid", "total": 99.99}), "vip", 0),
        (json!({"status": "paid", "total": "100"}), "vip", 0),
        (json!({"status": "paid"}), "vip", 0),
    ];

    for (index, (data, tag, deliveries)) in cases.into_iter().enumerate() {
        let fields = json!({"data": data, "context": {"contato": {"tags": [tag]}}});
        let accepted = scene.api.send(merged(event(&format!("e{index}")), fields)).await;
        assert_eq!(accepted["deliveries"], deliveries, "{data} of a {tag}");
    }

    assert_eq!(scene.receiver.wait_for(2).await.len(), 2);
    scene.try_endpoint(json!({"filter": {"dados.total": {"$near": 1}}})).await.expect_field("filter");
}

#[tokio::test]
async fn each_endpoint_has_a_delivery_or_a_reason_by_the_settings_of_the_time() {
    let scene = Scene::start().await;
    let deleted = scene.endpoint(json!({})).await;
    scene.api.delete(&endpoint_path(&deleted)).await.expect(204);
    let unsubscribed = scene.endpoint(json!({"event_types": ["tag.*"]})).await;
    let filtered = scene.endpoint(json!({"filter": {"dados.total": 1}})).await;
    let paused = scene.endpoint(json!({"paused": true})).await;

    scene.api.send(event("e1")).await;
    scene.api.wait_for_status("acme", "e1", "held").await;
    let later = scene.endpoint(json!({})).await;
    for endpoint in [&unsubscribed, &filtered] {
        scene
            .api
            .patch(&endpoint_path(endpoint), json!({"event_types": null, "filter": null}))
            .await
            .expect(200);
    }

    let shown = scene.api.get("/v1/tenants/acme/events/e1").await.expect(200);
    let outcome = |each: &Value| json!([each["endpoint_id"], each["reason"], each["delivery"]["reason"]]);
    let expected = json!([
        [later["id"], "created_later", null],
        [paused["id"], null, "paused"],
        [filtered["id"], "filtered_out", null],
        [unsubscribed["id"], "not_subscribed", null],
        [deleted["id"], "deleted", null],
    ]);
    assert_eq!(shown["endpoints"].as_array().unwrap().iter().map(outcome).collect::<Value>(), expected);
}
