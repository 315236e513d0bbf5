//! Sending a receiver that has been fixed what it has missed, and what a replay says of its outcome.

use pombo_testkit::{Api, Gate, Reply, eventually, until};
use serde_json::{Value, json};

use crate::support::{Scene, count, delivery_path, deployment, endpoint_path, event, text};
use crate::traffic::wait_for_many;

const PROFILES: &str = "
    [profiles.patient]
    extends = 'papeador'
    retry = ['1h', '1h']
    timeout = '2m'
    disable_on_gone = true
    [profiles.breaking]
    extends = 'standard'
    retry = ['1h', '1h', '1h']
    [profiles.once]
    extends = 'papeador'
    timeout = '2m'
    retry = []";

async fn scene() -> Scene {
    Scene::on(deployment().await.with(|all| all.toml(PROFILES))).await
}

/// Waits for the replay's end, and gives its `deliveries`, `delivered` and `failed`.
pub async fn outcome(api: &Api, replay: &Value) -> [i64; 3] {
    let path = format!("/v1/replays/{}", text(&replay["id"]));
    let done = eventually("the replay", async || {
        Some(api.get(&path).await.expect(200)).filter(|it| it["status"] == "done")
    })
    .await;
    ["deliveries", "delivered", "failed"].map(|name| done[name].as_i64().unwrap())
}

async fn send_all(api: &Api, numbers: std::ops::Range<usize>) {
    let events: Value = numbers.map(|number| event(&number.to_string())).collect();
    api.post("/v1/events/batch", json!({"events": events})).await.expect(202);
}

#[tokio::test]
async fn one_recovery_sends_what_is_retrying_and_what_was_held_and_says_what_arrived() {
    let scene = scene().await;
    let api = &scene.api;
    scene.receiver.answer(|_| 500);
    let path = endpoint_path(&scene.endpoint(json!({"profile": "patient"})).await);
    send_all(api, 0..20).await;
    wait_for_many(api, "retrying", 20).await;
    scene.receiver.answer(|_| 410);
    send_all(api, 20..21).await;
    until("the endpoint to be disabled", async || api.get(&path).await.expect(200)["state"] == "disabled")
        .await;
    wait_for_many(api, "held", 1).await;
    send_all(api, 21..30).await;
    let before = scene.receiver.count();
    scene
        .receiver
        .answer(|request| if ["7", "27"].contains(&text(&request.json()["id"])) { 500 } else { 200 });

    let recovery = api.post(&format!("{path}/recover"), json!({})).await.expect(202);

    assert_eq!(outcome(api, &recovery).await, [30, 28, 2]);
    assert_eq!(scene.receiver.count(), before + 30);
    scene.receiver.answer(|_| 200);
    let replay = api.post(&format!("{path}/replay"), json!({"only": "all"})).await.expect(202);
    assert_eq!(outcome(api, &replay).await, [30, 30, 0]);
}

#[tokio::test]
async fn progress_counts_deliveries_that_have_been_tried() {
    let scene = scene().await;
    let api = &scene.api;
    scene.receiver.answer(|_| 500);
    let path = endpoint_path(&scene.endpoint(json!({"profile": "once"})).await);
    send_all(api, 0..40).await;
    wait_for_many(api, "exhausted", 40).await;
    let gate = Gate::default();
    let slow = gate.clone();
    scene.receiver.answer(
        move |request| if request.number > 70 { Reply::status(500).behind(&slow) } else { 200.into() },
    );

    let replay = api.post(&format!("{path}/replay"), json!({})).await.expect(202);

    let path = format!("/v1/replays/{}", text(&replay["id"]));
    let running = eventually("thirty to arrive", async || {
        Some(api.get(&path).await.expect(200)).filter(|it| it["delivered"] == 30)
    })
    .await;
    assert_eq!(
        json!([running["status"], running["deliveries"], running["progress"]]),
        json!(["running", 40, 0.75])
    );
    gate.open();
    assert_eq!(outcome(api, &replay).await, [40, 30, 10]);
}

#[tokio::test]
async fn a_resend_shows_while_it_is_on_its_way_and_a_replay_waits_for_it_and_does_not_send_again() {
    let scene = scene().await;
    let api = &scene.api;
    let gate = Gate::default();
    let slow = gate.clone();
    scene.receiver.answer(
        move |request| if request.number == 1 { 500.into() } else { Reply::status(200).behind(&slow) },
    );
    let path = endpoint_path(&scene.endpoint(json!({"profile": "once"})).await);
    api.send(event("e1")).await;
    let delivery = api.wait_for_status("acme", "e1", "exhausted").await;
    scene.resend(&delivery).await;
    scene.receiver.wait_for(2).await;
    assert_eq!(api.get(&delivery_path(&delivery)).await.expect(200)["resending"], true);

    let replay = api.post(&format!("{path}/replay"), json!({})).await.expect(202);
    until("the replay to find it", async || api.list("/v1/replays").await[0]["deliveries"] == 1).await;
    gate.open();

    assert_eq!(outcome(api, &replay).await, [1, 1, 0]);
    assert_eq!(scene.delivered("e1").await["resending"], false);
    assert_eq!(scene.receiver.count(), 2);
}

#[tokio::test]
async fn a_replay_ends_and_says_what_it_left_held_if_the_receiver_is_still_down_or_its_endpoint_paused() {
    let scene = scene().await;
    let api = &scene.api;
    scene.receiver.answer(|_| 503);
    let path = endpoint_path(&scene.endpoint(json!({"profile": "breaking", "max_in_flight": 16})).await);
    send_all(api, 0..60).await;
    until("the circuit to open", async || {
        api.get(&path).await.expect(200)["health"]["circuit_opened_at"].is_string()
    })
    .await;
    let pending = "/v1/tenants/acme/deliveries?status=pending";
    until("the first attempts to end", async || api.list(pending).await.is_empty()).await;
    let held = async || api.list("/v1/replays").await[0]["held"].as_i64().unwrap();

    let [_, delivered, _] =
        outcome(api, &api.post(&format!("{path}/recover"), json!({})).await.expect(202)).await;
    assert!(delivered == 0 && held().await > 0);
    until("a failure", async || !api.list("/v1/tenants/acme/deliveries?status=retrying").await.is_empty())
        .await;

    api.patch(&path, json!({"paused": true})).await.expect(200);
    let [deliveries, ..] = outcome(api, &api.post("/v1/replay", json!({})).await.expect(202)).await;
    assert!(deliveries > 0 && held().await > 0);
    assert_eq!(count(&scene.deployment.sql().await, "SELECT count(*) FROM replay_deliveries").await, 0);
}
