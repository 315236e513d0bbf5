//! Tries work again that an outage of Postgres may delay, but must not drop.

use std::ops::Range;

use pombo_tasks::{Bisection, retry_forever};

use crate::Result;

/// Repeats `work` until it succeeds, or fails in a way that [`crate::Error::is_permanent`].
pub async fn retry_outages<T, F: Future<Output = Result<T>>>(
    what: &str,
    mut work: impl FnMut() -> F,
) -> Result<T> {
    retry_forever(what, || {
        let attempt = work();
        async {
            match attempt.await {
                Err(error) if !error.is_permanent() => Err(error),
                outcome => Ok(outcome),
            }
        }
    })
    .await
}

/// Does `work` on a batch of `rows` rows, through any outage, and returns a result for each row. A row that Postgres
/// will never take fails alone. `work` gets a range of the rows, and returns one output for each of those.
pub async fn retry_rows<T, F: Future<Output = Result<Vec<T>>>>(
    what: &str,
    rows: usize,
    work: impl Fn(Range<usize>) -> F,
) -> Vec<Result<T>> {
    let mut results = Vec::with_capacity(rows);
    let mut bisection = Bisection::new(rows);
    while let Some(range) = bisection.next() {
        match retry_outages(what, || work(range.clone())).await {
            Ok(outputs) => results.extend(outputs.into_iter().map(Ok)),
            Err(_) if range.len() > 1 => bisection.split(range),
            Err(error) => results.push(Err(error)),
        }
    }
    results
}
