//! Mail about endpoints, through a real mail server.

mod alerts;
mod consent;
mod server;

use std::time::Duration;

use pombo_core::health::Tally;
use pombo_core::{EndpointKey, TenantId};
use pombo_testkit::{Answer, Api, Deployment, MailServer, Process, http, until};
use serde_json::{Value, json};

use crate::support::{count, deployment, endpoint_path, merged, store, text};

const ANA: &str = "ana@customer.example";
const BIA: &str = "bia@customer.example";

/// An installation with only the API running, so that a test reports attempts in a worker's place.
struct Office {
    deployment: Deployment,
    pombo: Process,
    api: Api,
    mail: MailServer,
}

impl Office {
    async fn start() -> Self {
        Self::with(MailServer::start().await).await
    }

    async fn with(mail: MailServer) -> Self {
        let deployment = deployment().await.with(|all| mail.configure(all));
        let pombo = deployment.start("api").await;
        Self { api: pombo.api(), deployment, pombo, mail }
    }

    async fn fail(&self, endpoint: &Value) {
        report(&self.deployment, endpoint, false).await;
    }

    async fn recover(&self, endpoint: &Value) {
        report(&self.deployment, endpoint, true).await;
    }

    /// Waits until nothing is left to send, so that a count of mails is final.
    async fn settle(&self) {
        until("the outbox to be empty", async || waiting(&self.deployment).await == 0).await;
    }
}

async fn waiting(deployment: &Deployment) -> i64 {
    let query = "SELECT (SELECT count(alert) FROM alert_subscriptions) + count(*) FROM recipients
                 WHERE confirmation_due";
    count(&deployment.sql().await, query).await
}

/// Reports enough attempts to make one of `acme`'s endpoints recover, or else be failing.
async fn report(deployment: &Deployment, endpoint: &Value, succeeded: bool) {
    let mut db = store(deployment).db().await.unwrap();
    let stored = db.endpoint(&TenantId::any("acme").unwrap(), text(&endpoint["id"])).await.unwrap();
    let key: EndpointKey = stored.unwrap().record.key;
    let mut tally = Tally::default();
    (0..5).for_each(|_| tally.add(succeeded, Duration::ZERO));
    db.add_to_streaks(&[(key, tally)]).await.unwrap();
}

/// An endpoint that is never called.
fn fields(addresses: &[&str]) -> Value {
    json!({"url": "http://127.0.0.1:1/path-token", "alert_emails": addresses})
}

async fn watched(api: &Api, addresses: &[&str]) -> Value {
    api.create_endpoint("acme", fields(addresses)).await
}

/// A client of one of `acme`'s users, whose session has these `options`.
async fn customer(api: &Api, options: Value) -> Api {
    let session = merged(json!({"user": "ana", "role": "admin"}), options);
    api.with_key(text(&api.post("/v1/tenants/acme/portal-sessions", session).await.expect(201)["token"]))
}

async fn alert_emails(api: &Api, endpoint: &Value) -> Vec<Value> {
    api.list(&format!("{}/alert-emails", endpoint_path(endpoint))).await
}

async fn statuses(api: &Api, endpoint: &Value) -> Value {
    alert_emails(api, endpoint).await.iter().map(|email| email["status"].clone()).collect()
}

/// Opens a link of a mail, presses the page's one button, and returns the next page.
async fn press_button(link: &str) -> String {
    let page = Answer::to(http().get(link)).await;
    let action = page.text.split(" action=\"").nth(1).unwrap().split('"').next().unwrap();
    let next = Answer::to(http().post(reqwest::Url::parse(link).unwrap().join(action).unwrap())).await;
    assert_eq!([page.status, next.status], [200, 200], "{}", next.text);
    next.text
}
