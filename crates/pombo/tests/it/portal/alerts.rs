//! The addresses that hear of an endpoint's health.

use pombo_testkit::MailServer;
use serde_json::json;

use super::{Reader, assert_lacks, assert_shows, between, page_of, value};
use crate::support::{Scene, deployment, endpoint_path};

#[tokio::test]
async fn a_typed_address_is_asked_in_the_readers_language_and_shown_with_its_status() {
    let mail = MailServer::start().await;
    let scene = Scene::on(deployment().await.with(|all| mail.configure(all))).await;
    let endpoint = scene.endpoint(json!({"alert_emails": ["ops@customer.example"]})).await;
    let mut admin = Reader::of_acme(&scene, json!({"locale": "en"})).await;
    let path = page_of(&endpoint, "/settings");
    let url = scene.receiver.url();
    let form = |addresses| [("url", url.as_str()), ("events", "all"), ("alert_emails", addresses)];

    let refusal = admin.post(&path, &form("ana@")).await.text;
    assert_shows(between(&refusal, r#"id="about-alert_emails""#, "</div>"), "Enter addresses such as");
    admin.cookie += "; pombo_language=pt-BR";
    admin.submit(&path, &form("ops@customer.example, ana@customer.example")).await;
    mail.wait_for("ana@customer.example", 1).await.expect("confirme que", "abra este link");

    let page = admin.page_with(&path, "abra o link que enviamos").await;
    assert_shows(between(&page, "<bdi>ops@customer.example", "</p>"), "Recebe alertas");
    assert_shows(between(&page, "<bdi>ana@customer.example", "</p>"), "Não confirmado");
}

#[tokio::test]
async fn without_a_mail_server_no_alerts_are_offered_and_stored_addresses_stay() {
    let scene = Scene::start().await;
    let endpoint = scene.endpoint(json!({"alert_emails": ["ops@customer.example"]})).await;
    let admin = Reader::of_acme(&scene, json!({})).await;
    let path = page_of(&endpoint, "/settings");

    let page = admin.page(&path).await;
    assert_lacks(&page, "alerts");
    let addresses = value(&page, "alert_emails");
    admin
        .submit(&path, &[("url", &scene.receiver.url()), ("events", "all"), ("alert_emails", &addresses)])
        .await;
    let stored = scene.api.get(&endpoint_path(&endpoint)).await.expect(200);
    assert_eq!(stored["alert_emails"], json!(["ops@customer.example"]));
}
