//! Who may be written to.

use pombo_testkit::{Answer, http};
use serde_json::json;

use super::{ANA, BIA, Office, alert_emails, customer, fields, press_button, statuses, watched};
use crate::support::{count, endpoint_path, merged, text};

const ENDPOINTS: &str = "/v1/tenants/acme/endpoints";

#[tokio::test]
async fn a_typed_address_gets_one_confirmation_and_nothing_else_until_it_confirms() {
    let office = Office::start().await;
    let Office { api, mail, .. } = &office;
    api.put("/v1/tenants/acme", json!({"name": "Cheap <b>pills</b>"})).await;
    let customer = customer(api, json!({"locale": "pt-BR"})).await;
    let typed = merged(fields(&["Ana@Customer.example"]), json!({"description": "Cheap pills"}));
    let endpoint = customer.create_endpoint("acme", typed).await;

    let confirmation = mail.wait_for(ANA, 1).await;
    confirmation.expect("confirme que", "abra este link");
    assert!(!format!("{confirmation:?}").contains("pills"));

    // Neither a scanner that opens the link, nor any way of saving, asks again or confirms.
    let page = Answer::to(http().get(confirmation.link())).await.text;
    assert!(page.contains(r#"lang="pt-BR""#) && page.contains("Cheap &lt;b&gt;pills"), "{page}");
    for addresses in [json!([]), json!([ANA, "ANA@customer.example"])] {
        customer.patch(&endpoint_path(&endpoint), json!({"alert_emails": addresses})).await.expect(200);
    }
    watched(&customer, &[ANA]).await;
    api.patch(&endpoint_path(&endpoint), json!({"description": "Shop"})).await.expect(200);
    office.fail(&endpoint).await;
    office.settle().await;
    assert_eq!((mail.count().await, statuses(api, &endpoint).await), (1, json!(["pending"])));

    press_button(confirmation.link()).await;
    office.recover(&endpoint).await;
    mail.wait_for(ANA, 2).await.expect("se recuperou", "\"Shop\"");
    let email = &alert_emails(&customer, &endpoint).await[0];
    assert!(email["status"] == "confirmed" && email["confirmation_sent_at"].is_string(), "{email}");

    let audit = api.list("/v1/tenants/acme/audit").await;
    let entries = audit.iter().filter(|entry| entry["target"] == email["id"]);
    assert_eq!(
        Vec::from_iter(entries.map(|entry| [text(&entry["action"]), text(&entry["actor"])])),
        [["alert_email.confirmed", "recipient"], ["alert_email.confirmation_requested", "portal:ana"]]
    );
    for secret in [ANA, confirmation.link().rsplit('/').next().unwrap()] {
        assert_eq!(office.deployment.tables_showing(secret).await, [""; 0]);
        assert!(!office.pombo.stderr().contains(secret));
    }
}

#[tokio::test]
async fn one_click_unsubscribes_and_only_the_recipient_can_undo_that() {
    let office = Office::start().await;
    let Office { api, mail, .. } = &office;
    let endpoint = watched(api, &[ANA, BIA]).await;
    office.fail(&endpoint).await;
    let alert = mail.wait_for(ANA, 1).await;
    let link = alert.header("List-Unsubscribe").unwrap().trim_matches(['<', '>']);
    assert_eq!(link, alert.link());
    assert_eq!(alert.header("List-Unsubscribe-Post"), Some("List-Unsubscribe=One-Click"));

    assert_eq!(Answer::to(http().get(link)).await.status, 200);
    let mistyped = Answer::to(http().post(link.replace("/mail/", "/mail/0"))).await;
    assert!(mistyped.status == 404 && mistyped.text.contains("This link does not work"), "{mistyped:?}");
    assert_eq!(statuses(api, &endpoint).await, json!(["confirmed", "confirmed"]));
    let click = http().post(link).form(&[("List-Unsubscribe", "One-Click")]);
    assert_eq!(Answer::to(click).await.status, 200);

    for saver in [api, &customer(api, json!({})).await] {
        assert_eq!(statuses(api, &watched(saver, &[ANA]).await).await, json!(["unsubscribed"]));
    }
    office.settle().await;
    office.recover(&endpoint).await;
    office.settle().await;
    assert_eq!([mail.mail_to(ANA).await.len(), mail.mail_to(BIA).await.len()], [1, 2]);

    press_button(link).await;
    office.fail(&endpoint).await;
    mail.wait_for(ANA, 2).await.expect("is failing", "");
    press_button(link).await;
    assert_eq!(statuses(api, &endpoint).await, json!(["unsubscribed", "confirmed"]));
}

#[tokio::test]
async fn an_address_that_one_tenant_has_confirmed_is_still_pending_for_another() {
    let Office { api, mail, pombo: _pombo, .. } = Office::start().await;
    api.create_endpoint("other", fields(&[ANA])).await;

    let endpoint = watched(&customer(&api, json!({})).await, &[ANA]).await;

    assert_eq!(statuses(&api, &endpoint).await, json!(["pending"]));
    mail.wait_for(ANA, 1).await.expect("confirm that", "");
}

#[tokio::test]
async fn customers_can_add_twenty_addresses_a_day_and_only_real_ones() {
    let office = Office::start().await;
    let Office { api, mail, .. } = &office;
    let customer = customer(api, json!({})).await;
    for saver in [api, &customer] {
        let refusal = saver.post(ENDPOINTS, fields(&[ANA, "bia@customer.example\r\nBcc: x@y.example"])).await;
        refusal.expect_field("alert_emails[1]");
    }
    let path = endpoint_path(&watched(&customer, &[]).await);
    let add = async |number: usize| {
        customer.patch(&path, json!({"alert_emails": [format!("n{number}@customer.example")]})).await
    };

    for number in 0..20 {
        add(number).await.expect(200);
    }

    add(20).await.expect_problem(409, "at most 20 new addresses");
    add(0).await.expect(200);
    watched(api, &[ANA]).await;
    office.settle().await;
    assert_eq!(mail.count().await, 20);
    let sql = office.deployment.sql().await;
    sql.batch_execute("UPDATE recipients SET typed_at = typed_at - interval '24 h'").await.unwrap();
    add(20).await.expect(200);
}

#[tokio::test]
async fn a_managers_key_vouches_for_nobody_and_a_deleted_tenant_leaves_no_address() {
    let office = Office::start().await;
    let Office { api, mail, .. } = &office;
    let key =
        api.post("/v1/keys", json!({"name": "ci", "role": "manager", "tenant": "acme"})).await.expect(201);
    watched(&api.with_key(text(&key["key"])), &[ANA]).await;
    let confirmation = mail.wait_for(ANA, 1).await;
    confirmation.expect("confirm that", "");

    api.delete("/v1/tenants/acme").await.expect(202);

    assert_eq!(Answer::to(http().post(confirmation.link())).await.status, 404);
    assert_eq!(count(&office.deployment.sql().await, "SELECT count(*) FROM recipients").await, 0);
}
