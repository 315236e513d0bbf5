//! Reads, in batches, the events that did not come with their jobs.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::{Either, ready};
use pombo_core::event::Event;
use pombo_core::job::MAX_INLINE_BYTES;
use pombo_core::{Stamp, TenantId};
use pombo_store::events::NoPayload;
use pombo_store::{Error, Store, retry_rows};
use pombo_tasks::{BatchLimits, Batcher, Supervisor, batcher};

use crate::job::Job;

/// An event weighs one, and one more for each [`WEIGHT_BYTES`], so a batch is at most 2,000 events or 16 MiB.
const BATCH: BatchLimits = BatchLimits::up_to(2000);
const WEIGHT_BYTES: usize = 8 << 10;

type EventKey = (TenantId, Stamp);
type Loaded = Result<Arc<Event>, NoEvent>;

/// Why a job has no event to send.
#[derive(Clone, Copy, Debug)]
pub enum NoEvent {
    /// Postgres says that the event was erased, or has expired. Nothing less cancels a delivery.
    Gone,
    /// The event may well be there, but this worker could not read it.
    Unread,
}

pub struct EventLoader {
    store: Store,
    /// Takes an event's key and size.
    reads: Batcher<(EventKey, usize), Loaded>,
}

impl EventLoader {
    pub fn start(store: Store, supervisor: &Supervisor) -> Self {
        let (reads, batches) = batcher(BATCH);
        let weigh = |(_, bytes): &(EventKey, usize)| 1 + bytes / WEIGHT_BYTES;
        let reader = store.clone();
        supervisor
            .spawn("load events", batches.serve(weigh, move |wanted| load_batch(reader.clone(), wanted)));
        Self { store, reads }
    }

    /// The job's event. The read waits out any outage.
    pub fn load(&self, job: &Job) -> impl Future<Output = Loaded> + use<> {
        if let Some(event) = &job.event {
            return Either::Left(ready(Ok(event.clone())));
        }
        let reading = self.reads.call((key_of(job), job.event_bytes));
        Either::Right(async { reading.await.unwrap_or(Err(NoEvent::Unread)) })
    }

    /// Gives each job its event's size, and the event if that is small. A large event is read only once its job has
    /// the slots for it.
    pub async fn load_small(&self, jobs: &mut [Job]) -> Result<(), Error> {
        let events = match read(&self.store, jobs.iter().map(key_of).collect(), MAX_INLINE_BYTES).await {
            Ok(events) => events,
            // Each job then reads its own event, and only the job at fault fails.
            Err(error) if error.is_permanent() => HashMap::new(),
            Err(error) => return Err(error),
        };
        for job in jobs {
            match events.get(&key_of(job)) {
                Some((bytes, loaded)) => {
                    job.event_bytes = *bytes;
                    job.event = loaded.clone().ok();
                }
                None => job.event_bytes = MAX_INLINE_BYTES,
            }
        }
        Ok(())
    }
}

fn key_of(job: &Job) -> EventKey {
    (job.tenant.clone(), job.row.delivery.stamp)
}

async fn load_batch(store: Store, wanted: Vec<(EventKey, usize)>) -> Vec<Loaded> {
    let keys: Vec<_> = wanted.into_iter().map(|(key, _)| key).collect();
    let results = retry_rows("load events", keys.len(), |range| load_each(&store, &keys[range])).await;
    let mut events = Vec::with_capacity(keys.len());
    for ((tenant, _), result) in keys.iter().zip(results) {
        events.push(result.unwrap_or_else(|error| {
            tracing::error!(%error, %tenant, "could not read an event");
            Err(NoEvent::Unread)
        }));
    }
    events
}

async fn load_each(store: &Store, keys: &[EventKey]) -> Result<Vec<Loaded>, Error> {
    let events = read(store, keys.to_vec(), usize::MAX).await?;
    let event_of = |key| events.get(key).map_or(Err(NoEvent::Gone), |(_, loaded)| loaded.clone());
    Ok(keys.iter().map(event_of).collect())
}

/// Reads each event once, however many deliveries it has, and gives it with its size. An event that is over
/// `most_bytes` is left unread.
async fn read(
    store: &Store,
    mut keys: Vec<EventKey>,
    most_bytes: usize,
) -> Result<HashMap<EventKey, (usize, Loaded)>, Error> {
    if keys.is_empty() {
        return Ok(HashMap::new());
    }
    keys.sort_unstable();
    keys.dedup();
    let mut events = HashMap::with_capacity(keys.len());
    for stored in store.db().await?.load_events_up_to(&keys, most_bytes).await? {
        let loaded = match stored.event {
            Ok(event) => Ok(Arc::new(event)),
            Err(NoPayload::Erased) => Err(NoEvent::Gone),
            Err(NoPayload::TooLarge) => Err(NoEvent::Unread),
            Err(NoPayload::Unreadable) => {
                tracing::error!(
                    tenant = %stored.tenant,
                    event = stored.id,
                    "an event's payload is not one that this version can read"
                );
                Err(NoEvent::Unread)
            }
        };
        events.insert((stored.tenant, stored.stamp), (stored.bytes, loaded));
    }
    Ok(events)
}
