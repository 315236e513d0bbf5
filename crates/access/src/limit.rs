//! Rate limits, kept by each process for itself.

use std::hash::Hash;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use moka::sync::Cache;

use crate::Problem;

/// A token bucket for each caller.
#[derive(Clone)]
pub struct RateLimit<K> {
    per_second: NonZeroU32,
    buckets: Cache<K, Arc<DefaultDirectRateLimiter>>,
}

impl<K: Clone + Hash + Eq + Send + Sync + 'static> RateLimit<K> {
    const BURST_SECONDS: NonZeroU32 = NonZeroU32::new(5).expect("five is not zero");

    pub fn per_second(requests: u32) -> Self {
        let buckets = Cache::builder().max_capacity(100_000).time_to_idle(Duration::from_secs(60)).build();
        Self { per_second: NonZeroU32::new(requests).unwrap_or(NonZeroU32::MIN), buckets }
    }

    pub fn check(&self, caller: &K) -> Result<(), Problem> {
        let quota = Quota::per_second(self.per_second)
            .allow_burst(self.per_second.saturating_mul(Self::BURST_SECONDS));
        let bucket = self.buckets.get_with_by_ref(caller, || Arc::new(RateLimiter::direct(quota)));
        bucket.check().map_err(|until| {
            Problem::new(
                StatusCode::TOO_MANY_REQUESTS,
                format!("the limit is {} requests a second", self.per_second),
            )
            .retry_after(until.wait_time_from(bucket.clock().now()))
        })
    }
}
