//! Numbered events from several publishers to six kinds of endpoint, with a record of both ends.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use pombo_testkit::{Api, Receiver, Reply, Request, until};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::json;
use strum::VariantArray;
use tokio::sync::MutexGuard;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::fleet::{Fleet, RECEIVER_NAME, Role, UNHURRIED};
use super::publisher::{LastPublished, Publisher};
use super::record::{
    Arrival, Endpoint, MAX_IN_FLIGHT, NARROW_DELAY, PUBLISHERS, RATE_LIMIT, Record, Sent, TENANTS, data,
};

/// The paused endpoint's events are numbered from here, beyond any publisher's.
const FIRST_HELD: u64 = 1_000_000_000;
const KEYS_PER_PUBLISHER: u8 = 4;
const PAUSE_BETWEEN_EVENTS: Duration = Duration::from_millis(25);
/// A first rush to each limited endpoint, so that the limits bind with or without a fault.
const RUSH: u64 = 25;
/// How far a signature's time may be off: more than a worker is frozen for, and less than a wrong clock is off by.
const TOLERANCE: Duration = Duration::from_mins(4);
const FINISH_WITHIN: Duration = Duration::from_secs(60);

pub struct Traffic {
    pub record: Arc<Mutex<Record>>,
    start: Instant,
    last_published: LastPublished,
    stop: CancellationToken,
    publishers: JoinSet<()>,
    /// The paused endpoint's path in the API.
    paused_endpoint: String,
    _receivers: Vec<Receiver>,
}

impl Traffic {
    pub async fn start(fleet: &Fleet, rng: &mut StdRng) -> Self {
        let record = Arc::default();
        let start = Instant::now();
        let mut receivers = Vec::new();
        let mut paused_endpoint = String::new();
        for &endpoint in Endpoint::VARIANTS {
            let receiver = receive(endpoint, Arc::clone(&record), start).await;
            let id = subscribe(&fleet.api(), endpoint, &receiver).await;
            if endpoint == Endpoint::Paused {
                paused_endpoint = format!("/v1/tenants/{}/endpoints/{id}", endpoint.tenant());
            }
            receivers.push(receiver);
        }
        let last_published = LastPublished::default();
        let stop = CancellationToken::new();
        let mut publishers = JoinSet::new();
        for index in 0..PUBLISHERS {
            let publisher = if index + 1 < PUBLISHERS {
                Publisher::Http { replicas: fleet.clients(Role::Ingest) }
            } else {
                let (url, name) = fleet.exchange();
                Publisher::Exchange { url, name, connection: None, last: last_published.clone() }
            };
            let plan = plan(index, StdRng::from_rng(rng));
            publishers.spawn(publish(publisher, plan, Arc::clone(&record), start, stop.clone()));
        }
        Self { record, start, last_published, stop, publishers, paused_endpoint, _receivers: receivers }
    }

    pub fn now(&self) -> Duration {
        self.start.elapsed()
    }

    /// Waits until all that was published to the exchange is stored. Nothing more is published while the result is
    /// kept.
    pub async fn empty_the_intake(&self, api: &Api) -> MutexGuard<'_, Option<u64>> {
        let last = self.last_published.lock().await;
        if let Some(id) = &*last {
            let path = format!("/v1/tenants/{}/events/{id}", TENANTS[0]);
            until("the intake queue to be stored", async || api.get(&path).await.status == 200).await;
        }
        last
    }

    /// Pauses the endpoint that is there for this purpose, and sends it an event.
    pub async fn hold_an_event(&self, fleet: &Fleet) {
        self.set_paused(fleet, true).await;
        let number = FIRST_HELD + self.record.lock().sent.len() as u64;
        let event = Sent { number, endpoint: Endpoint::Paused, key: None, at: self.now() };
        let mut publisher = Publisher::Http { replicas: fleet.clients(Role::Ingest) };
        send(&mut publisher, event, &self.record, self.start).await;
    }

    pub async fn set_paused(&self, fleet: &Fleet, paused: bool) {
        let api = fleet.api();
        let change = async || api.patch(&self.paused_endpoint, json!({"paused": paused})).await.status == 200;
        until("the API to change an endpoint", change).await;
    }

    /// Lets each publisher finish the event that it is offering.
    pub async fn stop(&mut self) -> anyhow::Result<()> {
        self.stop.cancel();
        let finished = timeout(FINISH_WITHIN, std::mem::take(&mut self.publishers).join_all()).await;
        finished.map(drop).map_err(|_| anyhow::anyhow!("events were still refused after the last fault"))
    }
}

/// One publisher's events without end: number, endpoint and key. No two publishers share a number or a key.
fn plan(publisher: u64, mut rng: StdRng) -> impl Iterator<Item = (u64, Endpoint, Option<String>)> {
    use Endpoint::{Flaky, Narrow, Ordered, Plain, Rated};
    const MIX: [(Endpoint, u8); 5] = [(Plain, 50), (Flaky, 20), (Ordered, 18), (Rated, 5), (Narrow, 7)];
    (0..).map(move |count| {
        let endpoint = match count / RUSH {
            0 => Rated,
            1 => Narrow,
            _ => MIX.choose_weighted(&mut rng, |(_, share)| *share).expect("the shares are positive").0,
        };
        let key =
            (endpoint == Ordered).then(|| format!("{publisher}-{}", rng.random_range(0..KEYS_PER_PUBLISHER)));
        (count * PUBLISHERS + publisher, endpoint, key)
    })
}

async fn publish(
    mut publisher: Publisher,
    plan: impl Iterator<Item = (u64, Endpoint, Option<String>)>,
    record: Arc<Mutex<Record>>,
    start: Instant,
    stop: CancellationToken,
) {
    for (number, endpoint, key) in plan.take_while(|_| !stop.is_cancelled()) {
        send(&mut publisher, Sent { number, endpoint, key, at: start.elapsed() }, &record, start).await;
        sleep(PAUSE_BETWEEN_EVENTS).await;
    }
}

/// The event is offered until it is accepted, or else the whole run fails.
async fn send(publisher: &mut Publisher, event: Sent, record: &Mutex<Record>, start: Instant) {
    record.lock().sent.push(event.clone());
    publisher.send(&event, || record.lock().refusals.push(start.elapsed())).await;
}

async fn receive(endpoint: Endpoint, record: Arc<Mutex<Record>>, start: Instant) -> Receiver {
    let receiver = Receiver::start().await;
    let mut seen = HashSet::new();
    receiver.answer(move |request| {
        let number = request.json()["data"]["number"].as_u64().expect("an event's data has its number");
        let flaky = matches!(endpoint, Endpoint::Flaky | Endpoint::Ordered);
        let refused = flaky && number.is_multiple_of(7) && seen.insert(number);
        record.lock().arrivals.push(Arrival { number, endpoint, at: start.elapsed(), refused });
        if is_misdated(request) {
            record.lock().misdated.push(number);
        }
        if !request.body.contains(&data(number)) {
            record.lock().altered.push(number);
        }
        let reply = Reply::status(if refused { 500 } else { 200 }).after(delay(endpoint, number));
        if endpoint == Endpoint::Flaky { reply.header("Connection", "close") } else { reply }
    });
    receiver
}

/// Creates the endpoint, and returns its id.
async fn subscribe(api: &Api, endpoint: Endpoint, receiver: &Receiver) -> String {
    let mut settings = json!({"url": receiver.url(), "event_types": [endpoint.to_string()]});
    match endpoint {
        Endpoint::Plain | Endpoint::Paused => {}
        Endpoint::Flaky => {
            settings["url"] = json!(receiver.url().replace("127.0.0.1", RECEIVER_NAME));
            settings["profile"] = json!(UNHURRIED);
        }
        Endpoint::Ordered => settings["ordered"] = json!(true),
        Endpoint::Rated => settings["rate_limit"] = json!(RATE_LIMIT),
        Endpoint::Narrow => settings["max_in_flight"] = json!(MAX_IN_FLIGHT),
    }
    let created = api.create_endpoint(endpoint.tenant(), settings).await;
    created["id"].as_str().expect("an endpoint has an id").into()
}

fn is_misdated(request: &Request) -> bool {
    let signed_at = request.header("webhook-timestamp").and_then(|seconds| seconds.parse().ok());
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
