//! Opens the log's next period ahead of time, and drops those whose retention has passed.

use std::time::{Duration, Instant};

use pombo_store::periods::period_length;
use pombo_store::{Error, Store};
use tokio_util::sync::CancellationToken;

pub async fn run(store: Store, stop: CancellationToken) {
    let mut applied_at: Option<Instant> = None;
    // The retention can be shortened at any time, so the pause between two turns is not known in advance.
    pombo_tasks::every("apply the retention", Duration::from_millis(250), &stop, || {
        let pause = (period_length(store.retention()) / 4).min(Duration::from_secs(60));
        let is_due = applied_at.is_none_or(|at| at.elapsed() >= pause);
        if is_due {
            applied_at = Some(Instant::now());
        }
        let store = &store;
        async move { if is_due { apply(store).await } else { Ok(()) } }
    })
    .await;
}

async fn apply(store: &Store) -> Result<(), Error> {
    // Both are read afresh, since what is dropped here cannot be brought back.
    let now = store.db().await?.now().await?;
    let retention = store.db().await?.retention().await?;
    for at in [now, now + period_length(retention) / 2] {
        store.open_period(at.into()).await?;
    }
    let cutoff = now - retention;
    store.expire_rejected(cutoff).await?;
    for period in store.periods_before(cutoff.into()).await? {
        store.expire_waiting(period.ends).await?;
        if !store.free_event_ids(period).await? {
            break;
        }
        store.expire_history(period.ends.time()).await?;
        if !store.drop_period(period).await? {
            break;
        }
        tracing::info!(until = %period.ends.time(), "dropped events whose retention had passed");
    }
    Ok(())
}
