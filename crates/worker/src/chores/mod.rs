//! Housekeeping. Every worker does all of it, and the statements keep the workers out of each other's way, so there is
//! no leader to elect or to lose. Each chore works in short batches, and stops with the process.

mod errands;
mod pack;
mod replay;
mod retention;
mod scrub;
pub mod sweep;

use std::time::Duration;

use pombo_store::packs::PackReader;
use pombo_store::{Store, TenantCache};
use pombo_tasks::Supervisor;
use tokio_util::sync::CancellationToken;

const VACUUM_EVERY: Duration = Duration::from_secs(5);
const ADD_UP_USAGE_EVERY: Duration = Duration::from_secs(15);

/// Starts every chore but the sweeper, which the consumers have a part in.
pub fn start(
    store: &Store,
    tenant_cache: TenantCache,
    packs: PackReader,
    pack_after: Duration,
    supervisor: &Supervisor,
) {
    supervisor.spawn("apply the retention", retention::run(store.clone(), supervisor.stop_token()));
    supervisor
        .spawn("advance replays", replay::run(store.clone(), tenant_cache, packs, supervisor.stop_token()));
    supervisor.spawn("pack events", pack::run(store.clone(), pack_after, supervisor.stop_token()));
    errands::start(store, supervisor);
    supervisor.spawn("scrub packs", scrub::run(store.clone(), supervisor.stop_token()));
    supervisor.spawn("vacuum", vacuum(store.clone(), supervisor.stop_token()));
    supervisor.spawn("add up usage", add_up_usage(store.clone(), supervisor.stop_token()));
}

async fn add_up_usage(store: Store, stop: CancellationToken) {
    let add_up = || async { store.db().await?.add_up_usage().await };
    pombo_tasks::every("add up usage", ADD_UP_USAGE_EVERY, &stop, add_up).await;
}

async fn vacuum(store: Store, stop: CancellationToken) {
    let vacuum = || async { store.db().await?.vacuum_waiting().await };
    pombo_tasks::every("vacuum the waiting deliveries", VACUUM_EVERY, &stop, vacuum).await;
}
