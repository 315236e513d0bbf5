//! Looking up a receiver's name.

use pombo_testkit::{DnsMode, until};
use serde_json::json;

use super::{scene_with_dns, url_at};
use crate::support::{delivery_path, of_attempts};

#[tokio::test]
async fn any_name_that_has_an_ipv4_address_is_delivered_to() {
    let (scene, dns) = scene_with_dns().await;
    for name in ["my_shop.test", "-odd-.test", "billing", "deaf.test"] {
        dns.add(name, "127.0.0.1");
    }
    dns.set_for("deaf.test", DnsMode::IgnoreAaaa);

    let hosts =
        ["my_shop.test", "-odd-.test", "shop.test.", "SHOP.test", "billing", "deaf.test", "localhost"];
    for (index, host) in hosts.into_iter().enumerate() {
        let endpoint = json!({"url": url_at(host, &scene.receiver)});
        let delivery = scene.first_attempt(&format!("case{index}"), endpoint).await;
        assert_eq!(of_attempts(&delivery, "error"), json!([null]), "{host}");
    }
    assert!(!dns.asked().contains(&"localhost".to_owned()));
}

#[tokio::test]
async fn a_name_that_gets_its_record_late_is_found_whatever_its_zone_says() {
    let (scene, dns) = scene_with_dns().await;
    let endpoint = json!({"url": url_at("late.test", &scene.receiver), "profile": "papeador"});
    let delivery = scene.first_attempt("late", endpoint).await;
    assert_eq!(of_attempts(&delivery, "cause"), json!(["dns"]));

    dns.add("late.test", "127.0.0.1");

    until("a resend to arrive", async || {
        scene.api.post(&format!("{}/resend", delivery_path(&delivery)), json!({})).await;
        scene.receiver.count() > 0
    })
    .await;
}
