//! Publishes jobs. What gathers while one batch waits for its confirms shares the next batch's messages.
//!
//! No caller waits, and nothing is published twice. A job that the broker did not take is found by the sweeper.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pombo_core::job::{Hint, Lane, Message};
use pombo_core::{TenantId, Time};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use crate::lanes::Lanes;
use crate::publish::{Outgoing, Publisher};
use crate::{Broker, Result};

const MESSAGE_JOBS: usize = 256;
/// A worker may hold a whole prefetch of each lane's messages, and the live lane's prefetch is the larger.
const LIVE_MESSAGE_BYTES: usize = 32 << 10;
const BULK_MESSAGE_BYTES: usize = 128 << 10;
/// A message costs as much as a dozen deliveries, so a batch with this many hints is followed by a pause in which
/// more gather. A quiet system never pauses.
const BUSY_BATCH: usize = 16;
const BUSY_PAUSE: Duration = Duration::from_millis(5);
/// What may wait for a broker that is slow or away.
const BUFFER_BYTES: usize = 32 << 20;

/// How often a broker that is away is tried again.
const PROBE_EVERY: Duration = Duration::from_millis(250);

/// The queue that a job is published to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Route {
    /// The lane's work queue.
    Now(Lane),
    /// The delay queue that leads to the lane's work queue after this long.
    After(Duration, Lane),
}

/// Jobs that wait to be published, with their room in the buffer.
type Pending = (Vec<(Route, Hint)>, OwnedSemaphorePermit);

/// Where ingest and workers hand in jobs to be published.
#[derive(Clone)]
pub struct Jobs {
    pending: mpsc::UnboundedSender<Pending>,
    shared: Arc<Shared>,
}

struct Shared {
    broker: Broker,
    room: Arc<Semaphore>,
    lanes: Mutex<Lanes>,
    /// The last try at publishing failed.
    has_failed: AtomicBool,
}

impl Jobs {
    /// The lane for this many of a tenant's jobs. `None` while the broker takes none: their deliveries are then to be
    /// held, and go out without it.
    pub fn lane_for(&self, tenant: &TenantId, jobs: usize) -> Option<Lane> {
        let has_room = self.shared.room.available_permits() > BUFFER_BYTES / 4;
        if !has_room || self.shared.is_away() {
            return None;
        }
        Some(self.shared.lanes.lock().choose(tenant, jobs, Instant::now()))
    }

    pub fn is_broker_away(&self) -> bool {
        self.shared.is_away()
    }

    pub fn send(&self, hints: Vec<(Route, Hint)>) {
        if hints.is_empty() {
            return;
        }
        let size: usize = hints.iter().map(|(_, hint)| hint.size()).sum();
        let Ok(room) = self.shared.room.clone().try_acquire_many_owned(size.min(BUFFER_BYTES) as u32) else {
            tracing::warn!("RabbitMQ is not keeping up; the sweeper will recover some jobs");
            return;
        };
        self.pending.send((hints, room)).ok();
    }
}

impl Shared {
    fn is_away(&self) -> bool {
        self.has_failed.load(Relaxed) || self.broker.0.publishing.is_down()
    }

    async fn publish(&self, mut queue: mpsc::UnboundedReceiver<Pending>) {
        let mut publisher = Publisher::new(&self.broker);
        let mut batch = Vec::new();
        self.probe(&mut publisher).await;
        loop {
            match tokio::time::timeout(PROBE_EVERY, queue.recv_many(&mut batch, usize::MAX)).await {
                Ok(0) => return,
                Ok(_) => self.publish_batch(&mut publisher, std::mem::take(&mut batch)).await,
                Err(_) if self.is_away() => self.probe(&mut publisher).await,
                Err(_) => {}
            }
        }
    }

    async fn probe(&self, publisher: &mut Publisher) {
        let opened = publisher.channel().await;
        self.has_failed.store(opened.is_err(), Relaxed);
        if let Ok(channel) = opened {
            publisher.keep(channel);
        }
    }

    async fn publish_batch(&self, publisher: &mut Publisher, batch: Vec<Pending>) {
        let (hints, _room): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
        let is_busy = hints.iter().map(Vec::len).sum::<usize>() >= BUSY_BATCH;
        let published = publisher.publish(&self.broker.pack(hints.into_iter().flatten())).await;
        self.has_failed.store(published.is_err(), Relaxed);
        if let Err(error) = published {
            // The express queue may be what failed. It is used again once it has been declared again.
            self.broker.0.has_express.store(false, Relaxed);
            tracing::warn!(%error, "could not publish jobs; the sweeper will recover them");
        } else if is_busy {
            tokio::time::sleep(BUSY_PAUSE).await;
        }
    }
}

/// Publishes markers, on a channel that no job waits for.
pub struct Markers {
    broker: Broker,
    publisher: tokio::sync::Mutex<Publisher>,
}

impl Markers {
    /// Sends a marker through each work queue. `now` is by the database's clock.
    pub async fn send(&self, now: Time) -> Result<()> {
        let markers = Lane::ALL.map(|lane| self.broker.outgoing(Route::Now(lane), &Message::Marker(now)));
        self.publisher.lock().await.publish(&markers).await
    }
}

impl Broker {
    /// The future does the publishing, and ends once every [`Jobs`] is dropped and the last batch is done.
    pub fn jobs(&self) -> (Jobs, impl Future<Output = ()> + use<>) {
        let (pending, queue) = mpsc::unbounded_channel();
        let shared = Arc::new(Shared {
            broker: self.clone(),
            room: Arc::new(Semaphore::new(BUFFER_BYTES)),
            lanes: Mutex::default(),
            has_failed: false.into(),
        });
        (Jobs { pending, shared: shared.clone() }, async move { shared.publish(queue).await })
    }

    pub fn markers(&self) -> Markers {
        Markers { broker: self.clone(), publisher: Publisher::new(self).into() }
    }

    fn pack(&self, hints: impl Iterator<Item = (Route, Hint)>) -> Vec<Outgoing> {
        #[derive(Default)]
        struct Unfilled {
            hints: Vec<Hint>,
            jobs: usize,
            bytes: usize,
        }
        let mut unfilled = BTreeMap::<Route, Unfilled>::new();
        let mut full = Vec::new();
        for (route, hint) in hints {
            let message = unfilled.entry(route).or_default();
            message.jobs += hint.jobs();
            message.bytes += hint.size();
            message.hints.push(hint);
            let most_bytes =
                if route == Route::Now(Lane::Live) { LIVE_MESSAGE_BYTES } else { BULK_MESSAGE_BYTES };
            if message.jobs >= MESSAGE_JOBS || message.bytes >= most_bytes {
                full.extend(unfilled.remove_entry(&route));
            }
        }
        full.into_iter()
            .chain(unfilled)
            .map(|(to, message)| self.outgoing(to, &Message::Hints(message.hints)))
            .collect()
    }

    fn outgoing(&self, route: Route, message: &Message) -> Outgoing {
        // A marker follows the jobs that have left the express queue, so it goes to the lane's own.
        let may_take_express = matches!(message, Message::Hints(_)) && self.0.has_express.load(Relaxed);
        let queue = match route {
            Route::Now(Lane::Live) if may_take_express => self.0.topology.express(),
            Route::Now(lane) => self.0.topology.work(lane),
            Route::After(delay, lane) => self.0.topology.retry(delay, lane),
        };
        let is_declared_on_demand = matches!(route, Route::After(_, Lane::Bulk));
        Outgoing { queue, body: message.encode(&self.0.keyring), is_declared_on_demand }
    }
}
