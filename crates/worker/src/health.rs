//! Applies the rules of `pombo_core::health` to this worker's attempts, and stores what follows.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use pombo_core::EndpointKey;
use pombo_core::delivery::{Attempt, Outcome};
use pombo_core::endpoint::{Endpoint, Record};
use pombo_core::health::{Change, Monitor, Tally};
use pombo_store::conditions::EndpointChange;
use pombo_store::{Error, Store, TenantCache, retry_rows};
use pombo_tasks::{BatchLimits, Batcher, Supervisor, batcher};
use tokio_util::sync::{CancellationToken, DropGuard};

const BATCH_ROWS: usize = 1000;
/// A report writes one row for each endpoint, so the pause between two reports grows with their number.
const PAUSE_PER_ENDPOINT: Duration = Duration::from_millis(1);
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

type Tallies = Arc<Mutex<HashMap<EndpointKey, Tally>>>;

pub struct Health {
    monitor: Mutex<Monitor>,
    tallies: Tallies,
    changes: Batcher<EndpointChange, ()>,
    /// Dropping this makes the next report come at once, and be the last.
    _reporting: DropGuard,
}

impl Health {
    pub fn start(store: Store, tenant_cache: TenantCache, supervisor: &Supervisor) -> Self {
        let (changes, batches) = batcher(BatchLimits::up_to(BATCH_ROWS));
        let tallies = Tallies::default();
        let done = CancellationToken::new();
        supervisor
            .spawn("report attempts", report(store.clone(), tallies.clone(), changes.clone(), done.clone()));
        let apply = move |changes| apply_changes(store.clone(), tenant_cache.clone(), changes);
        supervisor.spawn("change conditions", batches.serve(|_| 1, apply));
        Self { monitor: Mutex::default(), tallies, changes, _reporting: done.drop_guard() }
    }

    /// Adds attempts to the next report. `is_exhausted` says that they were their delivery's last.
    pub fn tally(&self, endpoint: &Endpoint, attempts: &[Attempt], is_exhausted: bool) {
        let mut tallies = self.tallies.lock();
        let tally = tallies.entry(endpoint.record.key).or_default();
        for attempt in attempts {
            tally.add(attempt.failure.is_none(), attempt.duration);
        }
        tally.has_exhausted |= is_exhausted;
        tally.disable_after = endpoint.profile().definition.disable_after;
    }

    /// Makes the changes that an outcome calls for, and returns once this worker's cache has them.
    pub async fn react(&self, endpoint: &Endpoint, outcome: Outcome, new_secret_last: bool) {
        let changes = self.monitor.lock().observe(endpoint, outcome, new_secret_last);
        for change in changes {
            self.change(endpoint, change).await;
        }
    }

    /// Returns once this worker's cache has the change.
    pub async fn change(&self, endpoint: &Endpoint, change: Change) {
        let Record { tenant, key, revision, .. } = &endpoint.record;
        let change = EndpointChange { tenant: tenant.clone(), endpoint: *key, revision: *revision, change };
        self.changes.call(change).await.ok();
    }
}

async fn apply_changes(store: Store, tenant_cache: TenantCache, mut changes: Vec<EndpointChange>) -> Vec<()> {
    let answers = vec![(); changes.len()];
    changes.sort_unstable();
    changes.dedup();
    for of_one_tenant in changes.chunk_by(|a, b| a.tenant == b.tenant) {
        let tenant = &of_one_tenant[0].tenant;
        let applying = async {
            store.change_conditions(tenant, of_one_tenant).await?;
            tenant_cache.current(tenant).await?;
            Ok::<_, Error>(())
        };
        // A failure is not retried, since the endpoint's next answer will call for the same change.
        if let Err(error) = applying.await {
            tracing::warn!(%error, %tenant, "could not record a change in an endpoint's condition");
        }
    }
    answers
}

async fn report(
    store: Store,
    tallies: Tallies,
    changes: Batcher<EndpointChange, ()>,
    done: CancellationToken,
) {
    let mut pause = Duration::ZERO;
    loop {
        let is_last = done.run_until_cancelled(tokio::time::sleep(pause)).await.is_none();
        let mut unreported: Vec<_> = tallies.lock().drain().collect();
        pause = (PAUSE_PER_ENDPOINT * unreported.len() as u32).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        // Workers lock the rows in one order, so that they cannot deadlock.
        unreported.sort_unstable_by_key(|(key, _)| *key);

        for batch in unreported.chunks(BATCH_ROWS) {
            for disabling in write_tallies(&store, batch).await {
                drop(changes.call(disabling));
            }
        }
        if is_last {
            return;
        }
    }
}

/// Returns the changes that disable endpoints. Each step is retried alone, or an outage between them would have the
/// first made twice.
async fn write_tallies(store: &Store, tallies: &[(EndpointKey, Tally)]) -> Vec<EndpointChange> {
    let add_statistics = |range: Range<usize>| async move {
        store.db().await?.add_statistics(&tallies[range.clone()]).await?;
        Ok(vec![None; range.len()])
    };
    let add_to_streaks = |range| async move { store.db().await?.add_to_streaks(&tallies[range]).await };
    let mut results = retry_rows("report attempts", tallies.len(), add_statistics).await;
    results.extend(retry_rows("report attempts", tallies.len(), add_to_streaks).await);

    let mut disablings = Vec::new();
    for result in results {
        match result {
            Ok(disabling) => disablings.extend(disabling),
            Err(error) => tracing::error!(%error, "dropped an endpoint's statistics, which cannot be stored"),
        }
    }
    disablings
}
