//! The ways out besides a plain POST.

mod amqp;
mod aws;
mod batches;
mod pull;
mod requests;

use reqwest::header::{HeaderMap, HeaderName};
use serde_json::Value;
use standardwebhooks::Webhook;

use crate::support::{Scene, text};
use crate::traffic::brisk_deployment;

async fn scene() -> Scene {
    Scene::on(brisk_deployment().await).await
}

/// Checks a signature with the reference library of Standard Webhooks.
#[track_caller]
fn assert_signed(endpoint: &Value, header: impl Fn(&'static str) -> String, body: &str) {
    let names = ["webhook-id", "webhook-timestamp", "webhook-signature"];
    let headers = HeaderMap::from_iter(
        names.map(|name| (HeaderName::from_static(name), header(name).parse().unwrap())),
    );
    Webhook::new(text(&endpoint["secret"])).unwrap().verify(body.as_bytes(), &headers).unwrap();
}
