//! Chooses a work queue: a tenant takes the bulk one for as long as it is bursting.
//!
//! Each tenant has a leaky bucket, whose level is kept as the time that it would take to empty.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use pombo_core::TenantId;
use pombo_core::job::Lane;

/// What one job adds to its tenant's level, so 500 jobs a second never add up.
const LEVEL_PER_JOB: Duration = Duration::from_millis(2);
/// A tenant is bursting above this level, which is 1,000 jobs.
const BURST_LEVEL: Duration = Duration::from_secs(2);
/// With this cap, a tenant is back in the live queue a second after its burst.
const MAX_LEVEL: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(crate) struct Lanes {
    empty_at: HashMap<TenantId, Instant>,
}

impl Lanes {
    pub fn choose(&mut self, tenant: &TenantId, jobs: usize, now: Instant) -> Lane {
        if self.empty_at.len() == self.empty_at.capacity() {
            self.empty_at.retain(|_, empty_at| *empty_at > now);
            self.empty_at.reserve(self.empty_at.len().max(64));
        }
        let empty_at = self.empty_at.entry(tenant.clone()).or_insert(now);
        let level = (empty_at.saturating_duration_since(now) + LEVEL_PER_JOB * jobs as u32).min(MAX_LEVEL);
        *empty_at = now + level;
        if level > BURST_LEVEL { Lane::Bulk } else { Lane::Live }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_bursting_tenant_takes_the_bulk_lane_and_only_while_it_bursts() {
        let loud = TenantId::customer("loud").unwrap();
        let quiet = TenantId::customer("quiet").unwrap();
        let mut lanes = Lanes::default();
        let now = Instant::now();
        assert_eq!(lanes.choose(&loud, 1000, now), Lane::Live);
        assert_eq!(lanes.choose(&loud, 200_000, now), Lane::Bulk);
        assert_eq!(lanes.choose(&quiet, 1, now), Lane::Live);
        assert_eq!(lanes.choose(&loud, 1, now + Duration::from_millis(500)), Lane::Bulk);
        assert_eq!(lanes.choose(&loud, 1, now + Duration::from_secs(2)), Lane::Live);
    }
}
