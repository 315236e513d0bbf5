//! Runs the scripts of `tests/browser`, whose packages `make test` installs.

use pombo_testkit::{ADMIN_KEY, Authority, MailServer, free_port};
use tokio::process::Command;

use crate::support::deployment;

#[tokio::test]
async fn the_journeys_pass_in_chromium() {
    run("journeys.mjs", "http").await;
}

#[tokio::test]
async fn a_frame_shows_only_the_session_of_its_own_link_in_chromium() {
    run("frames.mjs", "http").await;
}

#[tokio::test]
async fn every_page_is_accessible_and_fits_in_chromium() {
    run("tour.mjs", "http").await;
}

#[tokio::test]
async fn an_open_page_loses_nothing_and_claims_nothing_in_chromium() {
    run("interruptions.mjs", "http").await;
}

#[tokio::test]
async fn the_portal_works_behind_https_and_a_path_in_chromium() {
    run("https.mjs", "https").await;
}

#[tokio::test]
async fn the_portal_works_in_another_sites_frame_in_firefox() {
    run("firefox.mjs", "https").await;
}

/// `scheme` is that of the script's server, which is the proxy, the platform and the receiver.
async fn run(script: &str, scheme: &str) {
    let authority = Authority::generate();
    let identity = authority.issue();
    let tls = [("TLS_CERTIFICATE", identity.certificate), ("TLS_KEY", identity.key)];
    let port = free_port().unwrap();
    let mail = MailServer::start().await;
    let pombo = (deployment().await.with(|all| mail.configure(all)).launch("serve"))
        .env("POMBO_PUBLIC_URL", format!("{scheme}://127.0.0.1:{port}/hooks"))
        .env("POMBO_PORTAL_FRAME_ORIGINS", format!("{scheme}://localhost:{port},{scheme}://127.0.0.1:{port}"))
        .env("SSL_CERT_FILE", authority.file())
        .env("POMBO_DEFAULT_PROFILE", "patient")
        .toml("[profiles.patient]\nextends = 'papeador'\nretry = ['1h']")
        .start()
        .await;

    let output = Command::new("node")
        .arg(script)
        .envs([("POMBO", pombo.url()), ("ADMIN_KEY", ADMIN_KEY.to_owned()), ("PORT", port.to_string())])
        .envs(tls.into_iter().filter(|_| scheme == "https"))
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/browser"))
        .kill_on_drop(true)
        .output()
        .await
        .unwrap();

    println!("{}{}", String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success());
}
