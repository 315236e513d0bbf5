//! Finishes the erasures that were too large for the request that asked for them, and removes what is erased from packs
//! and from the bucket.

use std::time::{Duration, Instant};

use pombo_store::{Error, Store};
use tokio_util::sync::CancellationToken;

const DELETE_FOR: Duration = Duration::from_secs(10);

pub async fn run(store: Store, stop: CancellationToken) {
    pombo_tasks::every("erase events", Duration::from_millis(500), &stop, || finish_all(&store)).await;
}

/// This is a task of its own, so that a bucket that hangs keeps no erasure from being marked.
pub async fn scrub(store: Store, stop: CancellationToken) {
    pombo_tasks::every("remove what is erased from packs", Duration::from_secs(2), &stop, || async {
        let scrubbed = store.scrub_packs(None).await;
        // A period's folder can take an hour, so new erasures get their turn in between.
        let until = Instant::now() + DELETE_FOR;
        while store.delete_strays(None).await? && Instant::now() < until {}
        scrubbed
    })
    .await;
}

async fn finish_all(store: &Store) -> Result<(), Error> {
    loop {
        let mut db = store.begin().await?;
        if !db.advance_erasure().await? {
            return Ok(());
        }
        db.commit().await?;
    }
}
