//! Old data goes, and nothing unfinished goes unseen.

use pombo_testkit::{Reply, until};
use serde_json::json;

use crate::support::{Scene, delivery_path, event, merged};
use crate::traffic::{Notices, brisk_deployment, numbered, send_batch};

const MARKER: &str = "a-marker-that-must-not-outlive-retention";
const EXPIRED: &str = "pombo.delivery.expired";

async fn scene() -> Scene {
    Scene::on(brisk_deployment().await.with(|all| all.env("POMBO_RETENTION", "10s"))).await
}

#[tokio::test]
async fn what_has_passed_retention_is_in_no_table_and_no_queue_and_leaves_a_summary_if_it_was_waiting() {
    let scene = scene().await;
    let (notices, amqp) = (Notices::subscribe(&scene.api).await, scene.deployment.amqp().await);
    scene.receiver.answer(|_| Reply::status(200).body(MARKER));
    scene.endpoint(json!({"event_types": ["order.paid"]})).await;
    let paused = scene.endpoint(json!({"event_types": ["order.held"], "paused": true})).await;
    let marked = json!({"data": MARKER, "context": {"contato": MARKER}, "key": MARKER, "subjects": [MARKER]});

    scene.api.send(merged(event(MARKER), marked.clone())).await;
    let waiting = (0..3).map(|n| merged(merged(numbered(n), marked.clone()), json!({"type": "order.held"})));
    send_batch(&scene.api, waiting).await;
    amqp.publish("order.paid", MARKER).await;
    let delivery = scene.delivered(MARKER).await;
    until("the bad message to be set aside", async || amqp.depth("rejected").await == 1).await;
    assert!(!scene.deployment.tables_holding(MARKER).await.is_empty());

    let summary = notices.wait_for(EXPIRED).await;
    until("the marker to be in no table", async || scene.deployment.tables_holding(MARKER).await.is_empty())
        .await;
    until("the bad message to expire", async || amqp.depth("rejected").await == 0).await;

    assert_eq!([&summary["endpoint_id"], &summary["deliveries"]], [&paused["id"], &json!(3)]);
    assert!(!summary.to_string().contains(MARKER), "{summary}");
    assert_eq!(notices.of_type(EXPIRED).len(), 1);
    let audit = scene.api.list("/v1/tenants/acme/audit").await;
    assert_eq!(audit.iter().filter(|entry| entry["detail"] == summary).count(), 1, "{audit:?}");
    scene.api.post(&format!("{}/resend", delivery_path(&delivery)), json!({})).await.expect_problem(404, "");

    // The id is free again, and deliveries go on.
    assert_eq!(scene.api.send(event(MARKER)).await["duplicate"], false);
    scene.delivered(MARKER).await;
}

#[tokio::test]
async fn a_start_warns_of_a_profile_in_use_whose_schedule_outlasts_the_retention() {
    let scene = Scene::on(brisk_deployment().await.with(|all| all.env("POMBO_RETENTION", "1h"))).await;
    scene.endpoint(json!({"profile": "capivara"})).await;
    scene.endpoint(json!({"profile": "quick"})).await;

    let logs = scene.deployment.start("worker").await.logs();

    let warnings: Vec<_> =
        logs.iter().filter(|line| line["level"] == "WARN").map(ToString::to_string).collect();
    assert!(
        matches!(&warnings[..], [only] if only.contains("capivara") && only.contains("retention")),
        "{warnings:?}"
    );
}
