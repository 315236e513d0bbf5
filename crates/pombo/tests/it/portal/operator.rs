//! The operator's sign-in and pages.

use pombo_testkit::{ADMIN_KEY, until};
use serde_json::json;

use super::{Reader, assert_shows, between, page_of, sign_in};
use crate::support::{Scene, event, merged, text};

#[tokio::test]
async fn a_sign_in_can_do_what_its_key_can_for_as_long_as_both_last() {
    let scene = Scene::start().await;
    let key = async |role| scene.api.post("/v1/keys", json!({"name": "k", "role": role})).await.expect(201);
    for refused in ["wrong", text(&key("publisher").await["key"])] {
        assert_shows(&sign_in(&scene, refused).await.text, "This key is wrong");
    }

    let viewer_key = key("viewer").await;
    let viewer = Reader::with_key(&scene, text(&viewer_key["key"])).await;
    assert_shows(&viewer.page("/audit").await, "API key created");
    assert_eq!(viewer.post("/rejected", &[]).await.status, 403);
    scene.api.delete(&format!("/v1/keys/{}", text(&viewer_key["id"]))).await.expect(204);
    assert_eq!(viewer.get("/fleet").await.status, 401);

    let leaver = Reader::with_key(&scene, ADMIN_KEY).await;
    let stayer = Reader::with_key(&scene, ADMIN_KEY).await;
    assert!(!leaver.cookie.contains(ADMIN_KEY));
    leaver.submit("/sign-out", &[]).await;
    assert_eq!((leaver.get("/fleet").await.status, stayer.get("/fleet").await.status), (401, 200));
    scene.deployment.sql().await.batch_execute("UPDATE sign_ins SET expires_at = now()").await.unwrap();
    assert_eq!(stayer.get("/fleet").await.status, 401);
}

#[tokio::test]
async fn the_operator_finds_who_is_behind_and_requeues_a_rejected_message() {
    let scene = Scene::start().await;
    let operator = Reader::with_key(&scene, ADMIN_KEY).await;
    let behind = scene.endpoint(json!({"paused": true})).await;
    let failing = scene.endpoint(json!({"event_types": ["none"]})).await;
    let mark = format!("UPDATE endpoints SET failing = true WHERE id = '{}'", text(&failing["id"]));
    scene.deployment.sql().await.batch_execute(&mark).await.unwrap();
    scene.api.send(event("held")).await;

    let page = operator.page("/fleet").await;
    assert_shows(between(&page, "Endpoints in trouble", "</section>"), &page_of(&failing, ""));
    assert_shows(between(&page, "Furthest behind", "</section>"), &page_of(&behind, ""));
    assert_shows(&operator.page("/tenants").await, "/portal/t/acme");
    assert_eq!(operator.get("/tenants?tenant=a/b").await.headers["location"], "/portal/t/a%2Fb");
    assert_shows(&operator.page("/t/a%2Fb").await, "No endpoints yet");

    let strict = json!({"schema": {"required": ["tax"]}});
    scene.api.put("/v1/event-types/order.paid", strict).await.expect(200);
    scene.deployment.amqp().await.publish("order.paid", event("e1").to_string()).await;
    until("the rejection", async || operator.page("/rejected").await.contains("&quot;tax&quot;")).await;
    scene.api.delete("/v1/event-types/order.paid").await.expect(204);
    let page = operator.page("/rejected").await;
    operator.submit("/rejected", &[("id", between(&page, r#"name="id" value=""#, "\""))]).await;
    until("the event", async || scene.stored_events().await == ["e1", "held"]).await;
}

#[tokio::test]
async fn an_id_leads_to_its_event_or_delivery_in_whichever_tenant() {
    let scene = Scene::start().await;
    let delivery = scene.first_attempt("e1", json!({})).await;
    scene.api.send(merged(event("e1"), json!({"tenant": "globex"}))).await;
    let operator = Reader::with_key(&scene, ADMIN_KEY).await;

    let page = operator.page("/search?q=e1").await;
    for tenant in ["acme", "globex"] {
        assert_shows(&page, &format!("/portal/t/{tenant}/events?id=e1"));
    }
    let id = text(&delivery["id"]);
    assert_shows(&operator.page(&format!("/search?q={id}")).await, &format!("/t/acme/deliveries/{id}"));
    assert_shows(&operator.page("/search?q=e").await, "No tenant has this id");
}
