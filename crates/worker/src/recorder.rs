//! Writes jobs' moves and attempts in batches, and publishes their retries.
//!
//! A batch waits out an outage, so an outage costs no delivery its result. A row that Postgres will never take is
//! singled out, and costs no other row anything.

use std::slice;
use std::time::Duration;

use pombo_broker::{Jobs, Route};
use pombo_core::Json;
use pombo_core::delivery::{Attempt, Move, Place};
use pombo_core::job::{Due, Hint, Lane};
use pombo_store::waiting::RowMove;
use pombo_store::{Error, Store, retry_outages, retry_rows};
use pombo_tasks::{BatchLimits, Batcher, Stopped, Supervisor, batcher};
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use crate::job::{Job, Origin};
use crate::scheduler::Feedback;

const PROMPT: BatchLimits = BatchLimits::up_to(2000);
/// Results wait a moment to make larger batches. A crash repeats the requests whose results wait, so the wait is long
/// only while they are few.
const LINGERING: BatchLimits =
    BatchLimits { linger: Duration::from_millis(20), quiet_linger: Duration::from_millis(100), ..PROMPT };
/// How often a move that Postgres refuses is changed and tried again before it is given up.
const MAX_REPAIRS: usize = 100;

/// What became of a job.
#[derive(Clone)]
pub struct Conclusion {
    pub kind: Move,
    /// `None` unless a receiver was asked.
    pub feedback: Option<Feedback>,
    pub attempts: Vec<Attempt>,
    /// The data of a `pombo.delivery.exhausted` notice.
    pub notice: Option<Json>,
}

impl Conclusion {
    pub fn without_attempt(kind: Move) -> Self {
        Self { kind, feedback: None, attempts: Vec::new(), notice: None }
    }
}

/// Three writers, so that none of these kinds of move waits behind another.
pub struct Recorder {
    /// Nobody waits for most results, so they linger to make larger batches.
    results: Batcher<Entry, ()>,
    /// A paced endpoint's next request waits for each of its results.
    paced_results: Batcher<Entry, ()>,
    /// A receiver that hangs can cause a flood of holds.
    without_attempts: Batcher<Entry, ()>,
    unrecorded: TaskTracker,
}

struct Entry {
    /// Dropped once the move is written, which lets the job's message be acked.
    job: Job,
    conclusion: Conclusion,
    _unrecorded: Option<TaskTrackerToken>,
}

impl Recorder {
    pub fn start(store: &Store, jobs: &Jobs, supervisor: &Supervisor) -> Self {
        let writer = |limits| {
            let (calls, batches) = batcher(limits);
            let store = store.clone();
            let jobs = jobs.clone();
            let write = move |entries| record_batch(store.clone(), jobs.clone(), entries);
            supervisor.spawn("record deliveries", batches.serve(|_| 1, write));
            calls
        };
        Self {
            results: writer(LINGERING),
            paced_results: writer(PROMPT),
            without_attempts: writer(PROMPT),
            unrecorded: TaskTracker::new(),
        }
    }

    /// Queues the job's move to be written. The job keeps its message unacked until then.
    pub fn record(&self, job: Job, conclusion: Conclusion) {
        drop(self.enqueue(job, conclusion));
    }

    /// Like [`Self::record`], and gives a future that is ready once the move is written.
    pub fn enqueue(
        &self,
        mut job: Job,
        conclusion: Conclusion,
    ) -> impl Future<Output = Result<(), Stopped>> + use<> {
        job.event = None;
        let has_attempts = !conclusion.attempts.is_empty();
        let writer = if !has_attempts {
            &self.without_attempts
        } else if job.is_paced() {
            &self.paced_results
        } else {
            &self.results
        };
        // The prefetch limit already bounds the holds of queued jobs, and a flood of them should stop no other job.
        let is_counted = has_attempts || matches!(job.origin, Origin::Leased(_));
        writer.call(Entry { job, conclusion, _unrecorded: is_counted.then(|| self.unrecorded.token()) })
    }

    /// How many moves have yet to be written.
    pub fn unrecorded(&self) -> usize {
        self.unrecorded.len()
    }
}

async fn record_batch(store: Store, jobs: Jobs, mut entries: Vec<Entry>) -> Vec<()> {
    let mut moves = Vec::with_capacity(entries.len());
    let mut retries = Vec::with_capacity(entries.len());
    for Entry { job, conclusion, .. } in &mut entries {
        let retry = route_retry(&jobs, job, conclusion.kind);
        moves.push(RowMove {
            tenant: job.tenant.clone(),
            row: job.row,
            kind: conclusion.kind,
            retry_place: retry.map_or(Place::Held, |(_, lane)| lane.place()),
            attempts: std::mem::take(&mut conclusion.attempts),
            notice: conclusion.notice.take(),
        });
        retries.push(retry);
    }

    let results = retry_rows("record attempts", moves.len(), |range| write(&store, &moves[range])).await;

    let mut hints = Vec::new();
    for (index, result) in results.into_iter().enumerate() {
        let took_effect = match result {
            Ok(took_effect) => took_effect,
            Err(error) => repair(&store, &mut moves[index], error).await,
        };
        // Only the move that took effect publishes, so a delivery never has two retries on their way.
        if took_effect && let Some((delay, lane)) = retries[index] {
            hints.push((Route::After(delay, lane), retry_hint(&entries[index].job)));
        }
    }
    jobs.send(hints);
    vec![(); entries.len()]
}

/// The delay queue of a retry. `None` for any other move, and while the broker is away: the retry is then held.
fn route_retry(jobs: &Jobs, job: &Job, kind: Move) -> Option<(Duration, Lane)> {
    let delay = kind.retry_delay()?;
    // Retries come due as they were made, so a burst of them takes the bulk lane, as a burst of events does.
    let lane = jobs.lane_for(&job.tenant, 1)?;
    Some((delay, lane))
}

fn retry_hint(job: &Job) -> Hint {
    Hint::Due(Due {
        tenant: job.tenant.clone(),
        version: job.tenant_version,
        stamp: job.row.delivery.stamp,
        endpoints: vec![job.endpoint()],
        generation: job.row.after_move().generation,
        bytes: job.event_bytes,
        event: None,
    })
}

async fn write(store: &Store, moves: &[RowMove]) -> Result<Vec<bool>, Error> {
    store.db().await?.record_moves(moves).await
}

/// Changes a move that Postgres refuses until it can be written, so that its request is not made again. Returns
/// whether the move took effect.
async fn repair(store: &Store, refused: &mut RowMove, mut error: Error) -> bool {
    for _ in 0..MAX_REPAIRS {
        if error.is_duplicate() {
            let is_unmoved = || async { store.db().await?.is_unmoved(refused.row).await };
            if let Ok(false) = retry_outages("look for an attempt", is_unmoved).await {
                // An earlier try committed, and its answer was lost. The sweeper finds the retry, if there is one.
                return false;
            }
            // Another request for this delivery began in the same microsecond, which is all that the log's key has.
            for attempt in &mut refused.attempts {
                attempt.at = attempt.at + Duration::from_micros(1);
            }
        } else {
            tracing::error!(%error, delivery = %refused.row.delivery, "an attempt cannot be logged");
            if !refused.attempts.is_empty() {
                refused.attempts.clear();
            } else if refused.notice.is_some() {
                refused.notice = None;
            } else {
                return false;
            }
        }
        match retry_outages("record attempts", || write(store, slice::from_ref(refused))).await {
            Ok(took_effect) => return took_effect[0],
            Err(next) => error = next,
        }
    }
    false
}
