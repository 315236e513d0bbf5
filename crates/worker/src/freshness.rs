//! Which jobs may be sent without a lease, which spares Postgres a write for each.
//!
//! Those are first attempts that no worker can have had, and for whose row Postgres has just vouched: by accepting
//! the event, or by answering a read.

use std::time::{Duration, Instant};

use pombo_core::Time;
use pombo_store::{Error, Store};
use tokio::time::timeout;

use crate::chores::sweep::GRACE;
use crate::dispatcher::PATIENCE;
use crate::job::{Job, Origin};

/// How long Postgres's word holds, and so how long a pause, a cancel or an erasure can take to have effect.
const FRESH_FOR: Duration = Duration::from_secs(1);
/// When a fresh job's request takes longer, it is leased after all, so that its message can be acked.
pub const LEASE_AFTER: Duration = Duration::from_secs(1);
/// An older job might no longer be fresh after its wait in line.
const ASK_AFTER: Duration = Duration::from_millis(500);
const _: () = assert!(ASK_AFTER.as_millis() + PATIENCE.as_millis() < FRESH_FOR.as_millis());
/// An older job's row might be swept before the job is recorded or leased, and then be sent twice.
const ASK_UNTIL: Duration = Duration::from_secs(4);
const SLOWEST_WRITE: Duration = Duration::from_secs(4);
const _: () = assert!(
    ASK_UNTIL.as_secs() + FRESH_FOR.as_secs() + LEASE_AFTER.as_secs() + SLOWEST_WRITE.as_secs()
        <= GRACE.as_secs()
);
/// The whole queue waits for the answer.
const ANSWER_WITHIN: Duration = Duration::from_millis(250);

/// Takes jobs that no worker can have had. One that it leaves as it was claims its row, which is always safe.
pub async fn vouch_for(store: &Store, untouched: &mut [Job]) {
    let asked_at = Instant::now();
    let now = Time::now();
    let mut aged = Vec::new();
    for job in untouched {
        let accepted = job.ticket.delivery.stamp.time();
        match now.since(accepted) {
            // One from the future may be of any age, since the clocks evidently differ.
            age if age < ASK_AFTER && accepted <= now => keep_fresh(job, asked_at + FRESH_FOR - age),
            age if age < ASK_UNTIL => aged.push(job),
            _ => {}
        }
    }
    if aged.is_empty() {
        return;
    }
    let versions = match timeout(ANSWER_WITHIN, ask(store, &aged)).await {
        Ok(Ok(versions)) => versions,
        Ok(Err(error)) => {
            return tracing::warn!(%error, "could not check on jobs; they will claim their rows");
        }
        Err(_) => return,
    };
    for (version, job) in versions.into_iter().zip(aged) {
        if let Some(version) = version {
            job.version = version;
            keep_fresh(job, asked_at + FRESH_FOR);
        }
    }
}

async fn ask(store: &Store, jobs: &[&mut Job]) -> Result<Vec<Option<i64>>, Error> {
    let keys: Vec<_> = jobs.iter().map(|job| (&job.tenant, job.ticket.delivery)).collect();
    store.db().await?.vouch(&keys, ASK_UNTIL).await
}

fn keep_fresh(job: &mut Job, until: Instant) {
    if let Origin::Queue { fresh_until, .. } = &mut job.origin {
        *fresh_until = Some(until);
    }
}
