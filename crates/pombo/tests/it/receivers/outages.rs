//! An outage on our side spends no attempt, and a receiver that is really gone spends them all.

use pombo_testkit::{DnsMode, Reply, until};
use serde_json::json;

use super::{scene_with_dns, url_at};
use crate::support::{Scene, event, merged, of_attempts, text};

async fn until_put_off(scene: &Scene, fault: &str, times: f64) {
    let put_off = async || scene.pombo.metric("pombo_sends_put_off_total", &[("fault", fault)]).await;
    until("sends to be put off", async || put_off().await >= Some(times)).await;
}

#[tokio::test]
async fn no_attempt_is_spent_while_our_resolver_refuses_fails_or_is_silent() {
    let survives = async |mode| {
        let (scene, dns) = scene_with_dns().await;
        dns.set(mode);
        scene.endpoint(json!({"url": url_at("shop.test", &scene.receiver), "profile": "impatient"})).await;
        scene.api.send(event("e1")).await;
        until_put_off(&scene, "dns", 2.0).await;

        dns.set(DnsMode::Answer);

        assert_eq!(of_attempts(&scene.delivered("e1").await, "error"), json!([null]), "{mode:?}");
    };
    tokio::join!(survives(DnsMode::Refuse), survives(DnsMode::ServFail), survives(DnsMode::Silent));
}

#[tokio::test]
async fn no_attempt_is_spent_while_every_packet_is_dropped() {
    let (scene, dns) = scene_with_dns().await;
    scene.endpoint(json!({"url": url_at("shop.test", &scene.receiver), "profile": "impatient"})).await;
    scene.api.send(event("before")).await;
    scene.delivered("before").await;
    until("the first probe", async || dns.asked().iter().any(|name| name.contains("probe"))).await;

    // The open connection and the resolver fall silent together.
    dns.set(DnsMode::Silent);
    scene.receiver.answer(|_| Reply::hang());
    scene.api.send(event("during")).await;
    until_put_off(&scene, "dns", 1.0).await;
    scene.receiver.answer(|_| 200);
    dns.set(DnsMode::Answer);

    assert_eq!(of_attempts(&scene.delivered("during").await, "error"), json!([null]));
}

#[tokio::test]
async fn receivers_that_are_gone_run_out_of_attempts_though_nobody_else_answers() {
    let deployment = crate::support::deployment().await;
    let dns = pombo_testkit::Dns::start().await;
    let brief = "[profiles.brief]\nextends = 'impatient'\nretry = ['1s']";
    let scene =
        Scene::on(deployment.with(|all| all.env("POMBO_DNS_SERVERS", dns.address()).toml(brief))).await;
    dns.set_for("failing.test", DnsMode::ServFail);
    dns.set_for("refusing.test", DnsMode::Refuse);
    dns.set_for("silent.test", DnsMode::Silent);
    dns.set_for("deaf.test", DnsMode::IgnoreAaaa);
    dns.add("hanging.test", "127.0.0.1");
    scene.receiver.answer(|_| Reply::hang());
    let gone = [
        ("absent", "check it"),
        ("deaf", "check it"),
        ("failing", "its name servers"),
        ("refusing", "its name servers"),
        ("silent", "its name servers"),
        ("hanging", "no response"),
    ];

    for (name, _) in gone {
        let url = url_at(&format!("{name}.test"), &scene.receiver);
        scene.endpoint(json!({"url": url, "profile": "brief", "event_types": [name]})).await;
        scene.api.send(merged(event(name), json!({"type": name}))).await;
    }

    for (name, words) in gone {
        let delivery = scene.api.wait_for_status("acme", name, "exhausted").await;
        assert!(text(&delivery["attempts"][1]["error"]).contains(words), "{delivery}");
    }
    for fault in ["dns", "route"] {
        assert_eq!(scene.pombo.metric("pombo_sends_put_off_total", &[("fault", fault)]).await, Some(0.0));
    }
}
