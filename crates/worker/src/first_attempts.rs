//! The one short cut of the delivery path: a first attempt may be sent without a claim, which spares Postgres a write.
//!
//! A claim does two things. It keeps other workers away, and it learns whether the delivery was canceled or its
//! tenant changed. If the broker has not delivered a first attempt's message before, no other worker has the job, so
//! none needs keeping away. And the delivery is known to stand if its event was accepted, or its row was read and found
//! unchanged, under a second ago. A job that misses either condition claims its row, which is always safe.
//! [`crate::timing`] has the times.

use std::time::{Duration, Instant};

use pombo_core::Time;
use pombo_store::{Error, Store};
use tokio::time::timeout;

use crate::job::{Job, Origin};
use crate::timing::{CHECK_HOLDS_FOR, MAX_CHECKED_AGE, MAX_UNCHECKED_AGE};

/// The whole work queue waits for the read.
const READ_TIMEOUT: Duration = Duration::from_millis(250);

/// What a first attempt needs before its request may start.
#[derive(Debug, PartialEq, Eq)]
enum Need {
    /// Nothing, if the request starts within this long.
    Nothing(Duration),
    Read,
    Claim,
}

impl Need {
    fn of(accepted: Time, now: Time) -> Self {
        let age = now.since(accepted);
        if accepted > now {
            // The clocks evidently differ, so only Postgres knows the job's age.
            Self::Read
        } else if age < MAX_UNCHECKED_AGE {
            Self::Nothing(CHECK_HOLDS_FOR - age)
        } else if age < MAX_CHECKED_AGE {
            Self::Read
        } else {
            Self::Claim
        }
    }
}

/// Marks the jobs that may skip their claims. They must all be first attempts that no worker has had before.
pub async fn allow_skipping_claims(store: &Store, jobs: &mut [Job]) {
    let began = Instant::now();
    let now = Time::now();
    let mut to_read = Vec::new();
    for job in jobs {
        match Need::of(job.row.delivery.stamp.time(), now) {
            Need::Nothing(time_left) => allow(job, began + time_left),
            Need::Read => to_read.push(job),
            Need::Claim => {}
        }
    }
    if to_read.is_empty() {
        return;
    }

    let versions = match timeout(READ_TIMEOUT, read_rows(store, &to_read)).await {
        Ok(Ok(versions)) => versions,
        Ok(Err(error)) => {
            tracing::warn!(%error, "could not check on jobs; they will claim their rows");
            return;
        }
        Err(_) => return,
    };
    for (job, version) in to_read.into_iter().zip(versions) {
        if let Some(version) = version {
            job.tenant_version = version;
            allow(job, began + CHECK_HOLDS_FOR);
        }
    }
}

async fn read_rows(store: &Store, jobs: &[&mut Job]) -> Result<Vec<Option<i64>>, Error> {
    let deliveries: Vec<_> = jobs.iter().map(|job| (&job.tenant, job.row.delivery)).collect();
    store.db().await?.check_unclaimed(&deliveries, MAX_CHECKED_AGE).await
}

fn allow(job: &mut Job, until: Instant) {
    if let Origin::Queued(queued) = &mut job.origin {
        queued.skip_claim_until = Some(until);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_job_needs_nothing_an_older_one_a_read_and_an_old_one_a_claim() {
        let accepted = Time::EPOCH + Duration::from_hours(1);
        let need_after = |millis| Need::of(accepted, accepted + Duration::from_millis(millis));

        assert_eq!(need_after(0), Need::Nothing(Duration::from_secs(1)));
        assert_eq!(need_after(499), Need::Nothing(Duration::from_millis(501)));
        assert_eq!([500, 3999, 4000].map(need_after), [Need::Read, Need::Read, Need::Claim]);
        assert_eq!(Need::of(accepted, accepted - Duration::from_millis(1)), Need::Read);
    }
}
