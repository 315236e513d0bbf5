//! Batches the submissions of HTTP requests, so that no tenant's are behind much of another's.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use pombo_access::{BodyBudget, Problem, Reservation};
use pombo_core::TenantId;
use pombo_tasks::{BatchLimits, Batcher, Shares, Supervisor, batcher};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::timeout;

use crate::acceptor::Acceptor;
use crate::submission::{Refusal, Submission, Verdict};

/// Weights are in bytes. A larger batch saves no more, and no longer fits the caches on its way to the disk.
const BATCHES: BatchLimits = BatchLimits { overlap: 2, ..BatchLimits::up_to(1 << 20) };
/// A submission of up to this weight never waits for a heavier one.
const LIGHT_WEIGHT: usize = 32 << 10;
/// How much weight one tenant may have waiting among the light submissions, and among the heavy.
const LIGHT_SHARE: u32 = 2 << 20;
const HEAVY_SHARE: u32 = 8 << 20;
/// A submission that has waited this long for its turn is refused. While Postgres hangs, submissions would otherwise
/// pile up, and be stored long after their callers had given up and sent them again.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
/// How long a costly submission waits for room in `costly_bodies`.
const LONGEST_MOVE: Duration = Duration::from_secs(2);
const COSTLY_ROOM_BYTES: usize = 24 << 20;

type Written = Result<Verdict, Problem>;

pub(crate) struct Writer {
    acceptor: Arc<Acceptor>,
    light: Queue,
    heavy: Queue,
    costly_bodies: BodyBudget,
}

struct Queue {
    /// A call gets its submission back, which it may have to send again.
    calls: Batcher<(Entry, Submission), (Written, Entry, Submission)>,
    shares: Shares<TenantId>,
}

/// What a submission holds while it is in a queue. Its memory counts until it leaves the queue, also if its caller has
/// hung up.
struct Entry {
    arrived: Instant,
    weight: usize,
    memory: Reservation,
    _share: Option<OwnedSemaphorePermit>,
}

impl Writer {
    pub fn start(acceptor: &Arc<Acceptor>, supervisor: &Supervisor) -> Self {
        let queue = |share| {
            let (calls, batches) = batcher(BATCHES);
            let acceptor = acceptor.clone();
            let weigh = |(entry, _): &(Entry, Submission)| entry.weight;
            supervisor
                .spawn("store events", batches.serve(weigh, move |batch| store(acceptor.clone(), batch)));
            Queue { calls, shares: Shares::new(share) }
        };
        Self {
            acceptor: acceptor.clone(),
            light: queue(LIGHT_SHARE),
            heavy: queue(HEAVY_SHARE),
            costly_bodies: BodyBudget::new(0, COSTLY_ROOM_BYTES),
        }
    }

    pub async fn write(&self, submission: Submission, memory: Reservation) -> Written {
        let (written, memory, submission) = self.wait_in_queue(submission, memory).await?;
        match written {
            Ok(Err(Refusal::OverBudget)) => Box::pin(self.write_costly(submission, memory)).await,
            written => written,
        }
    }

    /// Writes a submission whose tenant is over its budget, after matching it where only that tenant waits.
    async fn write_costly(&self, mut submission: Submission, memory: Reservation) -> Written {
        let matcher = &self.acceptor.matcher;
        let tenants = matcher.tenants_of(std::slice::from_ref(&submission)).await?;
        let tenant = tenants.costliest(&submission);
        let too_costly = || {
            let detail = "the tenant's earlier events are still being matched against its filters";
            Problem::new(StatusCode::TOO_MANY_REQUESTS, detail).retry_after(Duration::from_secs(2))
        };
        // The memory that the body was read into is shared by all tenants, so the submission waits in other memory.
        let moved = timeout(LONGEST_MOVE, self.costly_bodies.take_over(&memory, tenant.as_str())).await;
        drop(memory);
        let memory = moved.map_err(|_| too_costly())??;
        let turn = timeout(LONGEST_WAIT, matcher.turn(&tenant)).await.map_err(|_| too_costly())?;
        matcher.match_all(&tenants, &mut submission).await?;
        drop(turn);
        self.wait_in_queue(submission, memory).await?.0
    }

    async fn wait_in_queue(
        &self,
        submission: Submission,
        memory: Reservation,
    ) -> Result<(Written, Reservation, Submission), Problem> {
        let arrived = Instant::now();
        let weight = self.acceptor.weight(&submission);
        let queue = if weight <= LIGHT_WEIGHT { &self.light } else { &self.heavy };
        let _share = match submission.events.first() {
            Some(first) => Some(
                timeout(LONGEST_WAIT, queue.shares.take(&first.tenant, weight))
                    .await
                    .map_err(|_| too_slow())?,
            ),
            None => None,
        };
        let answer = queue.calls.call((Entry { arrived, weight, memory, _share }, submission)).await;
        let (written, entry, submission) = answer.map_err(|_| Problem::unavailable("intake"))?;
        Ok((written, entry.memory, submission))
    }
}

fn too_slow() -> Problem {
    Problem::unavailable("the database")
}

async fn store(
    acceptor: Arc<Acceptor>,
    batch: Vec<(Entry, Submission)>,
) -> Vec<(Written, Entry, Submission)> {
    let (entries, mut submissions): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
    let overdue = entries.iter().take_while(|entry| entry.arrived.elapsed() > LONGEST_WAIT).count();
    let mut all_written: Vec<Written> = (0..overdue).map(|_| Err(too_slow())).collect();
    match acceptor.accept(&mut submissions[overdue..], &mut HashSet::new()).await.map_err(Problem::from) {
        Ok(verdicts) => all_written.extend(verdicts.into_iter().map(Ok)),
        Err(problem) => all_written.resize_with(entries.len(), || Err(problem.clone())),
    }
    all_written
        .into_iter()
        .zip(entries)
        .zip(submissions)
        .map(|((written, entry), submission)| (written, entry, submission))
        .collect()
}
