//! RabbitMQ over TLS, as a user with few permissions.

use std::fs;

use pombo_devstack::RabbitMq;
use pombo_testkit::{Authority, Deployment, Servers, free_port};
use serde_json::json;

use super::{assert_connects, wait_for_port};
use crate::support::{BINARY, Scene, event};

#[tokio::test]
async fn amqps_checks_the_certificate_and_carries_events_and_jobs() {
    let dir = tempfile::tempdir().unwrap();
    let port = free_port().unwrap();
    let authority = Authority::generate();
    let stranger = Authority::generate();
    let identity = authority.issue_for(["localhost"]);
    let pem = dir.path().join("server.pem");
    fs::write(&pem, identity.certificate + &identity.key).unwrap();
    let settings = format!(
        "listeners.ssl.1 = 127.0.0.1:{port}\nssl_options.certfile = {0}\nssl_options.keyfile = {0}\n",
        pem.display()
    );
    let mut broker = RabbitMq::start_with(&dir.path().join("rabbitmq"), &settings).await.unwrap();
    wait_for_port(port).await;
    let deployment = Deployment::on(BINARY, &Servers::shared().await.database_url(), &broker.url()).await;
    let own = format!(r"^{}\.", deployment.namespace);
    broker
        .rabbitmqctl(&["set_permissions", "pombo", &own, &format!(r"{own}|^amq\.default$"), &own])
        .await
        .unwrap();
    let at = |host| {
        let url = broker.url().replace("amqp:", "amqps:");
        url.replace(&format!("@127.0.0.1:{}", broker.port()), &format!("@{host}:{port}"))
    };
    let trusting = |url: String, roots: &Authority| format!("{url}?cacertfile={}", roots.file().display());
    let migrate = || deployment.launch("migrate").env("SSL_CERT_FILE", stranger.file());

    let cases = [
        (trusting(at("localhost"), &authority), Ok(())),
        (at("localhost"), Err("UnknownIssuer")),
        (trusting(at("localhost"), &stranger), Err("UnknownIssuer")),
        (trusting(at("127.0.0.1"), &authority), Err("not valid for name")),
        (trusting(broker.url(), &authority), Err("cacertfile needs amqps://")),
        (at("localhost") + "?cacertfile=absent.pem", Err("cacertfile absent.pem")),
        (at("localhost") + "?cacertfile=/dev/null", Err("PEM")),
    ];
    for (url, expected) in cases {
        assert_connects(migrate(), "POMBO_AMQP_URL", &url, expected).await;
    }
    let public = migrate().env("SSL_CERT_FILE", authority.file());
    assert_connects(public, "POMBO_AMQP_URL", &at("localhost"), Ok(())).await;

    let url = trusting(at("localhost"), &authority);
    let scene = Scene::on(deployment.with(|all| all.env("POMBO_AMQP_URL", url))).await;
    scene.endpoint(json!({"profile": "standard"})).await;
    scene.deployment.amqp().await.publish("order.paid", event("first").to_string()).await;
    scene.delivered("first").await;
    broker.kill().await;
}
