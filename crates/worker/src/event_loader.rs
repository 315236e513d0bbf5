//! Reads, in batches, the events that did not come with their jobs.
//!
//! A batch asks only Postgres. A job whose event is packed then reads the pack by itself, so that a slow bucket holds
//! up no other job.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{Either, ready};
use pombo_core::event::Event;
use pombo_core::job::MAX_INLINE_BYTES;
use pombo_core::{Stamp, TenantId};
use pombo_store::events::{StoredEvent, StoredPayload};
use pombo_store::packs::PackReader;
use pombo_store::{Error, Store, retry_rows};
use pombo_tasks::{BatchLimits, Batcher, Supervisor, batcher};
use tokio::time::timeout;

use crate::job::Job;
use crate::timing::START_WITHIN;

/// An event weighs one, and one more for each [`WEIGHT_BYTES`], so a batch is at most 2,000 events or 16 MiB.
const BATCH: BatchLimits = BatchLimits::up_to(2000);
const WEIGHT_BYTES: usize = 8 << 10;
/// After this, the job could not start anyway.
const PACK_WITHIN: Duration = START_WITHIN;

type EventKey = (TenantId, Stamp);
type Loaded = Result<Arc<Event>, NoEvent>;

/// Why a job has no event to send.
#[derive(Clone, Debug)]
pub enum NoEvent {
    /// Postgres says that the event was erased, or has expired. Nothing less cancels a delivery.
    Gone,
    /// The event may well be there, but this worker could not read it.
    Unread,
    /// The event's pack could not be read, for this reason.
    PackUnread(String),
}

/// What Postgres has of an event.
#[derive(Clone)]
enum Found {
    Loose(Loaded),
    Packed(Arc<StoredEvent>),
}

pub struct EventLoader {
    store: Store,
    packs: PackReader,
    /// Takes an event's key and size.
    reads: Batcher<(EventKey, usize), Found>,
}

impl EventLoader {
    pub fn start(store: Store, packs: PackReader, supervisor: &Supervisor) -> Self {
        let (reads, batches) = batcher(BATCH);
        let weigh = |(_, bytes): &(EventKey, usize)| 1 + bytes / WEIGHT_BYTES;
        let reader = store.clone();
        supervisor
            .spawn("load events", batches.serve(weigh, move |wanted| load_batch(reader.clone(), wanted)));
        Self { store, packs, reads }
    }

    /// The job's event. The read waits out any outage of Postgres.
    pub fn load<'a>(&'a self, job: &Job) -> impl Future<Output = Loaded> + use<'a> {
        if let Some(event) = &job.event {
            return Either::Left(ready(Ok(event.clone())));
        }
        let reading = self.reads.call((key_of(job), job.event_bytes));
        Either::Right(async {
            match reading.await {
                Ok(Found::Loose(loaded)) => loaded,
                // The box keeps every other job's task small.
                Ok(Found::Packed(stored)) => Box::pin(self.unpack(Arc::unwrap_or_clone(stored))).await,
                Err(_) => Err(NoEvent::Unread),
            }
        })
    }

    async fn unpack(&self, stored: StoredEvent) -> Loaded {
        match timeout(PACK_WITHIN, self.packs.event(stored)).await {
            Ok(Ok(event)) => event.map(Arc::new).ok_or(NoEvent::Gone),
            Ok(Err(error)) => Err(NoEvent::PackUnread(error.to_string())),
            Err(_) => Err(NoEvent::PackUnread("a pack was not read in time".to_owned())),
        }
    }

    /// Gives each job its event's size, and the event if that is small and loose. Any other is read only once its job
    /// has the slots for it.
    pub async fn load_small(&self, jobs: &mut [Job]) -> Result<(), Error> {
        let events = match read(&self.store, jobs.iter().map(key_of).collect(), MAX_INLINE_BYTES).await {
            Ok(events) => events,
            // Each job then reads its own event, and only the job at fault fails.
            Err(error) if error.is_permanent() => HashMap::new(),
            Err(error) => return Err(error),
        };
        for job in jobs {
            let stored = events.get(&key_of(job));
            job.event_bytes = stored.map_or(MAX_INLINE_BYTES, |(bytes, _)| *bytes);
            if let Some((_, Found::Loose(Ok(event)))) = stored {
                job.event = Some(event.clone());
            }
        }
        Ok(())
    }
}

fn key_of(job: &Job) -> EventKey {
    (job.tenant.clone(), job.row.delivery.stamp)
}

async fn load_batch(store: Store, wanted: Vec<(EventKey, usize)>) -> Vec<Found> {
    let keys: Vec<_> = wanted.into_iter().map(|(key, _)| key).collect();
    let results = retry_rows("load events", keys.len(), |range| load_each(&store, &keys[range])).await;
    let mut events = Vec::with_capacity(keys.len());
    for ((tenant, _), result) in keys.iter().zip(results) {
        events.push(result.unwrap_or_else(|error| {
            tracing::error!(%error, %tenant, "could not read an event");
            Found::Loose(Err(NoEvent::Unread))
        }));
    }
    events
}

async fn load_each(store: &Store, keys: &[EventKey]) -> Result<Vec<Found>, Error> {
    let events = read(store, keys.to_vec(), usize::MAX).await?;
    let event_of = |key| events.get(key).map_or(Found::Loose(Err(NoEvent::Gone)), |(_, found)| found.clone());
    Ok(keys.iter().map(event_of).collect())
}

/// Reads each event once, however many deliveries it has, and gives it with its size. An event that is over
/// `most_bytes` is left unread.
async fn read(
    store: &Store,
    mut keys: Vec<EventKey>,
    most_bytes: usize,
) -> Result<HashMap<EventKey, (usize, Found)>, Error> {
    if keys.is_empty() {
        return Ok(HashMap::new());
    }
    keys.sort_unstable();
    keys.dedup();
    let mut events = HashMap::with_capacity(keys.len());
    for stored in store.db().await?.load_events_up_to(&keys, most_bytes).await? {
        events.insert((stored.header.tenant.clone(), stored.header.stamp), (stored.bytes, Found::of(stored)));
    }
    Ok(events)
}

impl Found {
    fn of(stored: StoredEvent) -> Self {
        Self::Loose(match stored.payload {
            StoredPayload::Packed(_) => return Self::Packed(Arc::new(stored)),
            StoredPayload::Read(payload) => Ok(Arc::new(stored.header.with(payload))),
            StoredPayload::Erased => Err(NoEvent::Gone),
            StoredPayload::TooLarge => Err(NoEvent::Unread),
            StoredPayload::Unreadable => {
                tracing::error!(
                    tenant = %stored.header.tenant,
                    event = stored.header.id,
                    "an event's payload is not one that this version can read"
                );
                Err(NoEvent::Unread)
            }
        })
    }
}
