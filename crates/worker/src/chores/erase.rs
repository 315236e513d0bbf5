//! Finishes the erasures that were too large for the request that asked for them, and removes what is erased from packs
//! and from the bucket.

use std::collections::HashMap;
use std::time::Duration;

use pombo_store::packs::StalePacks;
use pombo_store::{Errand, Error, Store};
use tokio_util::sync::CancellationToken;

pub async fn run(store: Store, stop: CancellationToken) {
    pombo_tasks::every("erase events", Duration::from_millis(500), &stop, || finish_all(&store)).await;
}

/// This is a task of its own, so that a bucket that hangs keeps no erasure from being marked.
pub async fn scrub(store: Store, stop: CancellationToken) {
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

async fn finish_all(store: &Store) -> Result<(), Error> {
    store.wait_for(Errand::Erasure).await;
    loop {
        let mut db = store.begin().await?;
        if !db.advance_erasure().await? {
            return Ok(());
        }
        db.commit().await?;
    }
}
