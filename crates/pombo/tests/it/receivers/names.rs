//! Looking up a receiver's name.

use pombo_testkit::Dns;
use serde_json::json;

use crate::support::{Scene, deployment};

#[tokio::test]
async fn names_are_looked_up_at_the_configured_server() {
    let dns = Dns::start().await;
    let scene = Scene::on(deployment().await.with(|all| all.env("POMBO_DNS_SERVERS", dns.address()))).await;
    dns.add("shop.test", "127.0.0.1");

    let url = scene.receiver.url().replace("127.0.0.1", "shop.test");
    assert_eq!(scene.first_attempt("e1", json!({"url": url})).await["status"], "delivered");
}
