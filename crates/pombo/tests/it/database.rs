//! A database that is unwell is seen, and the database's clock decides.

use std::time::Duration;

use pombo_core::Time;
use pombo_testkit::{Deployment, Proxy, Receiver, Reply, until};
use serde_json::json;

use crate::support::{Scene, deployment, event, merged, text, wait_for_metric};
use crate::traffic::brisk_deployment;

const POSTGRES: &[(&str, &str)] = &[("dependency", "postgres")];

/// Applies a change of the database's settings to every connection, by ending the old ones.
async fn alter_database(deployment: &Deployment, sql: &tokio_postgres::Client, change: &str) {
    sql.batch_execute(&format!("ALTER DATABASE {} {change}", deployment.namespace)).await.unwrap();
    let end_others = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                      WHERE datname = current_database() AND pid <> pg_backend_pid()";
    sql.batch_execute(end_others).await.unwrap();
}

#[tokio::test]
async fn a_database_that_is_read_only_or_full_counts_as_down_until_it_takes_writes() {
    let scene = Scene::start().await;
    let pombo = &scene.pombo;
    let sql = scene.deployment.sql().await;
    let accepted = async |id| {
        until("an event", async || scene.api.post("/v1/events", event(id)).await.status == 202).await
    };

    alter_database(&scene.deployment, &sql, "SET default_transaction_read_only = on").await;
    until("the probe to say why", async || pombo.probe("/readyz").await.text.contains("read-only")).await;
    wait_for_metric(pombo, "pombo_dependency_up", POSTGRES, 0.0).await;
    alter_database(&scene.deployment, &sql, "RESET default_transaction_read_only").await;
    accepted("e1").await;
    wait_for_metric(pombo, "pombo_dependency_up", POSTGRES, 1.0).await;

    let fill = "CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
                CREATE TRIGGER is_full BEFORE INSERT ON events EXECUTE FUNCTION fail()";
    sql.batch_execute(fill).await.unwrap();
    scene.api.post("/v1/events", event("e2")).await.expect(503);
    assert_eq!(pombo.probe("/readyz").await.status, 503);
    assert!(pombo.metric("pombo_writes_refused_total", &[]).await.unwrap() > 0.0);
    sql.batch_execute("DROP TRIGGER is_full ON events").await.unwrap();
    accepted("e2").await;
    assert_eq!(pombo.probe("/readyz").await.status, 200);
}

#[tokio::test]
async fn a_url_with_several_hosts_moves_on_from_one_that_is_silent() {
    let deployment = deployment().await;
    let url = &deployment.database_url;
    let (first, second) = tokio::join!(Proxy::before(url), Proxy::before(url));
    let host = |proxy: &Proxy| proxy.url().split(['@', '/']).nth(3).unwrap().to_owned();
    let both = first.url().replace(&host(&first), &format!("{},{}", host(&first), host(&second)));
    first.stall();

    let scene = Scene::on(deployment.with(|all| all.env("POMBO_DATABASE_URL", both))).await;
    scene.endpoint(json!({})).await;
    first.restore();
    second.stall();

    until("an event", async || scene.api.post("/v1/events", event("e1")).await.status == 202).await;
    scene.delivered("e1").await;
    assert_eq!(scene.pombo.stderr().matches("moving to another Postgres host").count(), 2);
}

#[tokio::test]
async fn a_process_whose_clock_is_wrong_goes_by_the_databases_and_says_so() {
    for seconds in [300, -300] {
        let deployment = brisk_deployment().await;
        let pombo = deployment.launch("serve").clock_off_by(seconds).start().await;
        let scene = Scene { api: pombo.api(), deployment, pombo, receiver: Receiver::start().await };
        scene.receiver.answer(|request| match request.number {
            1 => Reply::status(429).header("Retry-After", "1"),
            _ => Reply::status(200),
        });
        scene.endpoint(json!({"profile": "brisk"})).await;

        let in_two_minutes = Time::now() + Duration::from_secs(120);
        scene.api.send(merged(event("scheduled"), json!({"deliver_at": in_two_minutes}))).await;
        scene.api.send(event("prompt")).await;

        scene.delivered("prompt").await;
        assert_eq!(
            text(&scene.api.wait_for_status("acme", "scheduled", "held").await["reason"]),
            "scheduled"
        );
        let signed_at: i64 =
            scene.receiver.requests()[0].header("webhook-timestamp").unwrap().parse().unwrap();
        assert!(signed_at.abs_diff(Time::now().unix_seconds()) < 150, "{signed_at}");
        let skew = scene.pombo.metric("pombo_clock_skew_seconds", &[]).await.unwrap();
        assert!((skew - seconds as f64).abs() < 5.0, "{skew}");
    }
}
