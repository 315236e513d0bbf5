//! What becomes of an endpoint that asks for a rest, fails or is gone, and what the platform is told.

use std::collections::HashSet;
use std::time::Duration;

use futures_util::future::join_all;
use pombo_core::EndpointKey;
use pombo_core::health::Tally;
use pombo_store::Db;
use pombo_testkit::{Reply, until};
use serde_json::{Value, json};

use crate::support::{Scene, count, delivery_path, deployment, endpoint_path, of_attempts, store, text};
use crate::traffic::{Notices, brisk_deployment, numbered, send_numbered, wait_for_many, wait_until_held};

async fn scene_with(profile: &str) -> (Scene, Value) {
    let scene =
        Scene::on(brisk_deployment().await.with(|all| all.toml(&format!("[profiles.own]\n{profile}")))).await;
    let endpoint = scene.endpoint(json!({"profile": "own"})).await;
    (scene, endpoint)
}

async fn state(scene: &Scene, endpoint: &Value) -> String {
    text(&scene.api.get(&endpoint_path(endpoint)).await.expect(200)["state"]).to_owned()
}

async fn wait_for_state(scene: &Scene, endpoint: &Value, wanted: &str) {
    until(&format!("the endpoint to be {wanted}"), async || state(scene, endpoint).await == wanted).await;
}

#[track_caller]
fn assert_names(notice: &Value, endpoint: &Value) {
    assert_eq!([&notice["tenant"], &notice["endpoint_id"]], [&json!("acme"), &endpoint["id"]]);
}

#[tokio::test]
async fn retry_after_holds_the_whole_endpoint_for_as_long_as_it_asks() {
    let (scene, _) = scene_with("extends = 'brisk'").await;
    let rest = Reply::status(429).header("Retry-After", "4");
    scene.receiver.answer(move |request| if request.number == 1 { rest.clone() } else { Reply::status(200) });

    scene.api.send(numbered(0)).await;
    scene.api.wait_for_attempts("acme", "0", 1).await;
    scene.api.send(numbered(1)).await;

    wait_for_many(&scene.api, "delivered", 2).await;
    let requests = scene.receiver.requests();
    assert_eq!(requests.len(), 3);
    assert!(requests[1].at - requests[0].at >= Duration::from_secs(4));
}

#[tokio::test]
async fn retry_after_is_honoured_for_an_hour_at_most() {
    let (scene, _) = scene_with("extends = 'brisk'").await;
    scene.receiver.answer(|_| Reply::status(503).header("Retry-After", "86400"));

    scene.api.send(numbered(0)).await;

    let held = wait_until_held(&scene.api, 0, "retry_after").await;
    let wait = jiff::Timestamp::now().duration_until(text(&held["next_attempt_at"]).parse().unwrap());
    assert!((55..=60).contains(&wait.as_mins()), "{held}");
}

#[tokio::test]
async fn a_profile_with_a_fixed_schedule_ignores_retry_after_and_gone() {
    let (scene, endpoint) = scene_with("extends = 'quick'").await;
    let replies = [Reply::status(429).header("Retry-After", "3600"), Reply::status(410), Reply::status(200)];
    scene.receiver.answer(move |request| replies[request.number - 1].clone());

    scene.api.send(numbered(0)).await;

    assert_eq!(of_attempts(&scene.delivered("0").await, "status_code"), json!([429, 410, 200]));
    assert_eq!(state(&scene, &endpoint).await, "active");
}

#[tokio::test]
async fn an_open_circuit_holds_deliveries_and_probes_find_the_recovery_at_no_attempts_cost() {
    const EVENTS: usize = 40;
    // With one retry, a delivery that a probe cost an attempt would be exhausted.
    let (scene, endpoint) = scene_with("extends = 'standard'\nretry = ['3s']").await;
    let notices = Notices::subscribe(&scene.api).await;
    scene.receiver.answer(|_| 503);

    send_numbered(&scene.api, 0..EVENTS).await;

    let probed = async || {
        let mut events = HashSet::new();
        for delivery in scene.api.list("/v1/tenants/acme/deliveries?limit=100").await {
            let delivery = scene.api.get(&delivery_path(&delivery)).await.expect(200);
            if of_attempts(&delivery, "trigger").as_array().unwrap().contains(&json!("probe")) {
                events.insert(delivery["event_id"].to_string());
            }
        }
        events.len()
    };
    until("probes to rotate", async || probed().await >= 2).await;
    scene.api.send(numbered(EVENTS)).await;
    wait_until_held(&scene.api, EVENTS, "circuit_open").await;
    assert_eq!(state(&scene, &endpoint).await, "failing");
    assert_names(&notices.wait_for("pombo.endpoint.failing").await, &endpoint);

    scene.receiver.answer(|_| 200);

    wait_for_many(&scene.api, "delivered", EVENTS + 1).await;
    wait_for_state(&scene, &endpoint, "active").await;
    assert_names(&notices.wait_for("pombo.endpoint.recovered").await, &endpoint);
    assert_eq!(notices.of_type("pombo.endpoint.failing").len(), 1);
}

/// Expects the endpoint to be disabled by its answers, and then to get its backlog once it is enabled.
async fn disabled_by(status: u16, profile: &str) {
    let (scene, endpoint) = scene_with(profile).await;
    let notices = Notices::subscribe(&scene.api).await;
    scene.receiver.answer(move |_| status);

    scene.api.send(numbered(0)).await;

    wait_for_state(&scene, &endpoint, "disabled").await;
    assert_names(&notices.wait_for("pombo.endpoint.disabled").await, &endpoint);
    scene.api.send(numbered(1)).await;
    wait_until_held(&scene.api, 0, "disabled").await;
    assert_eq!(wait_until_held(&scene.api, 1, "disabled").await["attempt_count"], 0);

    scene.receiver.answer(|_| 200);
    scene.api.patch(&endpoint_path(&endpoint), json!({"paused": false})).await.expect(200);
    wait_for_many(&scene.api, "delivered", 2).await;
    assert_eq!(state(&scene, &endpoint).await, "active");
}

#[tokio::test]
async fn an_endpoint_that_is_gone_is_disabled_and_gets_its_backlog_when_it_is_enabled() {
    disabled_by(410, "extends = 'brisk'").await;
}

#[tokio::test]
async fn an_endpoint_that_has_failed_for_too_long_is_disabled() {
    let retry = ["'1s'"; 30].join(", ");
    disabled_by(500, &format!("extends = 'standard'\ndisable_after = '2s'\nretry = [{retry}]")).await;
}

#[tokio::test]
async fn an_exhausted_delivery_is_announced_but_an_exhausted_notice_is_not() {
    let (scene, endpoint) = scene_with("extends = 'standard'\nretry = []").await;
    let notices = Notices::subscribe(&scene.api).await;
    scene.receiver.answer(|_| 500);
    scene.api.create_endpoint("_platform", json!({"url": scene.receiver.url(), "profile": "own"})).await;
    let exhausted_notices =
        async || scene.api.list("/v1/tenants/_platform/deliveries?status=exhausted").await.len();

    scene.api.send(numbered(0)).await;

    let notice = notices.wait_for("pombo.delivery.exhausted").await;
    assert_names(&notice, &endpoint);
    assert_eq!([&notice["event_id"], &notice["status_code"]], [&json!("0"), &json!(500)]);
    notices.wait_for("pombo.endpoint.failing").await;
    until("both notices to be exhausted", async || exhausted_notices().await >= 2).await;

    // Notices keep their order, so any that the failed ones caused would come before this one's.
    scene.api.send(numbered(1)).await;
    until("the next notice", async || notices.of_type("pombo.delivery.exhausted").len() >= 2).await;
    let events = scene.api.list("/v1/tenants/_platform/events").await;
    assert_eq!(events.len(), 3, "{events:?}");
}

#[tokio::test]
async fn workers_that_report_at_the_same_moment_lose_none_of_each_others_failures() {
    const WORKERS: usize = 10;
    let deployment = deployment().await;
    let api = deployment.start("api").await;
    let endpoint = api.api().create_endpoint("acme", json!({"url": "http://127.0.0.1:1/"})).await;
    let store = store(&deployment);
    let mut tally = Tally::default();
    tally.add(false, Duration::ZERO);
    let tallies = [(EndpointKey(1), tally)];

    let connections = join_all((0..WORKERS).map(|_| store.db())).await;
    let report = async |db: pombo_store::Result<Db>| db.unwrap().add_to_streaks(&tallies).await.unwrap();
    join_all(connections.into_iter().map(report)).await;

    let shown = api.api().get(&endpoint_path(&endpoint)).await.expect(200);
    assert_eq!(shown["health"]["failure_streak"], WORKERS);
    assert_eq!(count(&deployment.sql().await, "SELECT count(*) FROM notices").await, 1);
}
