//! `pombo replay`.

use pombo_testkit::until;
use serde_json::{Value, json};

use super::{assert_says, client, results, run};
use crate::support::{Scene, event, text};

#[tokio::test]
async fn a_replay_is_watched_to_its_end_or_left_running_and_canceled() {
    let scene = Scene::start().await;
    let events: Value = (0..3).map(|n| event(&n.to_string())).collect();
    scene.api.post("/v1/events/batch", json!({"events": events})).await.expect(202);
    let endpoint = scene.endpoint(json!({})).await;
    let replay = |args: &[&str]| client(&scene, &["replay"]).args(args);
    let missing = || replay(&["--tenant", "acme", "--endpoint", text(&endpoint["id"]), "--only", "missing"]);

    assert_eq!(results(missing().args(["--until", "1h"]), 0).await[0]["replayed"], 0);
    assert_says(
        &run(missing().args(["--since", "1h"]), 0).await.stdout,
        "is done: 3 deliveries back in line, 3 delivered, 0 failed again.",
    );
    scene.receiver.wait_for(3).await;

    // A paused endpoint takes only so much, which keeps its replay running.
    let events: Value = (3..1003).map(|n| json!({"tenant": "big", "type": "tick", "data": n})).collect();
    scene.api.post("/v1/events/batch", json!({"events": events})).await.expect(202);
    scene.api.create_endpoint("big", json!({"url": scene.receiver.url(), "paused": true})).await;
    let started = results(replay(&["--all-tenants", "--only", "missing", "--no-wait"]), 0).await.remove(0);
    assert_eq!([&started["status"], &started["tenant"]], [&json!("running"), &Value::Null]);
    let mut watcher = replay(&["--follow", text(&started["id"])]).spawn();
    until("the watching to begin", async || watcher.stderr().contains("Watching")).await;
    assert_eq!(results(replay(&["--cancel", text(&started["id"])]), 0).await[0]["status"], "canceled");
    assert_eq!(watcher.wait_for_exit().await.status.code(), Some(1));

    assert_says(&run(replay(&["--since", "1h"]), 2).await.stderr, "--all-tenants");
    assert_says(&run(replay(&["--tenant", "acme", "--endpoint", "a/b"]), 2).await.stderr, "no such endpoint");
}
