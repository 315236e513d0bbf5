//! Opens the log's next period ahead of time, and drops those whose retention has passed.

use std::time::Duration;

use pombo_core::Time;
use pombo_store::periods::period_length;
use pombo_store::{Error, Store};
use tokio_util::sync::CancellationToken;

pub async fn run(store: Store, retention: Duration, stop: CancellationToken) {
    let pause = (period_length(retention) / 4).min(Duration::from_secs(60));
    pombo_tasks::every("apply the retention", pause, &stop, || apply(&store, retention)).await;
}

async fn apply(store: &Store, retention: Duration) -> Result<(), Error> {
    // By the database's clock, so that one worker's wrong clock cannot drop what should be kept.
    let now: Time = store.db().await?.now().await?;
    for at in [now, now + period_length(retention) / 2] {
        store.open_period(at.into(), retention).await?;
    }
    for period in store.periods_before((now - retention).into()).await? {
        store.expire_waiting(period.ends).await?;
        if !store.drop_period(period).await? {
            break;
        }
        store.expire_history(period.ends.time()).await?;
        tracing::info!(until = %period.ends.time(), "dropped events whose retention had passed");
    }
    Ok(())
}
