//! Waiting for a condition instead of for a time.

use std::time::{Duration, Instant};

use tokio::time::{sleep, timeout};

/// How long a wait may take: long enough for a loaded machine. Only a failing test waits it out.
const WAIT_TIMEOUT: Duration = Duration::from_secs(60);
/// Between these two bounds, the pause is a tenth of the wait so far: a long wait leaves the cores to what it waits
/// for.
const SHORTEST_PAUSE: Duration = Duration::from_millis(25);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);

/// Polls `probe` until it finds something, and panics with `what` if it never does.
pub async fn eventually<T>(what: &str, probe: impl AsyncFnMut() -> Option<T>) -> T {
    eventually_within(WAIT_TIMEOUT, what, probe).await
}

/// Polls `condition` until it holds.
pub async fn until(what: &str, condition: impl AsyncFnMut() -> bool) {
    until_within(WAIT_TIMEOUT, what, condition).await;
}

/// Like [`until`], for what takes unusually long.
pub async fn until_within(limit: Duration, what: &str, mut condition: impl AsyncFnMut() -> bool) {
    eventually_within(limit, what, async || condition().await.then_some(())).await;
}

/// Like [`eventually`], for what takes unusually long.
pub async fn eventually_within<T>(
    limit: Duration,
    what: &str,
    mut probe: impl AsyncFnMut() -> Option<T>,
) -> T {
    let began = Instant::now();
    let found = async {
        loop {
            match probe().await {
                Some(found) => return found,
                None => sleep((began.elapsed() / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)).await,
            }
        }
    };
    timeout(limit, found).await.unwrap_or_else(|_| panic!("waited {limit:?} in vain for {what}"))
}
