//! The endpoints of a run, and their receivers, which note each arrival.

use std::collections::HashSet;
use std::future::ready;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use futures_util::StreamExt;
use parking_lot::Mutex;
use pombo_testkit::{Receiver, Reply, Request, Sqs};
use serde_json::{Value, json};
use strum::VariantArray;
use tokio::task::JoinSet;

use super::bodies::{self, Found};
use super::fleet::{Fleet, RECEIVER_NAME, UNHURRIED};
use super::record::{Arrival, Endpoint, MAX_IN_FLIGHT, NARROW_DELAY, RATE_LIMIT, Record};
use crate::{exchange, pull};

/// How far a signature's time may be off: more than a worker is frozen for, and less than a wrong clock is off by.
const TOLERANCE: Duration = Duration::from_mins(4);
const TIMESTAMP: &str = "webhook-timestamp";
const QUEUE: &str = "customer";

pub struct Receivers {
    /// The paused endpoint's path in the API.
    pub paused_endpoint: String,
    _servers: Vec<Receiver>,
    _fetchers: JoinSet<()>,
}

/// Notes what one endpoint gets.
struct Witness {
    endpoint: Endpoint,
    record: Arc<Mutex<Record>>,
    start: Instant,
    refused: HashSet<u64>,
}

impl Receivers {
    pub async fn start(fleet: &Fleet, record: Arc<Mutex<Record>>, start: Instant) -> Result<Self> {
        let mut all =
            Self { paused_endpoint: String::new(), _servers: Vec::new(), _fetchers: JoinSet::new() };
        let pinned_type = format!("/v1/event-types/{}", Endpoint::Pinned);
        fleet.api().put(&pinned_type, json!({"versions": bodies::versions()})).await.expect(200);
        for &endpoint in Endpoint::VARIANTS {
            let mut witness = Witness { endpoint, record: record.clone(), start, refused: HashSet::new() };
            let receiver = Receiver::start().await;
            let mut fields = fields(endpoint, &receiver.url(), &fleet.elsewhere.amqp_url());
            fields["event_types"] = json!([endpoint.to_string()]);
            let created = fleet.api().create_endpoint(endpoint.tenant(), fields).await;
            if endpoint == Endpoint::Paused {
                let id = created["id"].as_str().unwrap_or_default();
                all.paused_endpoint = format!("/v1/tenants/{}/endpoints/{id}", endpoint.tenant());
            }
            match endpoint {
                Endpoint::Pulled => {
                    drop(all._fetchers.spawn(pull::receive(fleet.api(), created, move |event| {
                        witness.note(&event.body, event.headers.get(TIMESTAMP).map(String::as_str));
                    })))
                }
                Endpoint::Amqp => {
                    let messages = exchange::consume(&fleet.elsewhere.amqp_url(), QUEUE).await?;
                    all._fetchers.spawn(messages.for_each(move |message| {
                        let headers = message.properties.headers().as_ref();
                        let signed_at = headers
                            .and_then(|all| Some(all.inner().get(TIMESTAMP)?.as_long_string()?.to_string()));
                        witness.note(&String::from_utf8_lossy(&message.data), signed_at.as_deref());
                        ready(())
                    }));
                }
                _ => receiver.answer(move |request| witness.answer(request)),
            }
            all._servers.push(receiver);
        }
        Ok(all)
    }
}

fn fields(endpoint: Endpoint, url: &str, broker: &str) -> Value {
    match endpoint {
        Endpoint::Plain | Endpoint::Paused => json!({"url": url}),
        Endpoint::Flaky => json!({"url": url.replace("127.0.0.1", RECEIVER_NAME), "profile": UNHURRIED}),
        Endpoint::Ordered => json!({"url": url, "ordered": true}),
        Endpoint::Rated => json!({"url": url, "rate_limit": RATE_LIMIT}),
        Endpoint::Narrow => json!({"url": url, "max_in_flight": MAX_IN_FLIGHT}),
        Endpoint::Batched => {
            json!({"url": url, "method": "PUT", "batch": {"max_events": 5, "max_wait_ms": 200}})
        }
        Endpoint::Pulled => json!({"kind": "pull"}),
        Endpoint::Form => json!({"url": url, "method": "PATCH", "encoding": "form"}),
        // Slack's own pace would be far below the run's.
        Endpoint::Chat => json!({"url": url, "format": "slack", "rate_limit": 1000}),
        Endpoint::Pinned => json!({"url": url, "version": "1"}),
        Endpoint::Amqp => json!({"kind": "amqp", "url": broker, "exchange": "", "routing_key": QUEUE}),
        Endpoint::Sqs => json!({"kind": "sqs", "url": url, "aws": Sqs::key()}),
        Endpoint::S3 => json!({"kind": "s3", "url": url, "aws": Sqs::key()}),
    }
}

impl Witness {
    fn answer(&mut self, request: &Request) -> Reply {
        let (number, refused) = match self.endpoint {
            Endpoint::Sqs => {
                let call = request.json();
                let signed_at = call["MessageAttributes"][TIMESTAMP]["StringValue"].as_str();
                self.note(call["MessageBody"].as_str().unwrap_or_default(), signed_at)
            }
            Endpoint::S3 => self.note(&request.body, request.header(&format!("x-amz-meta-{TIMESTAMP}"))),
            _ => self.note(&request.body, request.header(TIMESTAMP)),
        };
        let reply = Reply::status(if refused { 500 } else { 200 }).after(delay(self.endpoint, number));
        match self.endpoint {
            Endpoint::Flaky => reply.header("Connection", "close"),
            Endpoint::Sqs => reply.body(r#"{"MessageId": "1"}"#),
            Endpoint::S3 => reply.header("ETag", "\"1\""),
            _ => reply,
        }
    }

    /// Returns the first event's number, and whether the events are to be refused. None is refused twice.
    fn note(&mut self, body: &str, signed_at: Option<&str>) -> (u64, bool) {
        let endpoint = self.endpoint;
        let events = bodies::events_in(body, endpoint);
        let numbers: Vec<_> = events.iter().map(|event| event.number).collect();
        let refused = matches!(endpoint, Endpoint::Flaky | Endpoint::Ordered | Endpoint::Batched)
            && numbers[0].is_multiple_of(7)
            && !numbers.iter().any(|number| self.refused.contains(number));
        if refused {
            self.refused.extend(&numbers);
        }

        let mut record = self.record.lock();
        for Found { number, is_intact } in events {
            record.arrivals.push(Arrival { number, endpoint, at: self.start.elapsed(), refused });
            if is_misdated(signed_at) {
                record.misdated.push(number);
            }
            if !is_intact {
                record.altered.push(number);
            }
        }
        (numbers[0], refused)
    }
}

fn is_misdated(signed_at: Option<&str>) -> bool {
    let signed_at = signed_at.and_then(|seconds| seconds.parse().ok());
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    signed_at.is_none_or(|seconds| Duration::from_secs(seconds).abs_diff(now) > TOLERANCE)
}

/// Answers take long enough that every fault finds requests in flight, some of them under a lease.
fn delay(endpoint: Endpoint, number: u64) -> Duration {
    match endpoint {
        Endpoint::Narrow => NARROW_DELAY,
        Endpoint::Flaky if number.is_multiple_of(11) => Duration::from_millis(1200),
        _ => Duration::from_millis(30),
    }
}
