//! Deliveries through the operator's proxy.

use pombo_testkit::{Authority, Receiver, Tunnel};
use serde_json::json;

use crate::support::{Scene, deployment, event, of_attempts};

#[tokio::test]
async fn the_proxy_is_asked_for_the_vetted_address_and_never_for_the_name() {
    let authority = Authority::generate();
    let receiver = Receiver::https(&authority).await;
    let tunnel = Tunnel::to(&receiver).await;
    let scene = Scene::on(deployment().await.with(|all| all.env("POMBO_EGRESS_PROXY", &tunnel.url))).await;
    let host = format!("localhost:{}", receiver.port());

    let endpoint = json!({"url": format!("https://{host}/"), "ca_certificate": authority.pem()});
    let delivery = scene.first_attempt("tunnelled", endpoint).await;

    assert_eq!(delivery["status"], "delivered");
    assert_eq!(tunnel.lines(), [format!("CONNECT 127.0.0.1:{} HTTP/1.1", receiver.port())]);
    assert_eq!((receiver.accepts(), receiver.requests()[0].header("Host")), (1, Some(&*host)));
}

#[tokio::test]
async fn the_proxy_is_not_asked_for_an_address_that_the_rules_refuse() {
    let deployment = deployment().await;
    let receiver = Receiver::start().await;
    let tunnel = Tunnel::to(&receiver).await;
    let url = format!("http://localhost:{}/", receiver.port());
    deployment.start("api").await.api().create_endpoint("acme", json!({"url": url})).await;
    let launch = deployment.launch("serve").without("POMBO_ALLOW_NETWORKS");
    let pombo = launch.env("POMBO_EGRESS_PROXY", &tunnel.url).start().await;

    pombo.api().send(event("e1")).await;

    let delivery = pombo.api().wait_for_attempts("acme", "e1", 1).await;
    assert_eq!(of_attempts(&delivery, "cause")[0], "blocked");
    assert_eq!((tunnel.lines().len(), receiver.accepts()), (0, 0));
}
