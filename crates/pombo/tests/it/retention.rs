//! Old data goes, and nothing unfinished goes unseen.

use std::time::Duration;

use pombo_core::{Stamp, Time};
use pombo_testkit::{ADMIN_KEY, Reply, until};
use serde_json::json;

use crate::manage::openapi::{assert_notice_is_described, document};
use crate::support::{Scene, count, delivery_path, event, merged, store, wait_for_log, wait_for_metric};
use crate::traffic::{Notices, brisk_deployment, numbered, send_batch};

const MARKER: &str = "a-marker-that-must-not-outlive-retention";
const EXPIRED: &str = "pombo.delivery.expired";

async fn scene() -> Scene {
    Scene::on(brisk_deployment().await.with(|all| all.env("POMBO_RETENTION", "10s"))).await
}

#[tokio::test]
async fn what_has_passed_retention_is_in_no_table_and_leaves_a_summary_if_it_was_waiting() {
    let scene = scene().await;
    let notices = Notices::subscribe(&scene.api).await;
    let amqp = scene.deployment.amqp().await;
    scene.receiver.answer(|_| Reply::status(200).body(MARKER));
    scene.endpoint(json!({"event_types": ["order.paid"]})).await;
    let paused = scene.endpoint(json!({"event_types": ["order.held"], "paused": true})).await;
    let marked = json!({"data": MARKER, "context": {"contato": MARKER}, "key": MARKER, "subjects": [MARKER]});

    scene.api.send(merged(event(MARKER), marked.clone())).await;
    let waiting = (0..3).map(|n| merged(merged(numbered(n), marked.clone()), json!({"type": "order.held"})));
    send_batch(&scene.api, waiting).await;
    amqp.publish("order.paid", MARKER).await;
    let delivery = scene.delivered(MARKER).await;
    scene.rejected(1).await;
    assert!(!scene.deployment.tables_holding(MARKER).await.is_empty());

    let summary = notices.wait_for(EXPIRED).await;
    until("the marker to be in no table", async || scene.deployment.tables_holding(MARKER).await.is_empty())
        .await;

    assert_eq!([&summary["endpoint_id"], &summary["deliveries"]], [&paused["id"], &json!(3)]);
    assert!(!summary.to_string().contains(MARKER), "{summary}");
    assert_eq!(notices.of_type(EXPIRED).len(), 1);
    assert_notice_is_described(&document(&scene.pombo).await, EXPIRED, &summary);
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

/// Gives `acme` a period that ended two days ago, with this many events, each waiting for the paused endpoint.
async fn add_old_events(scene: &Scene, events: usize) {
    scene.endpoint(json!({"paused": true})).await;
    let old = Stamp::from(Time::now() - Duration::from_hours(72));
    store(&scene.deployment).open_period(old).await.unwrap();
    let fill = format!(
        "INSERT INTO events (stamp, created_at, tenant, id, type, data)
         SELECT {} + n, now(), 'acme', n, 'order.paid', '1' FROM generate_series(1, {events}) n;
         INSERT INTO event_ids SELECT stamp, tenant, id FROM events;
         INSERT INTO waiting (endpoint, stamp, due_at, place) SELECT key, stamp, now(), 'held' FROM endpoints, events",
        old.0 - old.0 % 86_400_000_000_000
    );
    scene.deployment.sql().await.batch_execute(&fill).await.unwrap();
}

#[tokio::test]
async fn a_shorter_setting_drops_nothing_and_only_the_command_shortens_the_retention() {
    let scene = Scene::start().await;
    add_old_events(&scene, 5000).await;
    let sql = scene.deployment.sql().await;
    let command = async |args: &[&str]| {
        let launch = scene.deployment.launch("retention").env("POMBO_URL", scene.pombo.url());
        launch.env("POMBO_API_KEY", ADMIN_KEY).args(args).run().await.stdout
    };

    let mistyped = scene.deployment.launch("worker").env("POMBO_RETENTION", "30m").start().await;
    wait_for_log(&mistyped, "POMBO_RETENTION is 30m, but the fleet's retention is 30d").await;
    let dry_run = command(&["1d"]).await;
    mistyped.stop().await;

    assert!(dry_run.contains("would drop 5000 events, 5000 waiting deliveries"), "{dry_run}");
    assert!(dry_run.contains("the last of them at"), "{dry_run}");
    assert_eq!(command(&[]).await, "Events are kept for 30d.\n");
    scene.deployment.launch("worker").env("POMBO_RETENTION", "40d").start().await.stop().await;
    assert_eq!(
        scene.api.list("/v1/audit").await[0]["detail"],
        json!({"previous": "30d", "retention": "40d"})
    );
    assert_eq!(count(&sql, "SELECT count(*) FROM waiting").await, 5000);

    // No statement may take all of the rows, as under a `statement_timeout`. The log is in use, as by a dump.
    let limit = "
        CREATE FUNCTION refuse_many() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF (SELECT count(*) FROM gone) > 2500 THEN RAISE query_canceled; END IF; RETURN NULL; END $$;
        CREATE TRIGGER few AFTER DELETE ON event_ids REFERENCING OLD TABLE gone EXECUTE FUNCTION refuse_many();
        CREATE TRIGGER few AFTER DELETE ON waiting REFERENCING OLD TABLE gone EXECUTE FUNCTION refuse_many()";
    sql.batch_execute(limit).await.unwrap();
    sql.batch_execute("BEGIN; LOCK events IN ACCESS SHARE MODE").await.unwrap();
    assert!(command(&["150s", "--yes"]).await.contains("now kept for 150s"));
    let overdue = async || scene.pombo.metric("pombo_retention_overdue_seconds", &[]).await.unwrap();
    until("the retention to be behind", async || overdue().await > 3600.0).await;
    sql.batch_execute("COMMIT").await.unwrap();

    wait_for_metric(&scene.pombo, "pombo_retention_overdue_seconds", &[], 0.0).await;
    let left = "SELECT (SELECT count(*) FROM waiting) + count(*)
                FROM (SELECT tenant FROM events UNION ALL SELECT tenant FROM event_ids) kept WHERE tenant = 'acme'";
    assert_eq!(count(&sql, left).await, 0);
    let audit = scene.api.list("/v1/audit").await;
    let expired: Vec<_> = audit.iter().filter(|entry| entry["action"] == "deliveries.expired").collect();
    assert!(matches!(expired[..], [only] if only["detail"]["deliveries"] == 5000), "{expired:?}");

    scene.deployment.launch("api").env("POMBO_RETENTION", "90d").start().await;
    assert_eq!(command(&[]).await, "Events are kept for 90d.\n");
}
