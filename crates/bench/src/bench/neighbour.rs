//! A tenant, or a stranger, whose requests cost far more than most.
//!
//! The neighbour works on a thread of its own, so that its large bodies do not delay the receiver that times the
//! bystander. Like a careful publisher, it tries again after a 429 or a 503. Any other refusal is counted, and is
//! final.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use anyhow::Result;
use bytes::Bytes;
use http::Method;
use indicatif::ProgressBar;
use pombo_testkit::{Api, Sqs, until_within};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Builder, Handle};
use tokio::time::{sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::catalogue::BATCH;
use super::installation::Installation;
use super::load::retry_after;
use super::payload::EVENT_TYPE;
use super::scenario::{Cost, Scenario};
use super::sink::Sink;
use super::tracker::Tracker;
use super::traffic::Traffic;

const PREFIX: &str = "neighbour";
const TENANT: &str = "neighbour0";
const ENDPOINTS: &str = "/v1/tenants/neighbour0/endpoints";
const PAUSE: Duration = Duration::from_secs(1);
const PAUSE_BETWEEN_EDITS: Duration = Duration::from_millis(100);
/// How long a publisher waits for a stalled Postgres before it sends again.
const STALLED_POST_TIMEOUT: Duration = Duration::from_secs(2);
const LONGEST_WAIT: Duration = Duration::from_mins(10);

/// A running neighbour, which stops when it is dropped.
pub struct Neighbour {
    /// The neighbour's deliveries, if the measure is to last until they have arrived.
    pub backlog: Option<Traffic>,
    pub answers: Arc<Answers>,
    sink: Option<Sink>,
    thread: Handle,
    _stop: DropGuard,
}

/// How the neighbour's requests were answered.
#[derive(Default)]
pub struct Answers {
    pub accepted: AtomicU64,
    /// Requests that met a 429, a 503 or a closed connection.
    pub put_off: AtomicU64,
    pub refused: AtomicU64,
}

impl Neighbour {
    /// `count` is the number that the [`Cost`] speaks of, and `duration` that of the bystander's load.
    pub async fn start(
        cost: Cost,
        count: u64,
        duration: Duration,
        pombo: &mut Installation,
        progress: &ProgressBar,
    ) -> Result<Self> {
        let mut neighbour = Self::idle()?;
        match cost {
            Cost::UnfinishedBodies => neighbour.leave_bodies_unfinished(pombo, count),
            Cost::LargeBatches => neighbour.post_large_batches(pombo, count, LONGEST_WAIT),
            Cost::StalledPostgres => {
                let lock = pombo.database().open_transaction("LOCK TABLE events").await?;
                neighbour.thread.spawn(async move {
                    sleep(duration / 2).await;
                    drop(lock);
                });
                neighbour.post_large_batches(pombo, count, STALLED_POST_TIMEOUT);
            }
            Cost::LargeTemplates => {
                let template = json!({"template": vec!["{{data}}"; 500]});
                neighbour.create_hanging_endpoints(pombo, count, |_| template.clone()).await?;
                neighbour.post_batch(pombo, batch(1, 8000), LONGEST_WAIT);
            }
            Cost::Filters => {
                let filter = |endpoint| {
                    let choices: Vec<_> =
                        (0..99).map(|n| json!({"$contains": format!("x{endpoint}-{n}")})).collect();
                    json!({"filter": {"data": {"$or": choices}}})
                };
                neighbour.create_hanging_endpoints(pombo, count, filter).await?;
                neighbour.post_batch(pombo, batch(1000, 1000), LONGEST_WAIT);
            }
            Cost::ChangingTenant => {
                let wide = Scenario { fan_out: count as usize, ..BATCH };
                let backlog = Traffic::prepare_on(&neighbour.thread, pombo, PREFIX, wide, progress).await?;
                backlog.fill(100).await?;
                neighbour.backlog = Some(backlog);
                neighbour.keep_editing(pombo, pombo.management().api(), 1, PAUSE_BETWEEN_EDITS).await;
            }
            Cost::ParallelEdits => {
                neighbour.create_hanging_endpoints(pombo, 1, |_| json!({})).await?;
                neighbour.keep_editing(pombo, pombo.intake.api(), count, Duration::ZERO).await;
            }
            Cost::HangingServices => {
                neighbour.create_hanging_services(pombo, count).await?;
                neighbour.post_batch(pombo, batch(20, 1000), LONGEST_WAIT);
            }
            Cost::Retries => neighbour.backlog = Some(make_retries_due(pombo, count, progress).await?),
        }
        Ok(neighbour)
    }

    fn idle() -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let thread = runtime.handle().clone();
        let stop = CancellationToken::new();
        let stopped = stop.clone().cancelled_owned();
        std::thread::spawn(move || runtime.block_on(stopped));
        Ok(Self { backlog: None, answers: Arc::default(), sink: None, thread, _stop: stop.drop_guard() })
    }

    fn client(&self, api: Api) -> Client {
        Client { api, answers: self.answers.clone() }
    }

    /// Each connection sends all of its body but the last byte, and starts again once it is answered or closed.
    fn leave_bodies_unfinished(&self, pombo: &Installation, connections: u64) {
        const LENGTH: usize = 1 << 20;
        let address = pombo.intake.url().replace("http://", "");
        let head =
            format!("POST /in/anything HTTP/1.1\r\nHost: {address}\r\nContent-Length: {LENGTH}\r\n\r\n");
        let request = Bytes::from(head + &" ".repeat(LENGTH - 1));
        for _ in 0..connections {
            let address = address.clone();
            let request = request.clone();
            let answers = self.answers.clone();
            self.thread.spawn(async move {
                while let Ok(mut stream) = TcpStream::connect(&address).await {
                    if stream.write_all(&request).await.is_ok() {
                        stream.read_u8().await.ok();
                    }
                    answers.put_off.fetch_add(1, Relaxed);
                    sleep(PAUSE).await;
                }
            });
        }
    }

    fn post_large_batches(&self, pombo: &Installation, batches: u64, post_timeout: Duration) {
        let body = batch(1000, 16_000);
        for _ in 0..batches {
            self.post_batch(pombo, body.clone(), post_timeout);
        }
    }

    fn post_batch(&self, pombo: &Installation, body: Bytes, post_timeout: Duration) {
        let client = self.client(pombo.intake.api());
        self.thread.spawn(async move {
            while timeout(post_timeout, client.call(Method::POST, "/v1/events/batch", body.clone()))
                .await
                .is_err()
            {}
        });
    }

    async fn create_hanging_endpoints(
        &mut self,
        pombo: &Installation,
        count: u64,
        settings: impl Fn(usize) -> Value,
    ) -> Result<()> {
        let hanging = Scenario { fan_out: count as usize, delay: Duration::from_hours(1), ..BATCH };
        let start = async move { Sink::start(hanging, Tracker::new(hanging.fan_out).into(), None) };
        let sink = self.thread.spawn(start).await??;
        let client = self.client(pombo.api.clone());
        for (number, url) in sink.urls(0).enumerate() {
            let mut endpoint = settings(number);
            endpoint["url"] = url.into();
            client.call(Method::POST, ENDPOINTS, endpoint.to_string().into()).await;
        }
        self.sink = Some(sink);
        Ok(())
    }

    /// Half are brokers and half are buckets, at a port that takes connections and says nothing.
    async fn create_hanging_services(&self, pombo: &Installation, count: u64) -> Result<()> {
        let listener = self.thread.spawn(TcpListener::bind("127.0.0.1:0")).await??;
        let address = listener.local_addr()?;
        self.thread.spawn(async move {
            while let Ok((mut stream, _)) = listener.accept().await {
                tokio::spawn(async move { tokio::io::copy(&mut stream, &mut tokio::io::sink()).await });
            }
        });
        let kinds = [
            json!({"kind": "amqp", "url": format!("amqp://user:password@{address}"), "exchange": "events"}),
            json!({"kind": "s3", "url": format!("http://{address}/bucket"), "aws": Sqs::key()}),
        ];
        for endpoint in kinds.into_iter().cycle().take(count as usize) {
            pombo.api.create_endpoint(TENANT, endpoint).await;
        }
        Ok(())
    }

    async fn keep_editing(&self, pombo: &Installation, through: Api, editors: u64, pause: Duration) {
        let listed = pombo.api.get(ENDPOINTS).await.expect(200);
        let path = format!("{ENDPOINTS}/{}", listed["data"][0]["id"].as_str().unwrap_or_default());
        for editor in 0..editors {
            let client = self.client(through.clone());
            let path = path.clone();
            self.thread.spawn(async move {
                for edit in 0u64.. {
                    let change = json!({"description": format!("edit {edit} by {editor}")});
                    client.call(Method::PATCH, &path, change.to_string().into()).await;
                    sleep(pause).await;
                }
            });
        }
    }
}

/// Fails every first attempt, and keeps the worker away until every retry is due.
async fn make_retries_due(pombo: &mut Installation, events: u64, progress: &ProgressBar) -> Result<Traffic> {
    let stubborn = Scenario { endpoint: r#"{"profile": "stubborn"}"#, ..BATCH };
    let backlog = Traffic::prepare(pombo, PREFIX, stubborn, progress).await?;
    backlog.sink.set_down(true);
    backlog.fill(events).await?;
    let failed = async || pombo.database().none_waits("failures = 0").await;
    until_within(LONGEST_WAIT, "every first attempt to fail", failed).await;
    pombo.stop_workers().await;
    let due = async || pombo.database().none_waits("due_at > now() - interval '1 s'").await;
    until_within(LONGEST_WAIT, "every retry to be due", due).await;
    backlog.sink.set_down(false);
    pombo.add_worker().await;
    Ok(backlog)
}

/// Events whose data is a text of `bytes` bytes.
fn batch(events: usize, bytes: usize) -> Bytes {
    let event = json!({"tenant": TENANT, "type": EVENT_TYPE, "data": "x".repeat(bytes)});
    json!({"events": vec![event; events]}).to_string().into()
}

struct Client {
    api: Api,
    answers: Arc<Answers>,
}

impl Client {
    async fn call(&self, method: Method, path: &str, body: Bytes) {
        loop {
            let wait = match self.api.request(method.clone(), path).body(body.clone()).send().await {
                // A server that refuses early may close the connection while the body is on its way.
                Err(_) => PAUSE,
                Ok(response) => match retry_after(response.status(), response.headers()) {
                    Some(wait) => wait,
                    None => {
                        let is_accepted = response.status().is_success();
                        let count = if is_accepted { &self.answers.accepted } else { &self.answers.refused };
                        count.fetch_add(1, Relaxed);
                        return;
                    }
                },
            };
            self.answers.put_off.fetch_add(1, Relaxed);
            sleep(wait).await;
        }
    }
}
