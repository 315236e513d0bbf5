//! A receiver that verifies webhooks, and fails when it is asked to. `pombo listen` and the demo print what it gets.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::routing::post;
use pombo_core::Time;
use serde::Serialize;
use tokio::net::TcpListener;
use tokio::sync::mpsc;

use crate::signatures::{Verdict, Verifier, Webhook};

/// A limit above the largest body that a template can make.
const MAX_BODY_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct Receiver {
    /// `None` takes every request on trust.
    pub verifier: Option<Verifier>,
    /// How many of the first requests get a 500.
    pub fail_first: u64,
    pub delay: Duration,
}

#[derive(Serialize)]
pub struct Arrival {
    pub at: Time,
    pub method: String,
    pub path: String,
    /// What the receiver answers.
    pub status: u16,
    pub signature: Option<Verdict>,
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

struct Shared {
    receiver: Receiver,
    requests: AtomicU64,
    arrivals: mpsc::Sender<Arrival>,
}

impl Receiver {
    /// Serves until the channel is closed. The returned task then ends once the last request is answered.
    pub fn start(self, listener: TcpListener) -> (mpsc::Receiver<Arrival>, tokio::task::JoinHandle<()>) {
        let (arrivals, inbox) = mpsc::channel(16);
        let shared =
            Arc::new(Shared { receiver: self, requests: AtomicU64::new(0), arrivals: arrivals.clone() });
        let router = Router::new()
            .fallback(post(receive).put(receive).patch(receive))
            .layer(DefaultBodyLimit::max(MAX_BODY_BYTES));
        let serving = axum::serve(listener, router.with_state(shared))
            .with_graceful_shutdown(async move { arrivals.closed().await });
        (inbox, tokio::spawn(async { serving.await.unwrap_or_default() }))
    }
}

impl Receiver {
    /// Decides the answer to a webhook. `earlier` counts those that were not refused for their signatures.
    pub(crate) fn judge(
        &self,
        line: (&str, &str),
        headers: &HeaderMap,
        body: &[u8],
        earlier: &AtomicU64,
    ) -> Arrival {
        let (method, path) = line;
        let webhook = Webhook { headers, body, received_at: Time::now() };
        let signature = self.verifier.as_ref().map(|verifier| verifier.check(webhook));
        let status = if signature.as_ref().is_some_and(|verdict| !verdict.verified) {
            StatusCode::UNAUTHORIZED
        } else if earlier.fetch_add(1, Ordering::Relaxed) < self.fail_first {
            StatusCode::INTERNAL_SERVER_ERROR
        } else {
            status_in(path.split('?').next().unwrap_or_default()).unwrap_or(StatusCode::OK)
        };

        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Arrival {
            at: webhook.received_at,
            method: method.to_owned(),
            path: path.to_owned(),
            status: status.as_u16(),
            signature,
            headers: headers.iter().map(|(name, value)| (name.to_string(), text(value.as_bytes()))).collect(),
            body: text(body),
        }
    }
}

async fn receive(
    State(shared): State<Arc<Shared>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> StatusCode {
    let arrival =
        shared.receiver.judge((method.as_str(), &uri.to_string()), &headers, &body, &shared.requests);
    let status = StatusCode::from_u16(arrival.status).unwrap_or_default();
    // A request that nobody will see must not count as delivered.
    if shared.arrivals.send(arrival).await.is_err() {
        return StatusCode::SERVICE_UNAVAILABLE;
    }
    tokio::time::sleep(shared.receiver.delay).await;
    status
}

/// A path that ends like `/status/503` asks for that answer.
fn status_in(path: &str) -> Option<StatusCode> {
    path.rsplit_once("/status/")?.1.parse().ok().filter(|status: &StatusCode| !status.is_informational())
}

impl Arrival {
    /// One line, and one more for each thing that is wrong with the signature.
    pub fn summary(&self) -> String {
        let signature =
            self.signature.as_ref().map_or("the signature was not checked".to_owned(), Verdict::to_string);
        format!("{}  {} {}  answered {}; {signature}", self.at, self.method, self.path, self.status)
    }
}

impl Display for Arrival {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.summary())?;
        for (name, value) in &self.headers {
            writeln!(f, "    {name}: {value}")?;
        }
        writeln!(f, "\n{}", crate::output::indented(&self.body))
    }
}
