//! `pombo doctor`.

use pombo_devstack::RabbitMq;
use pombo_testkit::lapin::options::QueueDeclareOptions;
use pombo_testkit::{Deployment, Launch, Servers, eventually};
use serde_json::json;

use super::{assert_says, results, run};
use crate::support::{BINARY, Scene, deployment, text};

/// With settings that are fit for production.
fn doctor(deployment: &Deployment) -> Launch {
    let doctor = deployment.launch("doctor").env("POMBO_MAX_IN_FLIGHT", "100");
    doctor.without("POMBO_ALLOW_HTTP").without("POMBO_ALLOW_NETWORKS")
}

/// Each check that is not well, as `name status`. Each must come with a fix.
async fn complaints(doctor: Launch, code: i32) -> Vec<String> {
    let checks = results(doctor, code).await.into_iter().filter(|check| check["status"] != "ok");
    let name = |check: serde_json::Value| {
        assert!(!text(&check["fix"]).is_empty());
        format!("{} {}", text(&check["check"]), text(&check["status"]))
    };
    checks.map(name).collect()
}

#[tokio::test]
async fn a_new_installation_is_told_what_to_start_and_is_left_as_it_was() {
    let deployment = deployment().await;
    let expected = ["schema warning", "topology warning", "ingest warning", "worker warning"];

    assert_eq!(complaints(doctor(&deployment), 0).await, expected);

    assert_eq!(complaints(doctor(&deployment).args(["--strict"]), 1).await, expected);
    let _pombo = deployment.start("serve").await;
    let healthy = async || {
        Some(doctor(&deployment).args(["--strict"]).run().await).filter(|exit| exit.status.success())
    };
    assert_says(&eventually("a clean report", healthy).await.stdout, "0 failures, 0 warnings.");
    assert_says(&run(deployment.launch("doctor"), 0).await.stdout, "into 127.0.0.0/8");
}

#[tokio::test]
async fn each_fault_is_found() {
    let own = "[profiles.own]\nextends = 'standard'";
    let deployment = Deployment::new(BINARY).await;
    let pombo = deployment.launch("serve").toml(own).start().await;
    let scene =
        Scene { api: pombo.api(), pombo, deployment, receiver: pombo_testkit::Receiver::start().await };
    scene.endpoint(json!({"profile": "own"})).await;
    let Scene { deployment, pombo, .. } = scene;
    pombo.stop().await;
    let amqp = deployment.amqp().await;
    let name = &deployment.namespace;
    amqp.delete("retry.5s").await;
    let classic =
        amqp.channel.queue_declare(amqp.name("retry.5s"), QueueDeclareOptions::durable(), Default::default());
    classic.await.unwrap();
    let slow_clock = format!(
        "CREATE FUNCTION clock_timestamp() RETURNS timestamptz RETURN now() - interval '5 min';
         ALTER DATABASE {name} SET search_path = public, pg_catalog;
         ALTER DATABASE {name} SET synchronous_commit = off"
    );
    deployment.sql().await.batch_execute(&slow_clock).await.unwrap();
    let source = r#"[[sources]]
                    name = "shop"
                    exchange = "undeclared"
                    bindings = ["order.*"]
                    generate_ids = true
                    event = '{"tenant": "acme", "type": "{{routing_key}}", "data": "{{body}}"}'"#;
    let faulty =
        || doctor(&deployment).toml(source).env("POMBO_ENCRYPTION_KEY", format!("{}=", "A".repeat(43)));

    let found = complaints(faulty(), 1).await;

    let expected = ["postgres warning", "clock failure", "encryption failure", "profiles failure"];
    assert_eq!(found[..4], expected);
    assert_eq!(found[4..7], ["topology warning", "topology failure", "topology failure"]);
    let report = run(faulty(), 1).await.stdout;
    ["s ahead of the database", "retry.5s", "undeclared"]
        .iter()
        .for_each(|words| assert_says(&report, words));
}

#[tokio::test]
async fn a_bad_setting_or_login_is_named_without_its_password() {
    let deployment = deployment().await;
    let misspelt = run(doctor(&deployment).env("POMBO_RETENSION", "1d"), 1).await;
    assert_says(&misspelt.stdout, "POMBO_RETENSION is not a setting");

    let mistype = |url: &str| url.replace("pombo:", "pombo:mistyped");
    let locked_out = doctor(&deployment)
        .env("POMBO_DATABASE_URL", mistype(&deployment.database_url))
        .env("POMBO_AMQP_URL", mistype(&deployment.amqp_url));
    assert_eq!(complaints(locked_out.clone(), 1).await, ["postgres failure", "rabbitmq failure"]);
    assert!(!run(locked_out, 1).await.stdout.contains("mistyped"));
}

#[tokio::test]
async fn the_brokers_version_is_named_and_its_alarm_is_a_failure() {
    let dir = tempfile::tempdir().unwrap();
    let mut broker = RabbitMq::start(dir.path()).await.unwrap();
    let deployment = Deployment::on(BINARY, &Servers::shared().await.database_url(), &broker.url()).await;
    let report = run(doctor(&deployment), 0).await.stdout;
    assert!(["RabbitMQ 3.", "RabbitMQ 4."].iter().any(|name| report.contains(name)), "{report}");

    broker.rabbitmqctl(&["set_vm_memory_high_watermark", "0.0001"]).await.unwrap();

    let alarmed = async || Some(doctor(&deployment).run().await).filter(|exit| !exit.status.success());
    assert_says(&eventually("a failure", alarmed).await.stdout, "rabbitmq-diagnostics alarms");
    broker.kill().await;
}
