//! Bulk replay.

use pombo_testkit::{Api, Receiver, eventually, until};
use serde_json::{Value, json};

use crate::support::{Scene, deployment, endpoint_path, event, listed, merged, text};

/// No retries, so that one failure exhausts a delivery.
const ONCE: &str = "[profiles.once]\nextends = 'papeador'\nretry = []";

async fn scene() -> Scene {
    Scene::on(deployment().await.with(|all| all.toml(ONCE))).await
}

async fn start(api: &Api, endpoint: &Value, range: Value) -> Value {
    api.post(&format!("{}/replay", endpoint_path(endpoint)), range).await.expect(202)
}

async fn wait_for_job(api: &Api, job: &Value, wanted: impl Fn(&Value) -> bool) -> Value {
    let path = format!("/v1/replays/{}", text(&job["id"]));
    eventually("the replay", async || Some(api.get(&path).await.expect(200)).filter(&wanted)).await
}

async fn wait_until_idle(api: &Api) {
    let is_idle = |backlog: Value| ["due", "retrying", "held"].iter().all(|state| backlog[state] == 0);
    until("every delivery to end", async || is_idle(api.get("/v1/backlog").await.expect(200))).await;
}

/// The ids of the events that a receiver got, after the first `skipped` requests.
fn received(receiver: &Receiver, skipped: usize) -> Vec<String> {
    let mut ids: Vec<_> =
        receiver.requests()[skipped..].iter().map(|each| text(&each.json()["id"]).to_owned()).collect();
    ids.sort();
    ids
}

#[tokio::test]
async fn a_replay_sends_the_failed_the_missing_or_all_of_a_time_range() {
    let scene = scene().await;
    let api = &scene.api;
    scene.receiver.answer(|request| if request.body.contains(r#""id":"good""#) { 200 } else { 500 });
    api.send(event("missed")).await;
    api.send(merged(event("unsubscribed"), json!({"type": "tag.added"}))).await;
    api.send(merged(event("filtered"), json!({"data": {"total": 1}}))).await;
    let fields = json!({"profile": "once", "event_types": ["order.*"], "filter": {"dados.total": 197}});
    let endpoint = scene.endpoint(fields).await;
    for id in ["good", "erased", "failed", "test_of_the_publishers"] {
        api.send(event(id)).await;
        wait_until_idle(api).await;
    }
    api.post("/v1/tenants/acme/erasures", json!({"event": "erased"})).await.expect(202);
    api.post(&format!("{}/test", endpoint_path(&endpoint)), json!({"type": "order.paid"})).await.expect(202);
    wait_until_idle(api).await;
    let failed_at = api.get("/v1/tenants/acme/events/failed").await.expect(200)["accepted_at"].take();
    scene.receiver.answer(|_| 200);

    let cases: [(Value, &[&str]); 7] = [
        (json!({"until": failed_at}), &[]),
        (json!({}), &["failed", "test_of_the_publishers"]),
        (json!({"only": "failed"}), &[]),
        (json!({"only": "missing"}), &["missed"]),
        (json!({"only": "missing"}), &[]),
        (json!({"only": "all", "until": failed_at}), &["good", "missed"]),
        (json!({"only": "all", "since": failed_at}), &["failed", "test_of_the_publishers"]),
    ];
    for (range, expected) in cases {
        let before = scene.receiver.count();
        let job = start(api, &endpoint, range.clone()).await;
        let job = wait_for_job(api, &job, |job| job["status"] == "done").await;
        wait_until_idle(api).await;
        assert_eq!(received(&scene.receiver, before), expected, "{range}");
        assert_eq!([&job["replayed"], &job["progress"]], [&json!(expected.len()), &json!(1.0)]);
    }
    assert_eq!(scene.delivered("failed").await["attempt_count"], 3);
    assert_eq!(api.list("/v1/tenants/acme/replays?limit=3").await.len(), 7);
}

#[tokio::test]
async fn a_paused_endpoint_holds_up_no_other_and_a_replay_outlives_its_process() {
    const EVENTS: usize = 1000;
    let scene = scene().await;
    let events: Value = (0..EVENTS).map(|n| event(&n.to_string())).collect();
    scene.api.post("/v1/events/batch", json!({"events": events})).await.expect(202);
    let paused = scene.endpoint(json!({"paused": true})).await;
    let other = Receiver::start().await;
    scene.endpoint(json!({"url": other.url()})).await;

    let job = scene.api.post("/v1/replay", json!({"only": "missing"})).await.expect(202);

    other.wait_for(EVENTS).await;
    let stuck = wait_for_job(&scene.api, &job, |job| job["replayed"].as_u64() > Some(EVENTS as u64)).await;
    assert!(stuck["status"] == "running" && stuck["progress"].as_f64() < Some(1.0), "{stuck}");
    scene.pombo.stop().await;
    let restarted = scene.deployment.start("serve").await;
    let api = restarted.api();
    api.patch(&endpoint_path(&paused), json!({"paused": false})).await.expect(200);
    assert_eq!(wait_for_job(&api, &job, |job| job["status"] == "done").await["replayed"], 2 * EVENTS);
    wait_until_idle(&api).await;
    for receiver in [&scene.receiver, &other] {
        let mut ids = received(receiver, 0);
        ids.dedup();
        assert_eq!([receiver.count(), ids.len()], [EVENTS; 2]);
    }
}

#[tokio::test]
async fn a_replay_stays_out_of_a_limited_endpoints_way_and_stops_when_canceled() {
    let scene = scene().await;
    let events: Value = (0..200).map(|n| event(&n.to_string())).collect();
    scene.api.post("/v1/events/batch", json!({"events": events})).await.expect(202);
    let endpoint = scene.endpoint(json!({"rate_limit": 2})).await;
    let job = start(&scene.api, &endpoint, json!({"only": "missing"})).await;
    scene.receiver.wait_for(1).await;

    scene.api.send(event("live")).await;
    scene.delivered("live").await;

    let path = format!("/tenants/acme/replays/{}", text(&job["id"]));
    scene.api.post(&format!("/v1{path}/cancel").replace("acme", "other"), json!({})).await.expect(404);
    let canceled = scene.api.post(&format!("/v1{path}/cancel"), json!({})).await.expect(202);
    assert_eq!(canceled["status"], "canceled");
    wait_until_idle(&scene.api).await;
    assert_eq!(canceled["replayed"], scene.receiver.count() - 1);
    assert!(scene.receiver.count() < 200);
    assert_eq!(scene.api.post(&format!("/v1{path}/cancel"), json!({})).await.expect(202), canceled);
    let actions = listed(&scene.api, "/v1/audit", "action").await;
    assert_eq!(actions[..2], ["replay.canceled", "replay.started"]);
}

#[tokio::test]
async fn a_tenants_replay_leaves_other_tenants_alone() {
    let scene = scene().await;
    for tenant in ["acme", "other"] {
        scene.api.send(merged(event(tenant), json!({"tenant": tenant}))).await;
        scene.api.create_endpoint(tenant, json!({"url": scene.receiver.url(), "profile": "once"})).await;
    }

    let job = scene.api.post("/v1/replay", json!({"tenant": "acme", "only": "all"})).await.expect(202);

    wait_for_job(&scene.api, &job, |job| job["status"] == "done").await;
    wait_until_idle(&scene.api).await;
    assert_eq!(received(&scene.receiver, 0), ["acme"]);
    let backwards = json!({"since": "2026-01-02T00:00:00Z", "until": "2026-01-01T00:00:00Z"});
    scene.api.post("/v1/replay", backwards).await.expect_field("since");
    scene.api.post("/v1/replay", json!({"tenant": "acne"})).await.expect_problem(404, "tenant");
}
