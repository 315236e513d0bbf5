//! Finishes the erasures, retractions and deletions of tenants that were too large for the request that asked for them.

use std::time::Duration;

use futures_util::future::BoxFuture;
use pombo_store::{Db, Errand, Error, Store};
use pombo_tasks::Supervisor;

/// Does one batch in a transaction, and returns false if there was none to do.
type Advance = fn(&mut Db) -> BoxFuture<'_, Result<bool, Error>>;

pub fn start(store: &Store, supervisor: &Supervisor) {
    let kinds: [(&str, Errand, Advance); 3] = [
        ("erase events", Errand::Erasure, |db| Box::pin(db.advance_erasure())),
        ("retract events", Errand::Retraction, |db| Box::pin(db.advance_retraction(None))),
        ("purge deleted tenants", Errand::Purge, |db| Box::pin(db.advance_purge())),
    ];
    for (name, errand, advance) in kinds {
        let store = store.clone();
        let stop = supervisor.stop_token();
        supervisor.spawn(name, async move {
            pombo_tasks::every(name, Duration::from_millis(500), &stop, || {
                finish_all(&store, errand, advance)
            })
            .await;
        });
    }
}

async fn finish_all(store: &Store, errand: Errand, advance: Advance) -> Result<(), Error> {
    store.wait_for(errand).await;
    loop {
        let mut db = store.begin().await?;
        if !advance(&mut db).await? {
            return Ok(());
        }
        db.commit().await?;
    }
}
