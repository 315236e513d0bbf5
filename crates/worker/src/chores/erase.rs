//! Finishes the erasures that were too large for the request that asked for them.

use std::time::Duration;

use pombo_store::{Error, Store};
use tokio_util::sync::CancellationToken;

pub async fn run(store: Store, stop: CancellationToken) {
    pombo_tasks::every("erase events", Duration::from_millis(500), &stop, || finish_all(&store)).await;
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
