//! Settings, and the starts that they must stop.

use std::fs;

use pombo_testkit::{ADMIN_KEY, Launch};
use serde_json::json;

use crate::support::{BINARY, Scene, deployment};

/// Returns what the process said, which must include `words`.
async fn assert_refused(launch: Launch, words: &str) -> String {
    let exit = launch.run().await;
    assert!(!exit.status.success() && !exit.stderr.contains("panicked"), "{exit:?}");
    assert!(exit.stderr.to_lowercase().contains(&words.to_lowercase()), "no `{words}` in {}", exit.stderr);
    exit.stderr
}

#[tokio::test]
async fn a_bad_missing_or_unknown_setting_stops_the_start_by_name() {
    let deployment = deployment().await;
    let serve = || deployment.launch("serve");
    let bad = [
        ("RETENSION", "30d"),
        ("RETENTION", "soon"),
        ("THREADS", "0"),
        ("LISTEN", "everywhere"),
        ("ALLOW_HTTP", "perhaps"),
        ("ALLOW_NETWORKS", "127.0.0.0/33"),
        ("DEFAULT_PROFILE", "unheard-of"),
    ];
    for (name, value) in bad {
        assert_refused(serve().env(&format!("POMBO_{name}"), value), name).await;
    }
    for name in ["DATABASE_URL", "AMQP_URL", "ADMIN_KEY", "ENCRYPTION_KEY"] {
        let variable = format!("POMBO_{name}");
        assert_refused(serve().without(&variable), name).await;
        let said = assert_refused(serve().env(&variable, "a-mistyped-secret"), name).await;
        assert!(!said.contains("a-mistyped-secret"), "{said}");
    }
    assert_refused(serve().toml("[profiles.odd]\nextends = \"papeador\"\nretries = []"), "retries").await;
    assert_refused(serve().toml("[profiles.odd]\nextends = \"unheard-of\""), "unheard-of").await;
    assert_refused(serve().toml("[profiles.odd]\nextends = \"papeador\"\ntimeout = \"soon\""), "timeout")
        .await;
    assert_refused(
        Launch::new(BINARY).args(["serve"]).toml("amqp_url = 'a'\namqp_url_file = 'b'"),
        "both set",
    )
    .await;
    assert_refused(Launch::new(BINARY).args(["serve"]).toml("retension = \"30d\""), "retension").await;
    assert_refused(Launch::new(BINARY).args(["serve"]).env("POMBO_CONFIG", "absent.toml"), "absent.toml")
        .await;
}

#[tokio::test]
async fn the_environment_overrides_the_file_and_a_secret_can_come_from_a_file() {
    let dir = tempfile::tempdir().unwrap();
    let config = dir.path().join("pombo.toml");
    let key = dir.path().join("key");
    fs::write(&config, "default_profile = \"capivara\"\nallow_http = false\n").unwrap();
    fs::write(&key, format!("{ADMIN_KEY}\n")).unwrap();
    let deployment = pombo_testkit::Deployment::new(BINARY).await.with(|all| {
        all.env("POMBO_CONFIG", config).without("POMBO_ADMIN_KEY").env("POMBO_ADMIN_KEY_FILE", key)
    });

    let scene = Scene::on(deployment).await;

    let endpoint = scene.api.create_endpoint("acme", json!({"url": scene.receiver.url()})).await;
    assert_eq!(endpoint["profile"], "capivara");
}

#[tokio::test]
async fn a_process_that_could_not_serve_the_stored_endpoints_refuses_to_start() {
    let deployment = pombo_testkit::Deployment::new(BINARY).await;
    let own_profile = "[profiles.house]\nextends = \"capivara\"";
    let api = deployment.launch("api").toml(own_profile).start().await;
    let receiver = pombo_testkit::Receiver::start().await;
    api.api().create_endpoint("acme", json!({"url": receiver.url(), "profile": "house"})).await;
    let worker = || deployment.launch("worker").without("POMBO_ADMIN_KEY");
    let other_key = format!("{}=", "A".repeat(43));

    assert_refused(worker(), "house").await;
    assert_refused(worker().toml(own_profile).env("POMBO_ENCRYPTION_KEY", other_key), "ENCRYPTION_KEY").await;
    worker().toml(own_profile).start().await;
}
