//! What an alert says, and how many there are.

use pombo_testkit::{MailServer, until};
use serde_json::json;

use super::{ANA, BIA, Office, customer, fields, press_button, waiting, watched};
use crate::support::{Scene, count, endpoint_path, merged, text};
use crate::traffic::{brisk_deployment, numbered, send_numbered};

#[tokio::test]
async fn a_customer_hears_that_their_endpoint_fails_recovers_and_is_disabled() {
    let mail = MailServer::start().await;
    let deployment =
        brisk_deployment().await.with(|all| mail.configure(all).env("POMBO_PORTAL_NAME", "Açaí, Inc."));
    let scene = Scene::on(deployment).await;
    let url = format!("{}/path-token?key=query-token", scene.receiver.url());
    let description = "Orders\r\nBcc: bia@customer.example";
    scene
        .endpoint(json!({"url": url, "profile": "brisk", "description": description, "alert_emails": [ANA]}))
        .await;

    scene.receiver.answer(|_| 500);
    send_numbered(&scene.api, 0..5).await;
    let failing = mail.wait_for(ANA, 1).await;
    assert_eq!(failing.from, ["Açaí, Inc.", MailServer::SENDER]);
    assert_eq!(failing.subject, "Açaí, Inc.: your webhook endpoint at 127.0.0.1 is failing");
    failing
        .expect("", "The endpoint \"Orders Bcc: bia@customer.example\" (127.0.0.1) has been failing since");
    failing.expect("", "Latest failure: it answered with HTTP 500.");
    assert!(!failing.text.contains("-token") && failing.header("Bcc").is_none(), "{failing:?}");

    scene.receiver.answer(|_| 200);
    scene.api.send(numbered(5)).await;
    mail.wait_for(ANA, 2).await.expect("has recovered", "HTTP 500");

    scene.receiver.answer(|_| 410);
    scene.api.send(numbered(6)).await;
    mail.wait_for(ANA, 3).await.expect("was disabled", "it is gone (HTTP 410)");
    assert_eq!(mail.count().await, 3);
}

#[tokio::test]
async fn the_language_is_the_sessions_or_else_the_tenants() {
    let office = Office::start().await;
    let Office { api, mail, .. } = &office;
    let endpoint = watched(api, &[ANA]).await;
    api.patch("/v1/tenants/acme", json!({"locale": "pt-BR", "name": "Loja"})).await.expect(200);
    let customer = customer(api, json!({"locale": "en-GB"})).await;
    customer.patch(&endpoint_path(&endpoint), json!({"alert_emails": [ANA, BIA]})).await.expect(200);
    press_button(mail.wait_for(BIA, 1).await.link()).await;

    office.fail(&endpoint).await;

    mail.wait_for(ANA, 1).await.expect("está falhando", "Conta: Loja");
    mail.wait_for(BIA, 2).await.expect("is failing", "Account: Loja");
}

#[tokio::test]
async fn a_flapping_endpoint_causes_four_mails_and_then_one_an_hour() {
    let office = Office::start().await;
    let Office { api, mail, deployment, .. } = &office;
    let endpoint = watched(api, &[ANA]).await;
    for _ in 0..2 {
        office.fail(&endpoint).await;
        office.settle().await;
        office.recover(&endpoint).await;
        office.settle().await;
    }

    for _ in 0..5 {
        office.fail(&endpoint).await;
        office.recover(&endpoint).await;
    }

    // Mail goes out oldest first, so Ana's would have gone before this one.
    office.fail(&watched(api, &[BIA]).await).await;
    mail.wait_for(BIA, 1).await;
    until("only Ana's alert to wait", async || waiting(deployment).await == 1).await;
    assert_eq!(mail.mail_to(ANA).await.len(), 4);
    assert_eq!(office.pombo.metric("pombo_mail_overdue_seconds", &[]).await, Some(0.0));
    let sql = deployment.sql().await;
    sql.batch_execute("UPDATE recipients SET spent_until = spent_until - interval '1 h'").await.unwrap();
    mail.wait_for(ANA, 5).await.expect("has recovered", "changed 10 times");
    let spent = "SELECT count(*) FROM recipients WHERE spent_until > now() + interval '3.9 h'";
    until("the next hour to be spent too", async || count(&sql, spent).await == 1).await;
}

#[tokio::test]
async fn one_mail_sums_up_all_that_waits_and_is_still_true() {
    let office = Office::start().await;
    let Office { api, mail, .. } = &office;
    let mut endpoints = Vec::new();
    for number in 0..25 {
        let described = merged(fields(&[ANA]), json!({"description": format!("Shop {number}")}));
        endpoints.push(api.create_endpoint("acme", described).await);
    }
    let sql = office.deployment.sql().await;
    sql.batch_execute("UPDATE recipients SET not_before = now() + interval '1 h'").await.unwrap();
    for endpoint in &endpoints {
        office.fail(endpoint).await;
    }

    api.delete(&endpoint_path(&endpoints[0])).await.expect(204);
    api.patch(&endpoint_path(&endpoints[1]), json!({"url": "http://127.0.0.1:1/fixed"})).await.expect(200);
    api.patch(&endpoint_path(&endpoints[2]), json!({"alert_emails": []})).await.expect(200);
    office.recover(&endpoints[3]).await;
    sql.batch_execute("UPDATE recipients SET not_before = now()").await.unwrap();

    let digest = mail.wait_for(ANA, 1).await;
    digest.expect("webhook endpoints: 21 failing, 1 recovered", "not listed here: 2.");
    let is_named =
        |index: usize| digest.text.contains(&format!("\"{}\"", text(&endpoints[index]["description"])));
    assert_eq!([0, 1, 2, 4].map(is_named), [false, false, false, true]);
    office.settle().await;
    assert_eq!(mail.count().await, 1);
}
