//! Ordinary receivers with untidy habits, and outages that are not theirs.

mod certificates;
mod names;
mod outages;
mod requests;
mod untidy;

use pombo_testkit::{Dns, Receiver};

use crate::support::{Scene, deployment};

/// A scene whose resolver knows `shop.test` as loopback.
async fn scene_with_dns() -> (Scene, Dns) {
    let dns = Dns::start().await;
    dns.add("shop.test", "127.0.0.1");
    let deployment = deployment().await.with(|all| all.env("POMBO_DNS_SERVERS", dns.address()));
    (Scene::on(deployment).await, dns)
}

fn url_at(host: &str, receiver: &Receiver) -> String {
    receiver.url().replace("127.0.0.1", host)
}
