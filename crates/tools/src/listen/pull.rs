//! `pombo listen --pull`: takes a pull endpoint's events one at a time, and acks each that is dealt with.

use std::collections::HashMap;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::http::{HeaderMap, StatusCode};
use reqwest::redirect::Policy;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use crate::Exit;
use crate::client::Client;
use crate::output::{self, Output};
use crate::receiver::Receiver;

const FORWARD_TIMEOUT: Duration = Duration::from_secs(15);
/// Outlasts a forward. An event that is not acked comes again after this.
const LEASE_SECONDS: u64 = 20;
const WAIT_SECONDS: u64 = 20;

#[derive(clap::Args)]
#[group(id = "pulling")]
#[command(next_help_heading = "Pulling")]
pub struct Options {
    /// Take the events of a pull endpoint, with its token as the key
    #[arg(id = "pull", long, requires_all = ["tenant", "endpoint"], conflicts_with_all = ["port", "host"])]
    pub is_wanted: bool,
    /// The endpoint's tenant
    #[arg(long, requires = "pull")]
    tenant: Option<String>,
    /// The endpoint's id
    #[arg(long, requires = "pull")]
    endpoint: Option<String>,
    /// POST each event to this URL, and ack it only after a 2xx
    #[arg(long, value_name = "URL", requires = "pull")]
    forward: Option<Url>,
}

#[derive(Deserialize)]
struct Pulled {
    data: Vec<PulledEvent>,
}

#[derive(Deserialize)]
struct PulledEvent {
    receipt: String,
    headers: HashMap<String, String>,
    body: String,
}

pub async fn run(
    options: Options,
    client: &Client,
    receiver: &Receiver,
    count: Option<u64>,
    output: &Output,
) -> Result<Exit> {
    let (tenant, endpoint) = options.tenant.zip(options.endpoint).context("give --tenant and --endpoint")?;
    let path = |call| ["tenants", &tenant, "endpoints", &endpoint, call];
    let forward = options.forward.map(Forward::to).transpose()?;
    // An empty ack changes nothing, and shows at once whether the token and the endpoint are right.
    client.post::<()>(&path("ack"), &json!({"receipts": []})).await?;
    output::note(format_args!("Pulling the events of {endpoint}"));

    let request = json!({"max": 1, "wait_seconds": WAIT_SECONDS, "lease_seconds": LEASE_SECONDS});
    let earlier = AtomicU64::new(0);
    let mut seen = 0;
    let mut all_verified = true;
    while count != Some(seen) {
        let Some(event) = client.post::<Pulled>(&path("pull"), &request).await?.data.pop() else { continue };
        let headers = HeaderMap::try_from(&event.headers)?;
        let mut arrival = receiver.judge(("PULL", "/"), &headers, event.body.as_bytes(), &earlier);
        if let Some(forward) = forward.as_ref().filter(|_| arrival.status == StatusCode::OK) {
            arrival.path = forward.url.to_string();
            arrival.status = forward.post(headers, event.body).await.as_u16();
        }
        output.show(&arrival);
        tokio::time::sleep(receiver.delay).await;
        if (200..300).contains(&arrival.status) {
            client.post::<()>(&path("ack"), &json!({"receipts": [event.receipt]})).await?;
        } else {
            output::note(format_args!("Not acked, so it comes again in about {LEASE_SECONDS} s"));
        }
        all_verified &= arrival.signature.is_none_or(|verdict| verdict.verified);
        seen += 1;
    }
    Ok(Exit::from_answer(all_verified))
}

struct Forward {
    url: Url,
    http: reqwest::Client,
}

impl Forward {
    fn to(url: Url) -> Result<Self> {
        ensure!(
            matches!(url.scheme(), "http" | "https"),
            "--forward must look like http://localhost:3000/hook"
        );
        let http = reqwest::Client::builder().no_proxy().redirect(Policy::none()).timeout(FORWARD_TIMEOUT);
        Ok(Self { url, http: http.build()? })
    }

    /// Gives 502 if there is no answer.
    async fn post(&self, headers: HeaderMap, body: String) -> StatusCode {
        match self.http.post(self.url.clone()).headers(headers).body(body).send().await {
            Ok(response) => response.status(),
            Err(error) => {
                output::note(format_args!(
                    "{} did not answer: {}",
                    self.url,
                    anyhow::Error::new(error).root_cause()
                ));
                StatusCode::BAD_GATEWAY
            }
        }
    }
}
