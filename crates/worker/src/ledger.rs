//! What attempts ask of Postgres, in groups: claims, events and results.
//!
//! Each group waits out an outage, so that one costs a delivery neither its result nor an attempt.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pombo_broker::{Destination, Jobs};
use pombo_core::delivery::Step;
use pombo_core::event::Event;
use pombo_core::job::{Due, Hint, MAX_INLINE_BYTES};
use pombo_core::{Json, Stamp, TenantId};
use pombo_store::waiting::{Attempt, Claimed, Move, Ticket};
use pombo_store::{Error, Store};
use pombo_tasks::{Grouped, Grouping, grouped, persist};
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use crate::job::{Job, Origin};

const PROMPT: Grouping = Grouping::up_to(2000);
/// For results. A crash repeats the requests whose results were not yet written.
const GATHERED: Grouping = Grouping { gather: Duration::from_millis(20), ..PROMPT };
/// An event counts once more in its group for each of these, so one read is at most 16 MiB.
const READ_UNIT: usize = 8 << 10;

type EventKey = (TenantId, Stamp);

struct Settlement {
    /// Kept for its receipt, and for its retry.
    job: Job,
    change: Move,
    _counted: Option<TaskTrackerToken>,
}

pub struct Ledger {
    store: Store,
    claims: Grouped<(Ticket, Duration), Option<(Claimed, Instant)>>,
    /// By key and size.
    events: Grouped<(EventKey, usize), Option<Arc<Event>>>,
    results: Grouped<Settlement, ()>,
    /// Apart, and prompt, since an endpoint's next request waits for each of these.
    paced_results: Grouped<Settlement, ()>,
    /// Apart, so that a flood of them delays no result.
    holds: Grouped<Settlement, ()>,
    unrecorded: TaskTracker,
}

impl Ledger {
    pub fn start(store: &Store, jobs: Jobs, tasks: &TaskTracker) -> Self {
        let settle = move |store, group| settle(store, jobs.clone(), group);
        Self {
            store: store.clone(),
            claims: serve(store, tasks, PROMPT, |_| 1, claim),
            events: serve(store, tasks, PROMPT, |(_, bytes)| 1 + bytes / READ_UNIT, read),
            results: serve(store, tasks, GATHERED, |_| 1, settle.clone()),
            paced_results: serve(store, tasks, PROMPT, |_| 1, settle.clone()),
            holds: serve(store, tasks, PROMPT, |_| 1, settle),
            unrecorded: TaskTracker::new(),
        }
    }

    /// Leases the row, unless its job is stale. The instant is from just before the lease began.
    pub async fn claim(&self, ticket: Ticket, lease: Duration) -> Option<(Claimed, Instant)> {
        self.claims.call((ticket, lease)).await.flatten()
    }

    /// `None` if the event was erased, or has expired.
    pub async fn event(&self, job: &Job) -> Option<Arc<Event>> {
        match &job.event {
            Some(event) => Some(event.clone()),
            None => self.events.call((key(job), job.bytes)).await.flatten(),
        }
    }

    /// Gives each job its size, and its event if that is small. A large one is read once it has its slots.
    pub async fn load_small_events(&self, jobs: &mut [Job]) -> Result<(), Error> {
        let events = load(&self.store, jobs.iter().map(key).collect(), MAX_INLINE_BYTES).await?;
        for job in jobs {
            (job.bytes, job.event) = events.get(&key(job)).cloned().unwrap_or_default();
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
        writer.call(Settlement { change: Move { ticket: job.ticket, step, attempts, notice }, job, _counted })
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
    tasks: &TaskTracker,
    grouping: Grouping,
    weigh: fn(&I) -> usize,
    answer: impl Fn(Store, Vec<I>) -> F + Send + 'static,
) -> Grouped<I, O> {
    let ((calls, groups), store) = (grouped(grouping), store.clone());
    tasks.spawn(groups.serve(weigh, move |group| answer(store.clone(), group)));
    calls
}

async fn claim(store: Store, claims: Vec<(Ticket, Duration)>) -> Vec<Option<(Claimed, Instant)>> {
    persist("claim deliveries", || async {
        let mut db = store.db().await?;
        let began = Instant::now();
        let claimed = db.claim(&claims).await?;
        Ok::<_, Error>(claimed.into_iter().map(|claimed| Some((claimed?, began))).collect())
    })
    .await
}

async fn read(store: Store, wanted: Vec<(EventKey, usize)>) -> Vec<Option<Arc<Event>>> {
    let keys: Vec<_> = wanted.into_iter().map(|(key, _)| key).collect();
    let events = persist("load events", || load(&store, keys.clone(), usize::MAX)).await;
    keys.iter().map(|key| events.get(key)?.1.clone()).collect()
}

/// Reads each event once, however many deliveries it has. Of one that is over `most_bytes`, reads only the size.
async fn load(
    store: &Store,
    mut keys: Vec<EventKey>,
    most_bytes: usize,
) -> Result<HashMap<EventKey, (usize, Option<Arc<Event>>)>, Error> {
    keys.sort_unstable();
    keys.dedup();
    let stored = if keys.is_empty() {
        Vec::new()
    } else {
        store.db().await?.load_events_up_to(&keys, most_bytes).await?
    };
    Ok(stored
        .into_iter()
        .map(|each| ((each.tenant, each.stamp), (each.bytes, each.event.map(Arc::new))))
        .collect())
}

async fn settle(store: Store, jobs: Jobs, group: Vec<Settlement>) -> Vec<()> {
    let moves: Vec<&Move> = group.iter().map(|each| &each.change).collect();
    let won = persist("record attempts", || async {
        match store.db().await?.settle(&moves).await {
            Err(error) if error.is_duplicate() => {
                tracing::warn!(%error, "an earlier try recorded these attempts; the sweeper will find their retries");
                Ok(Vec::new())
            }
            answer => answer,
        }
    })
    .await;
    // Only the move that won publishes, so a delivery never has two retries on their way.
    let retries =
        group.iter().zip(won).filter(|(_, won)| *won).filter_map(|(Settlement { job, change, .. }, _)| {
            let Ticket { delivery, generation, .. } = change.ticket.next();
            let delay = change.step.delay()?;
            let (tenant, endpoints) = (job.tenant.clone(), vec![delivery.endpoint]);
            let due = Due {
                tenant,
                version: job.version,
                stamp: delivery.stamp,
                endpoints,
                generation,
                bytes: job.bytes,
                event: None,
            };
            Some((Destination::After(delay), Hint::Due(due)))
        });
    jobs.send(retries.collect());
    vec![(); group.len()]
}
