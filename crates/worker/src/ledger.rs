//! What attempts ask of Postgres, in groups: claims, events and results.
//!
//! Each group waits out an outage, so that one costs a delivery neither its result nor an attempt.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pombo_broker::{Destination, Jobs};
use pombo_core::delivery::Step;
use pombo_core::event::Event;
use pombo_core::job::{Due, Hint};
use pombo_core::{Json, Stamp, TenantId};
use pombo_store::waiting::{Attempt, Claimed, Move, Ticket};
use pombo_store::{Error, Store};
use pombo_tasks::{Grouped, grouped, persist};
use tokio_util::task::TaskTracker;

use crate::job::Job;

const GROUP: usize = 2000;

type EventKey = (TenantId, Stamp);

/// The job is kept for its receipt, and for its retry.
struct Settlement(Job, Move);

pub struct Ledger {
    store: Store,
    claims: Grouped<(Ticket, Duration), Option<(Claimed, Instant)>>,
    events: Grouped<EventKey, Option<Arc<Event>>>,
    results: Grouped<Settlement, ()>,
    /// Apart from the results, so that a flood of them delays no endpoint that is waiting on a record.
    holds: Grouped<Settlement, ()>,
}

impl Ledger {
    pub fn start(store: &Store, jobs: Jobs, tasks: &TaskTracker) -> Self {
        let settle = move |store, group| settle(store, jobs.clone(), group);
        Self {
            store: store.clone(),
            claims: serve(store, tasks, claim),
            events: serve(store, tasks, async |store: Store, keys: Vec<EventKey>| {
                persist("load events", || load(&store, &keys)).await
            }),
            results: serve(store, tasks, settle.clone()),
            holds: serve(store, tasks, settle),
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
            None => self.events.call(key(job)).await.flatten(),
        }
    }

    pub async fn load_events(&self, jobs: &mut [Job]) -> Result<(), Error> {
        let events = load(&self.store, &jobs.iter().map(key).collect::<Vec<_>>()).await?;
        jobs.iter_mut().zip(events).for_each(|(job, event)| job.event = event);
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
        let writer = if attempts.is_empty() { &self.holds } else { &self.results };
        let ticket = job.ticket;
        writer.call(Settlement(job, Move { ticket, step, attempts, notice }))
    }
}

fn key(job: &Job) -> EventKey {
    (job.tenant.clone(), job.ticket.delivery.stamp)
}

fn serve<I: Send + 'static, O: Send + 'static, F: Future<Output = Vec<O>> + Send + 'static>(
    store: &Store,
    tasks: &TaskTracker,
    answer: impl Fn(Store, Vec<I>) -> F + Send + 'static,
) -> Grouped<I, O> {
    let ((calls, groups), store) = (grouped(), store.clone());
    tasks.spawn(groups.serve(GROUP, |_| 1, move |group| answer(store.clone(), group)));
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

/// Reads each event once, however many deliveries it has.
async fn load(store: &Store, keys: &[EventKey]) -> Result<Vec<Option<Arc<Event>>>, Error> {
    let mut distinct = keys.to_vec();
    distinct.sort_unstable();
    distinct.dedup();
    let stored =
        if distinct.is_empty() { Vec::new() } else { store.db().await?.load_events(&distinct).await? };
    let events: HashMap<EventKey, _> = stored
        .into_iter()
        .filter_map(|each| Some(((each.tenant, each.stamp), Arc::new(each.event?))))
        .collect();
    Ok(keys.iter().map(|key| events.get(key).cloned()).collect())
}

async fn settle(store: Store, jobs: Jobs, group: Vec<Settlement>) -> Vec<()> {
    let moves: Vec<&Move> = group.iter().map(|Settlement(_, each)| each).collect();
    let won = persist("record attempts", || async {
        match store.db().await?.settle(&moves).await {
            // An earlier try did commit, and its answer was lost. The sweeper finds its retries.
            Err(error) if error.is_duplicate() => Ok(Vec::new()),
            answer => answer,
        }
    })
    .await;
    // Only the move that won publishes, so a delivery never has two retries on their way.
    let retries = group.iter().zip(won).filter(|(_, won)| *won).filter_map(|(Settlement(job, each), _)| {
        let Ticket { delivery, generation, .. } = each.ticket.next();
        let delay = each.step.delay()?;
        let (tenant, endpoints) = (job.tenant.clone(), vec![delivery.endpoint]);
        let due =
            Due { tenant, version: job.version, stamp: delivery.stamp, endpoints, generation, event: None };
        Some((Destination::After(delay), Hint::Due(due)))
    });
    jobs.send(retries.collect());
    vec![(); group.len()]
}
