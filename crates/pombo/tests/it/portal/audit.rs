//! The audit log says who did what, and to what.

use pombo_testkit::ADMIN_KEY;
use serde_json::json;

use super::{Reader, assert_lacks, assert_shows, between, page_of};
use crate::support::{Scene, endpoint_path, event, text};

#[tokio::test]
async fn an_entry_names_its_actor_its_endpoint_and_what_changed() {
    let scene = Scene::start().await;
    let endpoint =
        scene.endpoint(json!({"url": scene.receiver.url().replace("127.0.0.1", "localhost")})).await;
    scene.api.send(event("e1")).await;
    let delivery = scene.delivered("e1").await;
    let admin = Reader::of_acme(&scene, json!({})).await;
    let program = scene.key_of_acme("manager").await;

    admin.submit(&format!("/t/acme/deliveries/{}/resend", text(&delivery["id"])), &[]).await;
    admin.submit(&page_of(&endpoint, "/pause"), &[("paused", "on")]).await;
    admin.submit(&page_of(&endpoint, "/pause"), &[]).await;
    program
        .patch(&endpoint_path(&endpoint), json!({"rate_limit": 5, "metadata": {"a": 1}}))
        .await
        .expect(200);
    program.delete(&endpoint_path(&endpoint)).await.expect(204);
    scene.api.post("/v1/tenants/acme/erasures", json!({"event": "e1"})).await.expect(202);

    let page = admin.page("/t/acme/audit").await;
    for (action, words) in [
        ("Signed in", "<bdi>ana</bdi>"),
        ("Delivery resent", "Event: e1"),
        ("Endpoint paused", "<bdi>localhost</bdi>"),
        ("Endpoint resumed", "<bdi>ana</bdi>"),
        ("Endpoint changed", "metadata, requests a second"),
        ("Endpoint deleted", "acme&#39;s manager"),
        ("Event erased", "Events: 1"),
    ] {
        assert_shows(between(&page, action, "</tr>"), words);
    }
}

#[tokio::test]
async fn the_fleets_log_names_keys_and_messages() {
    let scene = Scene::start().await;
    scene.key_of_acme("manager").await;
    scene.deployment.amqp().await.publish("order.paid", "not JSON".to_owned()).await;
    let rejected = scene.rejected(1).await.remove(0);
    let operator = Reader::with_key(&scene, ADMIN_KEY).await;
    operator.submit("/rejected/discard", &[]).await;

    let page = operator.page("/audit").await;
    assert_shows(between(&page, "API key created", "</tr>"), "acme&#39;s manager");
    let entry = between(&page, "Rejected messages discarded", "</tr>");
    assert_shows(entry, "Messages: 1");
    assert_shows(entry, text(&rejected["id"]));
    assert_lacks(&page, "Deleted endpoint");
}
