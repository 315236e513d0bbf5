//! An endpoint's page, and what can be done from it.

use pombo_core::Time;
use pombo_testkit::until;
use serde_json::json;

use super::{Reader, assert_shows, between, page_of};
use crate::support::{Scene, endpoint_path, event, text};

#[tokio::test]
async fn an_endpoint_in_trouble_says_why_and_what_to_do() {
    let scene = Scene::start().await;
    let endpoint = scene.endpoint(json!({})).await;
    let admin = Reader::of_acme(&scene, json!({})).await;
    let sql = scene.deployment.sql().await;
    assert_shows(&admin.page("/t/acme").await, "Healthy");

    // Each outranks those before it.
    for (change, why, advice) in [
        ("endpoints SET failure_streak = 2, failing_since = now()", "latest 2 attempts failed", "retried on"),
        ("endpoints SET failure_streak = 1200, failing = true", "1,200 in a row", "Fix the receiver"),
        ("endpoints SET circuit_opened_at = now()", "seems to be down", "Bring it back up"),
        ("endpoints SET held_until = now() + '1 h'", "with Retry-After", "held until then"),
        ("tenants SET paused = true", "Pombo has paused", "when the pause ends"),
        ("endpoints SET paused = true", "This endpoint is paused", "when you resume it"),
        (
            "endpoints SET disabled_at = now(), disabled_reason = 'failing'",
            "for too long",
            "enables it again",
        ),
        ("endpoints SET disabled_reason = 'gone'", "410 Gone", "change its URL"),
    ] {
        sql.batch_execute(&format!("UPDATE {change}")).await.unwrap();
        let page = admin.page(&page_of(&endpoint, "")).await;
        assert_shows(&page, why);
        assert_shows(&page, advice);
    }

    sql.batch_execute("UPDATE tenants SET paused = false").await.unwrap();
    assert_shows(&admin.submit(&page_of(&endpoint, "/pause"), &[]).await, "Healthy");
}

#[tokio::test]
async fn the_latest_failure_is_found_behind_newer_events_that_were_never_tried() {
    let scene = Scene::start().await;
    scene.receiver.answer(|_| 410);
    let endpoint = scene.endpoint(json!({"profile": "standard"})).await;
    scene.api.send(event("tried")).await;
    let tried = scene.api.wait_for_attempts("acme", "tried", 1).await;
    let untried: Vec<_> = (0..60).map(|n| event(&format!("held-{n}"))).collect();
    scene.api.post("/v1/events/batch", json!({"events": untried})).await.expect(202);
    let viewer = Reader::of_acme(&scene, json!({"role": "viewer"})).await;

    let path = page_of(&endpoint, "");
    until("the explanation", async || viewer.page(&path).await.contains("Latest failure:")).await;
    let page = viewer.page(&path).await;
    let explanation = between(&page, "Latest failure:", "</a>");
    assert_shows(explanation, "HTTP 410");
    assert_shows(explanation, text(&tried["id"]));
}

#[tokio::test]
async fn an_admin_replays_rotates_pauses_and_deletes_and_the_audit_log_says_so() {
    let scene = Scene::start().await;
    scene.api.send(event("early")).await;
    let endpoint = scene.endpoint(json!({})).await;
    let admin = Reader::of_acme(&scene, json!({})).await;

    let replay = page_of(&endpoint, "/replay");
    let form = admin.page(&replay).await;
    let since = between(&form, r#"data-instant=""#, "\"");
    let reach = Time::now().since(since.parse().unwrap());
    assert_eq!(reach.as_secs() / 86_400, 30, "the days of the retention");
    admin.submit(&replay, &[("since", since), ("only", "missing")]).await;
    scene.delivered("early").await;
    until("the replay's end", async || admin.page(&replay).await.contains("1 of 1 tried")).await;
    until("the chart", async || {
        admin.page(&page_of(&endpoint, "")).await.contains("Succeeded: 1 · Failed: 0")
    })
    .await;

    let page = admin.submit(&page_of(&endpoint, "/secret/rotate"), &[("overlap_seconds", "3600")]).await;
    let secret = scene.api.get(&format!("{}/secret", endpoint_path(&endpoint))).await.expect(200);
    assert_ne!(secret["secret"], endpoint["secret"]);
    assert_shows(&page, text(&secret["secret"]));
    assert_shows(&page, text(&secret["previous_secret_until"]));
    assert!(!page.contains(r#"<option value="3600">"#));
    let again = admin.post(&page_of(&endpoint, "/secret/rotate"), &[("overlap_seconds", "3600")]).await;
    for html in [&page, &again.text] {
        assert_shows(html, "The last rotation is not over.");
    }
    assert!(
        !admin.submit(&page_of(&endpoint, "/secret/end-overlap"), &[]).await.contains("also signs until")
    );

    admin.submit(&page_of(&endpoint, "/pause"), &[("paused", "on")]).await;
    scene.api.send(event("late")).await;
    let held = scene.api.wait_for_status("acme", "late", "held").await;
    let held = format!("/t/acme/deliveries/{}", text(&held["id"]));
    assert_shows(&admin.page(&held).await, "Held while deliveries are paused.");
    assert_shows(&admin.submit(&format!("{held}/cancel"), &[]).await, "gets no more attempts");
    assert_shows(&admin.submit(&page_of(&endpoint, "/delete"), &[]).await, "No endpoints yet");
    assert_shows(&admin.page(&held).await, "Deleted endpoint");
    assert_shows(&admin.post(&format!("{held}/resend"), &[]).await.text, "The endpoint has been deleted.");

    let page = admin.submit("/t/acme/connections", &[("name", "Billing")]).await;
    let connection = format!("connections/con_{}", between(&page, "/in/con_", "<"));
    let secret = scene.api.get(&format!("/v1/tenants/acme/{connection}/secret")).await.expect(200);
    assert_shows(&page, text(&secret["secret"]));
    assert_shows(&admin.submit(&format!("/t/acme/{connection}/delete"), &[]).await, "No inbound connections");

    let audit = admin.page("/t/acme/audit").await;
    for action in
        ["Replay started", "Secret rotated", "Endpoint paused", "Endpoint deleted", "Connection created"]
    {
        assert_shows(&audit, action);
    }
}

#[tokio::test]
async fn endpoints_on_one_host_can_be_told_apart() {
    let scene = Scene::start().await;
    let long = "x".repeat(70);
    let mut endpoints = Vec::new();
    for path in ["orders", &format!("{long}/refunds"), "in?token=hush", "in?token=other"] {
        endpoints
            .push(scene.endpoint(json!({"url": format!("http://localhost:1/{path}"), "paused": true})).await);
    }
    scene.api.send(event("e1")).await;
    let admin = Reader::of_acme(&scene, json!({})).await;

    let twin = |at: usize| format!("<bdi>localhost:1/in ({})</bdi>", text(&endpoints[at]["id"]));
    for path in ["", "/deliveries", "/events?id=e1", "/audit"] {
        let page = admin.page(&format!("/t/acme{path}")).await;
        for label in ["<bdi>localhost:1/orders</bdi>", "x…xxxxxxxxxxxxxxxx/refunds</bdi>", &twin(2), &twin(3)]
        {
            assert_shows(&page, label);
        }
    }
}
