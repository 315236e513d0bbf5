//! Jobs that have waited in the queue for a moment, and go out on a read of their rows rather than under a lease.

use std::time::Duration;

use pombo_core::{DeliveryKey, TenantId};
use pombo_store::waiting::{QueuedClaim, WaitingRow};
use pombo_testkit::until;
use serde_json::json;

use crate::support::{Scene, delivery_path, endpoint_path, store};
use crate::traffic::{numbers_at, scene_without_workers, send_numbered, wait_for_many};

async fn cancel(scene: &Scene, event: &str) {
    let delivery = scene.api.wait_for_status("acme", event, "pending").await;
    scene.api.post(&format!("{}/cancel", delivery_path(&delivery)), json!({})).await.expect(202);
}

#[tokio::test]
async fn a_cancel_and_a_pause_reach_the_jobs_that_are_already_queued() {
    let (scene, ingest) = scene_without_workers().await;
    send_numbered(&ingest.api(), 0..2).await;
    cancel(&scene, "0").await;
    let paused = scene.endpoint(json!({})).await;
    send_numbered(&ingest.api(), 2..3).await;
    scene.api.patch(&endpoint_path(&paused), json!({"paused": true})).await.expect(200);
    let sql = scene.deployment.sql().await;
    let young = "SELECT FROM waiting WHERE due_at > now() - interval '1 s'";
    until("the jobs to be too old to go unchecked", async || sql.query(young, &[]).await.unwrap().is_empty())
        .await;

    let worker = scene.deployment.start("worker").await;

    wait_for_many(&scene.api, "delivered", 2).await;
    wait_for_many(&scene.api, "held", 1).await;
    worker.stop().await;
    let mut numbers = numbers_at(&scene.receiver);
    numbers.sort_unstable();
    assert_eq!(numbers, [1, 2]);
}

#[tokio::test]
async fn only_a_young_row_that_nothing_has_touched_may_go_without_a_claim() {
    let (scene, ingest) = scene_without_workers().await;
    send_numbered(&ingest.api(), 0..4).await;
    let sql = scene.deployment.sql().await;
    let mut db = store(&scene.deployment).db().await.unwrap();
    let rows = sql.query("SELECT endpoint, stamp FROM waiting ORDER BY stamp", &[]).await.unwrap();
    let acme = TenantId::customer("acme").unwrap();
    let jobs: Vec<_> =
        rows.iter().map(|row| (&acme, DeliveryKey { endpoint: row.get(0), stamp: row.get(1) })).collect();
    let hour = Duration::from_hours(1);
    let before = db.check_unclaimed(&jobs, hour).await.unwrap()[0].unwrap();

    cancel(&scene, "0").await;
    let row = WaitingRow { delivery: jobs[1].1, resend: 0, generation: 0 };
    db.claim_queued(&[QueuedClaim { tenant: acme.clone(), row, lease: hour }]).await.unwrap();
    let age = "UPDATE waiting SET due_at = due_at - interval '2 h' WHERE stamp = $1";
    sql.execute(age, &[&jobs[2].1.stamp]).await.unwrap();
    scene.endpoint(json!({})).await;

    assert_eq!(db.check_unclaimed(&jobs, hour).await.unwrap(), [None, None, None, Some(before + 1)]);
}
