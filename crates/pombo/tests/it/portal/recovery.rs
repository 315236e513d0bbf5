//! Sending again what a receiver has missed, and seeing how far that has got.

use pombo_testkit::{Receiver, Reply};
use serde_json::json;

use super::{Reader, assert_lacks, assert_shows, between, page_of};
use crate::support::{Scene, deployment, event, text};

#[tokio::test]
async fn one_action_sends_what_waits_for_a_retry_and_counts_what_failed_again() {
    let scene = Scene::start().await;
    scene.receiver.answer(|_| 500);
    let endpoint = scene.endpoint(json!({"profile": "standard"})).await;
    for id in ["e1", "e2", "poison"] {
        scene.api.send(event(id)).await;
        scene.api.wait_for_attempts("acme", id, 1).await;
    }
    let sql = scene.deployment.sql().await;
    sql.batch_execute("UPDATE waiting SET due_at = now() + '1 day'").await.unwrap();
    sql.batch_execute("UPDATE endpoints SET disabled_at = now(), disabled_reason = 'failing'").await.unwrap();
    let admin = Reader::of_acme(&scene, json!({})).await;
    let viewer = Reader::of_acme(&scene, json!({"role": "viewer"})).await;
    for tab in ["", "/replay"] {
        assert_shows(&admin.page(&page_of(&endpoint, tab)).await, "/recover");
        assert_lacks(&viewer.page(&page_of(&endpoint, tab)).await, "/recover");
    }

    scene.receiver.answer(|request| if request.header("webhook-id") == Some("poison") { 500 } else { 200 });
    assert_lacks(&admin.submit(&page_of(&endpoint, "/recover"), &[]).await, "Disabled");
    let page = admin.page_with(&page_of(&endpoint, "/replay"), ">Done<").await;
    for words in ["3 of 3 tried", "Delivered: 2", "Failed again: 1"] {
        assert_shows(&page, words);
    }
}

#[tokio::test]
async fn a_replay_behind_a_pause_says_what_it_left_waiting() {
    let scene = Scene::start().await;
    let endpoint = scene.endpoint(json!({"paused": true})).await;
    scene.api.send(event("e1")).await;
    scene.api.wait_for_status("acme", "e1", "held").await;
    let admin = Reader::of_acme(&scene, json!({})).await;

    admin.submit(&page_of(&endpoint, "/recover"), &[]).await;

    let page = admin.page_with(&page_of(&endpoint, "/replay"), ">Done<").await;
    for words in ["0 of 1 tried", "Left waiting: 1."] {
        assert_shows(&page, words);
    }
}

#[tokio::test]
async fn a_replay_that_no_worker_has_counted_says_so_and_names_an_open_circuit() {
    let deployment = deployment().await;
    let pombo = deployment.start("api").await;
    let scene = Scene { api: pombo.api(), deployment, pombo, receiver: Receiver::start().await };
    let endpoint = scene.endpoint(json!({})).await;
    scene
        .deployment
        .sql()
        .await
        .batch_execute("UPDATE endpoints SET circuit_opened_at = now()")
        .await
        .unwrap();
    let admin = Reader::of_acme(&scene, json!({})).await;

    let page = admin.submit(&page_of(&endpoint, "/replay"), &[("since", "2020-01-01T00:00")]).await;
    for words in ["Counting the deliveries", "Your receiver seems to be down.", "data-live"] {
        assert_shows(between(&page, r#"id="replays""#, "</section>"), words);
    }
}

#[tokio::test]
async fn a_resend_under_way_is_shown_live_and_not_offered_again() {
    let scene = Scene::start().await;
    let delivery = scene.first_attempt("e1", json!({"profile": "standard"})).await;
    let path = format!("/t/acme/deliveries/{}", text(&delivery["id"]));
    let admin = Reader::of_acme(&scene, json!({})).await;
    assert_lacks(&admin.page(&path).await, "data-live");

    scene.receiver.answer(|_| Reply::hang());
    admin.submit(&format!("{path}/resend"), &[]).await;
    scene.receiver.wait_for(2).await;
    let page = admin.page(&path).await;
    assert_shows(&page, "A resend is waiting or on its way.");
    assert_shows(&page, "data-live");
    assert_lacks(&page, "/resend");
}

#[tokio::test]
async fn an_endpoint_that_takes_a_deleted_ones_id_starts_empty() {
    const API: &str = "/v1/tenants/acme/endpoints/shop";
    let scene = Scene::start().await;
    let fields = |description| json!({"url": scene.receiver.url(), "description": description});
    scene.api.put(API, fields("Old shop")).await.expect(201);
    scene.api.send(event("e1")).await;
    scene.delivered("e1").await;
    scene.api.post(&format!("{API}/replay"), json!({})).await.expect(202);
    scene.api.delete(API).await.expect(204);
    scene.api.put(API, fields("New shop")).await.expect(201);
    let viewer = Reader::of_acme(&scene, json!({"role": "viewer"})).await;

    let overview = viewer.page("/t/acme/endpoints/shop").await;
    assert_shows(&overview, "No deliveries yet");
    assert_shows(&overview, "No attempts in this period.");
    assert_shows(&viewer.page("/t/acme/endpoints/shop/replay").await, "No replays yet");
    assert_shows(between(&viewer.page("/t/acme/deliveries").await, ">e1<", "</tr>"), "Deleted endpoint");
    let audit = viewer.page("/t/acme/audit").await;
    assert_shows(between(&audit, "Endpoint created", "</tr>"), "New shop");
    for action in ["Endpoint deleted", "Replay started"] {
        assert_shows(between(&audit, action, "</tr>"), "<bdi>Old shop</bdi> <small>Deleted endpoint");
    }
}
