//! What attempts ask of Postgres, in groups: claims, events and results.
//!
//! Each group waits out an outage, so that one costs a delivery neither its result nor an attempt. A row that
//! Postgres will never take is singled out, and costs no other row anything.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pombo_broker::Jobs;
use pombo_core::delivery::{Place, Step};
use pombo_core::event::Event;
use pombo_core::job::MAX_INLINE_BYTES;
use pombo_core::{Json, Stamp, TenantId};
use pombo_store::accept::StoredEvent;
use pombo_store::waiting::{Attempt, Claimed, Move, Ticket};
use pombo_store::{Error, Store, retry_outages};
use pombo_tasks::{Grouped, Grouping, Parts, Supervisor, grouped, retry_forever};
use tokio_util::task::TaskTracker;

use crate::job::{Job, Origin};
use crate::record::{Settlement, record};

const PROMPT: Grouping = Grouping::up_to(2000);
/// For results. A crash repeats the requests whose results were not yet written.
const GATHERED: Grouping = Grouping { gather: Duration::from_millis(20), ..PROMPT };
/// An event counts once more in its group for each of these, so one read is at most 16 MiB.
const READ_UNIT: usize = 8 << 10;

type EventKey = (TenantId, Stamp);

/// Why a job has no event to send.
#[derive(Clone, Copy, Debug)]
pub enum NoEvent {
    /// It was erased, or has expired.
    Gone,
    /// It may well be there, but this worker could not read it.
    Unread,
}

pub struct Ledger {
    store: Store,
    claims: Grouped<(Ticket, Duration), Option<(Claimed, Instant)>>,
    /// By key and size.
    events: Grouped<(EventKey, usize), Result<Arc<Event>, NoEvent>>,
    results: Grouped<Settlement, ()>,
    /// Apart, and prompt, since an endpoint's next request waits for each of these.
    paced_results: Grouped<Settlement, ()>,
    /// Apart, so that a flood of them delays no result.
    holds: Grouped<Settlement, ()>,
    unrecorded: TaskTracker,
}

impl Ledger {
    pub fn start(store: &Store, jobs: Jobs, supervisor: &Supervisor) -> Self {
        let settle = move |store, group| record(store, jobs.clone(), group);
        Self {
            store: store.clone(),
            claims: serve(store, supervisor, PROMPT, |_| 1, claim),
            events: serve(store, supervisor, PROMPT, |(_, bytes)| 1 + bytes / READ_UNIT, read),
            results: serve(store, supervisor, GATHERED, |_| 1, settle.clone()),
            paced_results: serve(store, supervisor, PROMPT, |_| 1, settle.clone()),
            holds: serve(store, supervisor, PROMPT, |_| 1, settle),
            unrecorded: TaskTracker::new(),
        }
    }

    /// Leases the row, unless its job is stale. The instant is from just before the lease began.
    pub async fn claim(&self, ticket: Ticket, lease: Duration) -> Option<(Claimed, Instant)> {
        self.claims.call((ticket, lease)).await.ok().flatten()
    }

    pub async fn event(&self, job: &Job) -> Result<Arc<Event>, NoEvent> {
        match &job.event {
            Some(event) => Ok(event.clone()),
            None => self.events.call((key(job), job.bytes)).await.unwrap_or(Err(NoEvent::Unread)),
        }
    }

    /// Gives each job its size, and its event if that is small. A large one is read once it has its slots.
    pub async fn load_small_events(&self, jobs: &mut [Job]) -> Result<(), Error> {
        let events = match load(&self.store, jobs.iter().map(key).collect(), MAX_INLINE_BYTES).await {
            // Each job then reads its own event, and only the one at fault fails.
            Err(error) if error.is_permanent() => HashMap::new(),
            loaded => loaded?,
        };
        for job in jobs {
            let loaded = events.get(&key(job));
            job.bytes = loaded.map_or(MAX_INLINE_BYTES, |loaded| loaded.bytes);
            job.event = loaded.and_then(|loaded| loaded.event.clone().ok());
        }
        Ok(())
    }

    /// Is written whether or not the future is awaited.
    pub fn settle(
        &self,
        mut job: Job,
        step: Step,
        attempts: Vec<Attempt>,
        notice: Option<Json>,
    ) -> impl Future + use<> {
        job.event = None;
        let writer = match (attempts.is_empty(), job.is_paced()) {
            (true, _) => &self.holds,
            (false, true) => &self.paced_results,
            (false, false) => &self.results,
        };
        // The queue's prefetch bounds the holds of its jobs, and a flood of them should keep no other job from starting.
        let is_counted = !attempts.is_empty() || matches!(job.origin, Origin::Held { .. });
        let _counted = is_counted.then(|| self.unrecorded.token());
        let change = Move { ticket: job.ticket, step, retry_place: Place::Held, attempts, notice };
        writer.call(Settlement { change, job, _counted })
    }

    /// How many results have yet to be written.
    pub fn unrecorded(&self) -> usize {
        self.unrecorded.len()
    }
}

fn key(job: &Job) -> EventKey {
    (job.tenant.clone(), job.ticket.delivery.stamp)
}

fn serve<I: Send + 'static, O: Send + 'static, F: Future<Output = Vec<O>> + Send + 'static>(
    store: &Store,
    supervisor: &Supervisor,
    grouping: Grouping,
    weigh: fn(&I) -> usize,
    answer: impl Fn(Store, Vec<I>) -> F + Send + 'static,
) -> Grouped<I, O> {
    let (calls, groups) = grouped(grouping);
    let store = store.clone();
    supervisor
        .spawn("read and record deliveries", groups.serve(weigh, move |group| answer(store.clone(), group)));
    calls
}

async fn claim(store: Store, claims: Vec<(Ticket, Duration)>) -> Vec<Option<(Claimed, Instant)>> {
    retry_forever("claim deliveries", || async {
        let mut db = store.db().await?;
        let began = Instant::now();
        let claimed = db.claim(&claims).await?;
        Ok::<_, Error>(claimed.into_iter().map(|claimed| Some((claimed?, began))).collect())
    })
    .await
}

async fn read(store: Store, wanted: Vec<(EventKey, usize)>) -> Vec<Result<Arc<Event>, NoEvent>> {
    let keys: Vec<_> = wanted.into_iter().map(|(key, _)| key).collect();
    let mut events = Vec::with_capacity(keys.len());
    let mut parts = Parts::new(keys.len());
    while let Some(part) = parts.next() {
        let keys = &keys[part.clone()];
        match retry_outages("load events", || load(&store, keys.to_vec(), usize::MAX)).await {
            Ok(loaded) => {
                events.extend(
                    keys.iter()
                        .map(|key| loaded.get(key).map_or(Err(NoEvent::Gone), |found| found.event.clone())),
                );
            }
            Err(_) if parts.split(&part) => {}
            Err(error) => {
                tracing::error!(%error, tenant = %keys[0].0, "could not read an event");
                events.push(Err(NoEvent::Unread));
            }
        }
    }
    events
}

struct Loaded {
    bytes: usize,
    event: Result<Arc<Event>, NoEvent>,
}

/// Reads each event once, however many deliveries it has. Of one that is over `most_bytes`, reads only the size.
async fn load(
    store: &Store,
    mut keys: Vec<EventKey>,
    most_bytes: usize,
) -> Result<HashMap<EventKey, Loaded>, Error> {
    if keys.is_empty() {
        return Ok(HashMap::new());
    }
    keys.sort_unstable();
    keys.dedup();
    let stored = store.db().await?.load_events_up_to(&keys, most_bytes).await?;
    let entry = |StoredEvent { tenant, stamp, id, bytes, event, is_unreadable }| {
        if is_unreadable {
            tracing::error!(%tenant, event = id, "an event's payload is not one that this version can read");
        }
        let absence = if is_unreadable || bytes > most_bytes { NoEvent::Unread } else { NoEvent::Gone };
        ((tenant, stamp), Loaded { bytes, event: event.map(Arc::new).ok_or(absence) })
    };
    Ok(stored.into_iter().map(entry).collect())
}
