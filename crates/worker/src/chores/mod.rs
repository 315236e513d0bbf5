//! Housekeeping. Every worker does all of it, and the statements keep them out of each other's way, so there is no
//! leader to elect or to lose.

pub mod erase;
pub mod replay;
pub mod retention;
pub mod sweep;

use std::time::Duration;

use pombo_store::Store;
use tokio_util::sync::CancellationToken;

pub async fn vacuum(store: Store, stop: CancellationToken) {
    let vacuum = || async { store.db().await?.vacuum_waiting().await };
    pombo_tasks::every("vacuum the waiting deliveries", Duration::from_secs(5), &stop, vacuum).await;
}
