//! Many calls of one tenant at once.

use pombo_testkit::until;
use serde_json::json;
use tokio::task::JoinSet;

use super::ACME;
use crate::support::{Scene, endpoint_path};

/// More than a pool has connections.
const CALLS: usize = 30;

#[tokio::test]
async fn a_tenants_calls_wait_in_line_without_a_connection_and_are_refused_after_a_while() {
    let scene = Scene::start().await;
    let path = endpoint_path(&scene.endpoint(json!({})).await);
    let locker = scene.deployment.sql().await;
    let watcher = scene.deployment.sql().await;
    let lock = "BEGIN; SELECT FROM tenants WHERE id = 'acme' FOR NO KEY UPDATE; LOCK connections";
    locker.batch_execute(lock).await.unwrap();
    let blocked = async || -> i64 {
        let sql = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
        watcher.query_one(sql, &[]).await.unwrap().get(0)
    };

    let mut calls = JoinSet::new();
    for number in 0..CALLS {
        let api = scene.api.clone();
        let path = path.clone();
        calls.spawn(async move {
            match number % 3 {
                0 => api.patch(&path, json!({"description": number.to_string()})).await,
                1 => api.post("/v1/resume", json!({"tenant": "acme"})).await,
                _ => api.get(&format!("{ACME}/connections")).await,
            }
        });
    }
    until("one change and three reads to reach Postgres", async || blocked().await >= 4).await;
    scene.api.create_endpoint("other", json!({"url": scene.receiver.url()})).await;
    scene.api.get("/v1/tenants/other/endpoints").await.expect(200);
    scene.api.post(&format!("{ACME}/portal-sessions"), json!({"user": "ana"})).await.expect(201);
    assert_eq!(blocked().await, 4);

    for _ in 4..CALLS {
        let refused = calls.join_next().await.unwrap().unwrap();
        refused.expect_problem(429, "behind others of the same tenant");
        assert_eq!(refused.headers["retry-after"], "1");
    }
    locker.batch_execute("ROLLBACK").await.unwrap();
    assert!(calls.join_all().await.iter().all(|answer| answer.status == 200));
}
