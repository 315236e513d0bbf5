//! Runs the scripts of `tests/browser`, whose packages `make test` installs.

use pombo_testkit::{ADMIN_KEY, free_port};
use tokio::process::Command;

use crate::support::deployment;

#[tokio::test]
async fn the_journeys_pass_in_chromium() {
    run("journeys.mjs").await;
}

#[tokio::test]
async fn a_frame_shows_only_the_session_of_its_own_link_in_chromium() {
    run("frames.mjs").await;
}

async fn run(script: &str) {
    let port = free_port().unwrap();
    let pombo = (deployment().await.launch("serve"))
        .env("POMBO_PUBLIC_URL", format!("http://127.0.0.1:{port}/hooks"))
        .env("POMBO_PORTAL_FRAME_ORIGINS", format!("http://localhost:{port},http://127.0.0.1:{port}"))
        .env("POMBO_DEFAULT_PROFILE", "patient")
        .toml("[profiles.patient]\nextends = 'papeador'\nretry = ['1h']")
        .start()
        .await;

    let output = Command::new("node")
        .arg(script)
        .envs([("POMBO", pombo.url()), ("ADMIN_KEY", ADMIN_KEY.to_owned()), ("PORT", port.to_string())])
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/browser"))
        .kill_on_drop(true)
        .output()
        .await
        .unwrap();

    println!("{}{}", String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success());
}
