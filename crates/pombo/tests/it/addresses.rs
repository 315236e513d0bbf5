//! Where Pombo refuses to connect. Every address here is a loopback port that the test itself listens on.

use std::net::TcpListener;

use pombo_testkit::{Authority, Launch, Receiver};
use serde_json::json;

use crate::support::{Scene, deployment, event, merged, of_attempts, text};

fn default_rules(launch: Launch) -> Launch {
    launch.without("POMBO_ALLOW_HTTP").without("POMBO_ALLOW_NETWORKS")
}

#[tokio::test]
async fn loopback_is_refused_by_default_however_it_is_written() {
    let scene = Scene::on(deployment().await.with(default_rules)).await;
    let ipv4 = &scene.receiver;
    let port = scene.receiver.port();
    // A machine without IPv6 has no such port to protect.
    let ipv6 = TcpListener::bind(("::1", port)).ok();

    for host in ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::1]", "[::ffff:127.0.0.1]"] {
        let refusal = scene.try_endpoint(json!({"url": format!("https://{host}:{port}/")})).await;
        refusal.expect_field("url");
        refusal.expect_problem(422, "loopback");
    }

    assert_eq!(ipv4.accepts(), 0);
    assert!(ipv6.is_none_or(|ipv6| ipv6.set_nonblocking(true).is_ok() && ipv6.accept().is_err()));
}

#[tokio::test]
async fn only_https_is_allowed_by_default() {
    let scene = Scene::on(deployment().await.with(|all| all.without("POMBO_ALLOW_HTTP"))).await;

    scene.try_endpoint(json!({})).await.expect_problem(422, "https");
    for url in [scene.receiver.url().replace("http", "ftp"), "not a URL".to_owned()] {
        scene.try_endpoint(json!({"url": url})).await.expect_field("url");
    }
    scene.try_endpoint(json!({"url": scene.receiver.url().replace("http", "https")})).await.expect(201);
}

#[tokio::test]
async fn the_rules_are_applied_again_at_every_attempt() {
    let deployment = deployment().await;
    let authority = Authority::generate();
    let receiver = Receiver::https(&authority).await;
    let plain = Receiver::start().await;
    let (management, ingest, _strict_worker) = tokio::join!(
        deployment.start("api"),
        deployment.start("ingest"),
        default_rules(deployment.launch("worker")).env("SSL_CERT_FILE", authority.file()).start(),
    );
    let api = management.api();

    for (name, url) in [
        ("literal", receiver.url()),
        ("name", receiver.url().replace("127.0.0.1", "localhost")),
        ("plain", plain.url()),
    ] {
        api.create_endpoint("acme", json!({"url": url, "event_types": [name], "profile": "papeador"})).await;
        ingest.api().send(merged(event(name), json!({"type": name}))).await;

        let delivery = api.wait_for_attempts("acme", name, 1).await;
        assert_eq!(of_attempts(&delivery, "cause"), json!(["blocked"]));
        assert!(!text(&delivery["attempts"][0]["error"]).is_empty());
    }
    assert_eq!([receiver.accepts(), plain.accepts()], [0, 0]);
}

#[tokio::test]
async fn no_proxy_is_taken_from_the_environment() {
    let proxy = Receiver::start().await;
    let authority = Authority::generate();
    let variables = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"];
    let deployment = deployment().await.with(|all| {
        let all = all.env("SSL_CERT_FILE", authority.file());
        variables.iter().fold(all, |all, name| all.env(name, format!("http://127.0.0.1:{}", proxy.port())))
    });
    let scene = Scene::on(deployment).await;
    let secure = Receiver::https(&authority).await;

    for (name, url) in [("http", scene.receiver.url()), ("https", secure.url())] {
        assert_eq!(scene.first_attempt(name, json!({"url": url})).await["status"], "delivered");
    }

    assert_eq!([proxy.accepts(), scene.receiver.count(), secure.count()], [0, 1, 1]);
}
