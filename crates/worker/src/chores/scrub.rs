//! Removes what is erased from packs and from the bucket.

use std::collections::HashMap;
use std::time::Duration;

use pombo_store::packs::StalePacks;
use pombo_store::{Error, Store};
use tokio_util::sync::CancellationToken;

/// This is a task of its own, so that a bucket that hangs keeps no erasure from being marked.
pub async fn run(store: Store, stop: CancellationToken) {
    let pause = Duration::from_secs(2);
    pombo_tasks::every("remove what is erased from packs", pause, &stop, || scrub_all(&store)).await;
}

/// Tenants and deletions take turns, since a tenant's erasure or a period's folder can take hours.
async fn scrub_all(store: &Store) -> Result<(), Error> {
    let mut unfinished = HashMap::new();
    loop {
        let mut begun = std::mem::take(&mut unfinished);
        for tenant in store.tenants_with_stale_packs().await? {
            let mut stale = begun.remove(&tenant).unwrap_or_else(|| StalePacks::of(&tenant));
            match store.scrub_some(&mut stale).await {
                Err(error) if error.is_outage() => return Err(error),
                Err(error) => tracing::warn!(%error, %tenant, "could not remove what is erased from a pack"),
                Ok(()) => {}
            }
            if stale.has_more() {
                unfinished.insert(tenant, stale);
            }
        }
        if !store.delete_strays(None).await? && unfinished.is_empty() {
            return Ok(());
        }
    }
}
