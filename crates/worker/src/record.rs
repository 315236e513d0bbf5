//! Writes a group of results, and publishes their retries.

use std::time::Duration;

use pombo_broker::{Destination, Jobs};
use pombo_core::delivery::Place;
use pombo_core::job::{Due, Hint, Lane};
use pombo_store::waiting::{Move, Ticket};
use pombo_store::{Error, Store, retry_outages};
use pombo_tasks::Parts;
use tokio_util::task::task_tracker::TaskTrackerToken;

use crate::job::Job;

/// How often a lone result is changed and tried again before it is given up.
const MAX_REPAIRS: usize = 100;

pub struct Settlement {
    /// Kept for its receipt, and for its retry.
    pub job: Job,
    pub change: Move,
    pub _counted: Option<TaskTrackerToken>,
}

pub async fn record(store: Store, jobs: Jobs, mut group: Vec<Settlement>) -> Vec<()> {
    let mut lanes = Vec::with_capacity(group.len());
    for Settlement { job, change, .. } in &mut group {
        // Retries come due as they were made, so a burst of them takes the bulk lane, as a burst of events does.
        let lane = change.step.delay().and_then(|_| jobs.lane_for(&job.tenant, 1));
        change.retry_place = lane.map_or(Place::Held, Lane::place);
        lanes.push(lane);
    }
    let won = write(&store, &mut group).await;
    // Only the move that won publishes, so a delivery never has two retries on their way.
    let winners = group.iter().zip(lanes).zip(won).filter(|(_, won)| *won);
    jobs.send(winners.filter_map(|((settlement, lane), _)| retry(settlement, lane?)).collect());
    vec![(); group.len()]
}

fn retry(Settlement { job, change, .. }: &Settlement, lane: Lane) -> Option<(Destination, Hint)> {
    let Ticket { delivery, generation, .. } = change.ticket.next();
    let due = Due {
        tenant: job.tenant.clone(),
        version: job.version,
        stamp: delivery.stamp,
        endpoints: vec![delivery.endpoint],
        generation,
        bytes: job.bytes,
        event: None,
    };
    Some((Destination::After(change.step.delay()?, lane), Hint::Due(due)))
}

/// Returns whether each move took effect.
async fn write(store: &Store, group: &mut [Settlement]) -> Vec<bool> {
    let mut won = Vec::with_capacity(group.len());
    let mut parts = Parts::new(group.len());
    while let Some(part) = parts.next() {
        match try_writing(store, &group[part.clone()]).await {
            Ok(moves) => won.extend(moves),
            Err(_) if parts.split(&part) => {}
            Err(error) => won.push(repair(store, &mut group[part.start], error).await),
        }
    }
    won
}

async fn try_writing(store: &Store, part: &[Settlement]) -> Result<Vec<bool>, Error> {
    let moves: Vec<&Move> = part.iter().map(|each| &each.change).collect();
    retry_outages("record attempts", || async { store.db().await?.settle(&moves).await }).await
}

/// Changes a result that Postgres refuses until it can be written, so that its request is not made again.
async fn repair(store: &Store, settlement: &mut Settlement, mut error: Error) -> bool {
    for _ in 0..MAX_REPAIRS {
        let change = &mut settlement.change;
        if !error.is_duplicate() {
            tracing::error!(%error, delivery = %change.ticket.delivery, "an attempt cannot be logged");
            if std::mem::take(&mut change.attempts).is_empty() && change.notice.take().is_none() {
                break;
            }
        } else if let Ok(true) = retry_outages("look for an attempt", || async {
            store.db().await?.is_settled(&change.ticket).await
        })
        .await
        {
            // An earlier try committed, and its answer was lost. The sweeper finds the retry, if there is one.
            break;
        } else {
            // Another request for this delivery began in the same microsecond, which is all that the log's key has.
            change.attempts.iter_mut().for_each(|attempt| attempt.at = attempt.at + Duration::from_micros(1));
        }
        match try_writing(store, std::slice::from_ref(settlement)).await {
            Ok(won) => return won[0],
            Err(next) => error = next,
        }
    }
    false
}
