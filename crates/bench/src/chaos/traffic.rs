//! Numbered events from several publishers to every kind of endpoint, with a record of both ends.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use parking_lot::Mutex;
use pombo_testkit::{Api, until};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::json;
use tokio::sync::MutexGuard;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::fleet::{Fleet, PLATFORM_QUEUE, Role};
use super::publisher::{LastPublished, Publisher, Route};
use super::receivers::Receivers;
use super::record::{Endpoint, Intake, PUBLISHERS, Record, Sent, TENANTS};
use crate::outbox::Outbox;

/// The paused endpoint's events are numbered from here, beyond any publisher's.
const FIRST_HELD: u64 = 1_000_000_000;
const KEYS_PER_PUBLISHER: u8 = 4;
const PAUSE_BETWEEN_EVENTS: Duration = Duration::from_millis(40);
/// A first rush to each limited endpoint, so that the limits bind with or without a fault.
const RUSH: u64 = 16;
const FINISH_WITHIN: Duration = Duration::from_secs(60);

pub struct Traffic {
    pub record: Arc<Mutex<Record>>,
    start: Instant,
    last_published: Vec<LastPublished>,
    stop: CancellationToken,
    publishers: JoinSet<()>,
    /// The paused endpoint's path in the API.
    paused_endpoint: String,
    _receivers: Receivers,
}

impl Traffic {
    pub async fn start(fleet: &Fleet, rng: &mut StdRng) -> anyhow::Result<Self> {
        let record = Arc::default();
        let start = Instant::now();
        let receivers = Receivers::start(fleet, Arc::clone(&record), start).await?;

        let mut last_published = Vec::new();
        let mut to_broker = |route| {
            let last = LastPublished::default();
            last_published.push(last.clone());
            Publisher::Broker { url: fleet.publishers_broker_url(), route, connection: None, last }
        };
        let stop = CancellationToken::new();
        let mut publishers = JoinSet::new();
        for (index, intake) in (0..).zip(PUBLISHERS) {
            let publisher = match intake {
                Intake::Http => Publisher::Http { replicas: fleet.clients(Role::Ingest) },
                Intake::Sqs => Publisher::Sqs(fleet.sqs.clone()),
                Intake::Outbox => Publisher::Outbox(Outbox::connect(&fleet.elsewhere.database_url()).await?),
                Intake::Queue => to_broker(Route::Queue(PLATFORM_QUEUE)),
                Intake::Exchange => to_broker(Route::Exchange(fleet.exchange_name())),
            };
            // A standard queue of SQS keeps no order.
            let keeps_order = intake != Intake::Sqs;
            let plan =
                plan(index, StdRng::from_rng(rng)).filter(move |(.., key)| keeps_order || key.is_none());
            publishers.spawn(publish(publisher, plan, Arc::clone(&record), start, stop.clone()));
        }
        let paused_endpoint = receivers.paused_endpoint.clone();
        Ok(Self { record, start, last_published, stop, publishers, paused_endpoint, _receivers: receivers })
    }

    pub fn now(&self) -> Duration {
        self.start.elapsed()
    }

    /// Waits until all that was published to the broker is stored. Nothing more is published to it while the result is
    /// kept.
    pub async fn empty_the_intake(&self, api: &Api) -> Vec<MutexGuard<'_, Option<u64>>> {
        let all = join_all(self.last_published.iter().map(|last| last.lock())).await;
        for id in all.iter().filter_map(|last| **last) {
            let path = format!("/v1/tenants/{}/events/{id}", TENANTS[0]);
            until("the broker's messages to be stored", async || api.get(&path).await.status == 200).await;
        }
        all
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
    use Endpoint::{
        Amqp, Batched, Chat, Flaky, Form, Narrow, Ordered, Pinned, Plain, Pulled, Rated, S3, Sqs,
    };
    const MIX: [(Endpoint, u8); 13] = [
        (Plain, 24),
        (Flaky, 15),
        (Ordered, 15),
        (Rated, 5),
        (Narrow, 7),
        (Batched, 10),
        (Pulled, 6),
        (Form, 2),
        (Chat, 2),
        (Pinned, 2),
        (Amqp, 6),
        (Sqs, 3),
        (S3, 3),
    ];
    (0..).map(move |count| {
        let endpoint = match count / RUSH {
            0 => Rated,
            1 => Narrow,
            _ => MIX.choose_weighted(&mut rng, |(_, share)| *share).expect("the shares are positive").0,
        };
        let key =
            (endpoint == Ordered).then(|| format!("{publisher}-{}", rng.random_range(0..KEYS_PER_PUBLISHER)));
        (count * PUBLISHERS.len() as u64 + publisher, endpoint, key)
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
