//! A stand-in for an SQS queue that a source reads. It has only what that takes, so that it is not what is measured.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::Router;
use axum::extract::State;
use axum::routing::post;
use bytes::Bytes;
use parking_lot::Mutex;
use pombo_testkit::Launch;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::time::{Instant, sleep};
use tokio_util::task::AbortOnDropHandle;

/// How long a receive waits for a message.
const PAUSE_WHEN_EMPTY: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub struct SqsQueue {
    url: String,
    messages: Arc<Mutex<Messages>>,
    _server: Arc<AbortOnDropHandle<std::io::Result<()>>>,
}

#[derive(Default)]
struct Messages {
    visible: VecDeque<String>,
    /// By their receipt handles, which rise, each with the time at which it is visible again.
    in_flight: BTreeMap<u64, (Instant, String)>,
    handles: u64,
}

impl SqsQueue {
    pub async fn start() -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}/1/events", listener.local_addr()?);
        let messages = Arc::default();
        let router = Router::new().route("/", post(answer)).with_state(Arc::clone(&messages));
        let server = tokio::spawn(axum::serve(listener, router).into_future());
        Ok(Self { url, messages, _server: Arc::new(AbortOnDropHandle::new(server)) })
    }

    /// Gives a process a source that reads this queue. Call it before anything that sets real credentials.
    pub fn configure(&self, launch: Launch) -> Launch {
        let source =
            format!("[[sources]]\nname = 'sqs'\nsqs = {{ url = '{}', region = 'us-east-1' }}", self.url);
        launch.toml(&source).env("AWS_ACCESS_KEY_ID", "unchecked").env("AWS_SECRET_ACCESS_KEY", "unchecked")
    }

    pub fn send(&self, body: String) {
        self.messages.lock().visible.push_back(body);
    }
}

async fn answer(State(messages): State<Arc<Mutex<Messages>>>, body: Bytes) -> String {
    let call: Value = serde_json::from_slice(&body).unwrap_or_default();
    if let Some(entries) = call["Entries"].as_array() {
        for handle in entries.iter().filter_map(|entry| entry["ReceiptHandle"].as_str()?.parse().ok()) {
            messages.lock().in_flight.remove(&handle);
        }
        return "{}".to_owned();
    }
    let hidden_for = Duration::from_secs(call["VisibilityTimeout"].as_u64().unwrap_or_default());
    let received: Vec<_> = std::iter::from_fn(|| messages.lock().receive(hidden_for)).take(10).collect();
    if received.is_empty() {
        sleep(PAUSE_WHEN_EMPTY).await;
    }
    json!({"Messages": received}).to_string()
}

impl Messages {
    fn receive(&mut self, hidden_for: Duration) -> Option<Value> {
        let lapsed = self.in_flight.first_entry().filter(|oldest| oldest.get().0 < Instant::now());
        let body = lapsed.map(|entry| entry.remove().1).or_else(|| self.visible.pop_front())?;
        self.handles += 1;
        let handle = self.handles.to_string();
        let message = json!({"MessageId": handle, "ReceiptHandle": handle, "Body": body});
        self.in_flight.insert(self.handles, (Instant::now() + hidden_for, body));
        Some(message)
    }
}
