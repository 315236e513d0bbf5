//! Limits, pauses and scheduled events.

use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use pombo_testkit::{Gate, Receiver, Reply};
use serde_json::{Value, json};

use crate::support::{Scene, endpoint_path, event, merged, of_attempts, text};
use crate::traffic::{
    assert_each_delivered_once, brisk_deployment, numbered, numbers_at, scene_with_three_workers,
    send_numbered, wait_for_many, wait_until_held,
};

#[tokio::test]
async fn max_in_flight_holds_across_workers() {
    let (scene, _workers) = scene_with_three_workers().await;
    scene.receiver.answer(|_| Reply::status(200).after(Duration::from_millis(100)));
    scene.endpoint(json!({"profile": "patient", "max_in_flight": 3})).await;

    for wave in 0..6 {
        send_numbered(&scene.api, wave * 6..(wave + 1) * 6).await;
    }

    assert_each_delivered_once(&scene.api, &scene.receiver, 36).await;
    assert!(
        (2..=3).contains(&scene.receiver.peak_in_flight()),
        "{} at once",
        scene.receiver.peak_in_flight()
    );
}

#[tokio::test]
async fn a_rate_limit_holds_across_workers() {
    const RATE: usize = 10;
    let (scene, _workers) = scene_with_three_workers().await;
    scene.endpoint(json!({"profile": "patient", "rate_limit": RATE})).await;

    let start = Instant::now();
    for wave in 0..6 {
        send_numbered(&scene.api, wave * 5..(wave + 1) * 5).await;
    }

    assert_each_delivered_once(&scene.api, &scene.receiver, 30).await;
    // A slow machine can only make a request later, so this cannot fail by chance.
    for request in scene.receiver.requests() {
        let allowed = 2.0 + (request.at - start).as_secs_f64() * RATE as f64;
        assert!(
            request.number as f64 <= allowed,
            "request {} came after {:?}",
            request.number,
            request.at - start
        );
    }
}

/// Pauses with `switch(true)` and resumes with `switch(false)`. In between, another tenant's delivery must come
/// to `others_status`.
async fn hold_and_release(switch: impl AsyncFn(&Scene, &Value, bool), others_status: &str) {
    let scene = Scene::on(brisk_deployment().await).await;
    let endpoint = scene.endpoint(json!({"profile": "brisk"})).await;
    let other = Receiver::start().await;
    scene.api.create_endpoint("globex", json!({"url": other.url()})).await;

    switch(&scene, &endpoint, true).await;
    send_numbered(&scene.api, 0..50).await;
    scene.api.send(merged(event("other"), json!({"tenant": "globex"}))).await;

    wait_until_held(&scene.api, 49, "paused").await;
    scene.api.wait_for_status("globex", "other", others_status).await;
    assert_eq!([scene.receiver.count(), other.count()], [0, usize::from(others_status == "delivered")]);

    switch(&scene, &endpoint, false).await;
    assert_each_delivered_once(&scene.api, &scene.receiver, 50).await;
    scene.api.wait_for_status("globex", "other", "delivered").await;
}

async fn switch_scope(scene: &Scene, scope: Value, paused: bool) {
    let answer = scene.api.post(if paused { "/v1/pause" } else { "/v1/resume" }, scope).await;
    assert!((200..300).contains(&answer.status), "{answer:?}");
}

#[tokio::test]
async fn pausing_an_endpoint_holds_its_deliveries_until_it_is_resumed() {
    let switch = async |scene: &Scene, endpoint: &Value, paused| {
        let changed = scene.api.patch(&endpoint_path(endpoint), json!({"paused": paused})).await.expect(200);
        assert_eq!(changed["state"], if paused { "paused" } else { "active" });
    };
    hold_and_release(switch, "delivered").await;
}

#[tokio::test]
async fn pausing_a_tenant_holds_its_deliveries_and_no_others() {
    let switch =
        async |scene: &Scene, _: &Value, paused| switch_scope(scene, json!({"tenant": "acme"}), paused).await;
    hold_and_release(switch, "delivered").await;
}

#[tokio::test]
async fn pausing_the_fleet_holds_every_tenants_deliveries() {
    let switch = async |scene: &Scene, _: &Value, paused| switch_scope(scene, json!({}), paused).await;
    hold_and_release(switch, "held").await;
}

#[tokio::test]
async fn a_retry_that_falls_due_in_a_pause_waits_and_keeps_its_attempts() {
    let scene = Scene::on(brisk_deployment().await).await;
    let gate = Gate::default();
    let refusal = Reply::status(500).behind(&gate);
    scene
        .receiver
        .answer(move |request| if request.number == 1 { refusal.clone() } else { Reply::status(200) });
    scene.endpoint(json!({"profile": "brisk"})).await;
    scene.api.send(numbered(0)).await;
    scene.receiver.wait_for(1).await;

    switch_scope(&scene, json!({"tenant": "acme"}), true).await;
    gate.open();

    assert_eq!(wait_until_held(&scene.api, 0, "paused").await["attempt_count"], 1);
    assert_eq!(scene.receiver.count(), 1);
    switch_scope(&scene, json!({"tenant": "acme"}), false).await;
    assert_eq!(of_attempts(&scene.delivered("0").await, "status_code"), json!([500, 200]));
}

#[tokio::test]
async fn deliver_at_holds_one_event_until_its_time() {
    let scene = Scene::on(brisk_deployment().await).await;
    scene.endpoint(json!({"profile": "brisk"})).await;
    let now = Timestamp::from_second(Timestamp::now().as_second()).unwrap();
    let [far, soon, past] = [3600, 3, -3600].map(|seconds| now + SignedDuration::from_secs(seconds));

    for (number, at) in [far, soon, past].into_iter().enumerate() {
        scene.api.send(merged(numbered(number), json!({"deliver_at": at}))).await;
    }

    scene.delivered("2").await;
    let attempt = &scene.delivered("1").await["attempts"][0];
    assert!(text(&attempt["at"]).parse::<Timestamp>().unwrap() >= soon, "{attempt}");
    let held = wait_until_held(&scene.api, 0, "scheduled").await;
    assert_eq!(text(&held["next_attempt_at"]).parse::<Timestamp>().unwrap(), far);
    assert!(!numbers_at(&scene.receiver).contains(&0));
}

#[tokio::test]
async fn held_events_of_any_size_go_out_also_past_a_stale_ending() {
    let scene = Scene::on(brisk_deployment().await).await;
    let endpoint = scene.endpoint(json!({"profile": "brisk", "paused": true})).await;
    let sizes = [10, 20_000, 500_000];
    for size in sizes {
        scene.api.send(merged(numbered(size), json!({"data": "x".repeat(size)}))).await;
    }
    // What a resend leaves behind if it succeeds just as a replay reopens its delivery.
    let stale = "INSERT INTO deliveries SELECT endpoint, stamp, 'delivered' FROM waiting LIMIT 1";
    scene.deployment.sql().await.execute(stale, &[]).await.unwrap();

    scene.api.patch(&endpoint_path(&endpoint), json!({"paused": false})).await.expect(200);

    scene.receiver.wait_for(sizes.len()).await;
    wait_for_many(&scene.api, "delivered", sizes.len()).await;
    let mut arrived: Vec<_> = scene
        .receiver
        .requests()
        .iter()
        .map(|request| request.json()["data"].as_str().unwrap().len())
        .collect();
    arrived.sort();
    assert_eq!(arrived, sizes);
}
