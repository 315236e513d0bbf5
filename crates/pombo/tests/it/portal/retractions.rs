//! Retracting events, and what their tenant then sees.

use pombo_testkit::ADMIN_KEY;
use serde_json::json;

use super::{Reader, assert_lacks, assert_shows, between, value};
use crate::support::{Scene, event, merged, text};

#[tokio::test]
async fn a_retraction_stops_only_what_was_counted_and_leaves_no_dead_button() {
    let scene = Scene::start().await;
    scene.endpoint(json!({"paused": true})).await;
    scene.api.send(event("wrong")).await;
    scene.api.send(merged(event("cart"), json!({"type": "cart.left"}))).await;
    let operator = Reader::with_key(&scene, ADMIN_KEY).await;
    let admin = Reader::of_acme(&scene, json!({})).await;

    assert_shows(&operator.post("/retractions", &[]).await.text, "Fill this in.");
    let none =
        operator.post("/retractions", &[("since", "2020-01-01T00:00"), ("tenant", "globex")]).await.text;
    assert_shows(&none, "No event fits this.");
    assert_lacks(&none, "/retractions/start");
    let counted =
        operator.post("/retractions", &[("since", "2020-01-01T00:00"), ("type", "order.*")]).await.text;
    assert_shows(&counted, "This would retract 1 event.");
    assert!(scene.api.list("/v1/retractions").await.is_empty());

    scene.api.send(event("corrected")).await;
    let confirmation = between(&counted, "/retractions/start", "</form>");
    let fields = ["since", "until", "tenant", "type"].map(|name| (name, value(confirmation, name)));
    operator
        .submit("/retractions/start", &fields.each_ref().map(|(name, value)| (*name, value.as_str())))
        .await;
    assert_shows(&operator.page_with("/retractions", ">Done<").await, "Events: 1 · Deliveries canceled: 1");

    let delivery = scene.api.wait_for_status("acme", "wrong", "canceled").await;
    let path = format!("/t/acme/deliveries/{}", text(&delivery["id"]));
    for path in [&path, "/t/acme/events?id=wrong"] {
        let page = admin.page(path).await;
        assert_shows(&page, "has retracted this event");
        assert_lacks(&page, &format!(r#"action="/portal{path}"#));
    }
    assert_shows(&admin.post(&format!("{path}/resend"), &[]).await.text, "cannot be sent again");
    for list in ["/t/acme/events", "/t/acme/deliveries"] {
        assert_eq!(admin.page(list).await.matches(">Retracted<").count(), 1, "{list}");
    }
}
