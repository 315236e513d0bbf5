//! Claims the rows of queued jobs, in batches.

use std::time::Instant;

use pombo_store::waiting::{Claimed, QueuedClaim};
use pombo_store::{Error, Store};
use pombo_tasks::{BatchLimits, Batcher, Supervisor, batcher, retry_forever};

const BATCH: BatchLimits = BatchLimits::up_to(2000);

pub struct Lease {
    /// From just before Postgres began the lease, so that this worker never overrates the time that is left.
    pub began: Instant,
    pub claimed: Claimed,
}

pub struct Claimer(Batcher<QueuedClaim, Option<Lease>>);

impl Claimer {
    pub fn start(store: Store, supervisor: &Supervisor) -> Self {
        let (calls, batches) = batcher(BATCH);
        supervisor
            .spawn("claim deliveries", batches.serve(|_| 1, move |claims| claim_all(store.clone(), claims)));
        Self(calls)
    }

    /// Waits out any outage. `None` if someone else has moved the row.
    pub async fn claim(&self, claim: QueuedClaim) -> Option<Lease> {
        self.0.call(claim).await.ok().flatten()
    }
}

async fn claim_all(store: Store, claims: Vec<QueuedClaim>) -> Vec<Option<Lease>> {
    retry_forever("claim deliveries", || async {
        let mut db = store.db().await?;
        let began = Instant::now();
        let answers = db.claim_queued(&claims).await?;
        Ok::<_, Error>(
            answers.into_iter().map(|answer| answer.map(|claimed| Lease { began, claimed })).collect(),
        )
    })
    .await
}
