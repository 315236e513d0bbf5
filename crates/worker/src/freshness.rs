//! Which jobs may be sent without a lease, which spares Postgres a write for each.
//!
//! Those are first attempts that no worker can have had, and for whose row Postgres has just vouched: by accepting
//! the event, or by answering a read.

use std::time::{Duration, Instant};

use pombo_core::Time;
use pombo_store::{Error, Store};

use crate::chores::sweep::GRACE;
use crate::job::{Job, Origin};

/// How long Postgres's word holds, and so how long a pause, a cancel or an erasure can take to have effect.
const FRESH_FOR: Duration = Duration::from_secs(1);
/// An older job might no longer be fresh after its wait in line.
const ASK_AFTER: Duration = Duration::from_millis(500);
/// An older job's row might be swept before the job is recorded or leased, and then be sent twice.
const ASK_UNTIL: Duration = Duration::from_secs(GRACE.as_secs() / 2);

/// Takes jobs that no worker can have had. One that it leaves as it was claims its row, which is always safe.
pub async fn vouch_for<'a>(store: &Store, untouched: impl Iterator<Item = &'a mut Job>) {
    let (asked_at, now, mut aged) = (Instant::now(), Time::now(), Vec::new());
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
    for (version, job) in ask(store, &aged).await.unwrap_or_default().into_iter().zip(aged) {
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
