//! The shapes that Pombo's background work takes: supervised tasks, batches, budgets, retries and chores.

mod batcher;
mod bisection;
mod shares;
mod supervisor;

use std::fmt::Display;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use tokio_util::sync::CancellationToken;

pub use batcher::{BatchLimits, BatchServer, Batcher, Stopped, batcher};
pub use bisection::Bisection;
pub use shares::Shares;
pub use supervisor::Supervisor;

/// The waits between tries at one of our own services. The waits stay short, so that recovery is prompt.
pub fn backoff() -> impl Iterator<Item = Duration> + Send {
    ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(20))
        .with_max_delay(Duration::from_secs(1))
        .with_jitter()
        .without_max_times()
        .build()
}

/// Runs `work` now. If the work is long, the runtime's other tasks move to another thread meanwhile.
pub fn set_aside_if<T>(is_long: bool, work: impl FnOnce() -> T) -> T {
    if is_long { tokio::task::block_in_place(work) } else { work() }
}

/// Repeats `work` until it succeeds, for work that an outage may delay but not drop.
pub async fn retry_forever<T, E: Display, F: Future<Output = Result<T, E>>>(
    what: &str,
    mut work: impl FnMut() -> F,
) -> T {
    let mut waits = backoff();
    loop {
        match work().await {
            Ok(value) => return value,
            Err(error) => tracing::warn!(%error, "could not {what}; trying again"),
        }
        tokio::time::sleep(waits.next().unwrap_or_default()).await;
    }
}

/// Runs `chore` now, and again after each pause, until `stop`. A failure is logged and waits for the next turn.
pub async fn every<E: Display, F: Future<Output = Result<(), E>>>(
    what: &str,
    pause: Duration,
    stop: &CancellationToken,
    mut chore: impl FnMut() -> F,
) {
    stop.run_until_cancelled(async {
        loop {
            if let Err(error) = chore().await {
                tracing::warn!(%error, "could not {what}");
            }
            tokio::time::sleep(pause).await;
        }
    })
    .await;
}
