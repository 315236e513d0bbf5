//! The receiver of a pull endpoint, as a careful customer would write one.

use std::collections::HashMap;
use std::time::Duration;

use http::Method;
use pombo_testkit::Api;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::sleep;

const LEASE_SECONDS: u64 = 5;
const CALL_TIMEOUT: Duration = Duration::from_secs(20);
const BACKOFF: Duration = Duration::from_millis(100);

#[derive(Deserialize)]
struct Pulled {
    data: Vec<PulledEvent>,
}

#[derive(Deserialize)]
pub struct PulledEvent {
    receipt: String,
    pub headers: HashMap<String, String>,
    pub body: String,
}

/// Pulls for ever. `endpoint` is as its creation showed it. An ack is repeated until it is taken.
pub async fn receive(api: Api, endpoint: Value, mut take: impl FnMut(&PulledEvent)) {
    let text = |field: &str| endpoint[field].as_str().unwrap_or_default();
    let api = api.with_key(text("pull_token"));
    let path = format!("/v1/tenants/{}/endpoints/{}", text("tenant"), text("id"));
    let call = async |name: &str, body: &Value| loop {
        let request = api.request(Method::POST, &format!("{path}/{name}")).json(body).timeout(CALL_TIMEOUT);
        match async { request.send().await?.error_for_status()?.bytes().await }.await {
            Ok(answer) => return answer,
            Err(_) => sleep(BACKOFF).await,
        }
    };
    let request = json!({"max": 1000, "wait_seconds": 5, "lease_seconds": LEASE_SECONDS});
    loop {
        let Pulled { data } =
            serde_json::from_slice(&call("pull", &request).await).expect("a pull gives events");
        data.iter().for_each(&mut take);
        let receipts: Vec<_> = data.into_iter().map(|event| event.receipt).collect();
        call("ack", &json!({"receipts": receipts})).await;
    }
}
