//! Chooses a work queue: a tenant takes the bulk one for as long as it is bursting.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use pombo_core::TenantId;
use pombo_core::job::Lane;

/// Each job puts its tenant this far into debt, so 500 a second never add up.
const COST: Duration = Duration::from_millis(2);
/// A tenant is bursting above this debt, which is 1,000 jobs.
const BURST: Duration = Duration::from_secs(2);
/// So a tenant is back in the live queue a second after its burst.
const MAX_DEBT: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(crate) struct Lanes {
    paid_at: HashMap<TenantId, Instant>,
}

impl Lanes {
    pub fn choose(&mut self, tenant: &TenantId, jobs: usize, now: Instant) -> Lane {
        if self.paid_at.len() == self.paid_at.capacity() {
            self.paid_at.retain(|_, paid_at| *paid_at > now);
            self.paid_at.reserve(self.paid_at.len().max(64));
        }
        let paid_at = self.paid_at.entry(tenant.clone()).or_insert(now);
        let debt = (paid_at.saturating_duration_since(now) + COST * jobs as u32).min(MAX_DEBT);
        *paid_at = now + debt;
        if debt > BURST { Lane::Bulk } else { Lane::Live }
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
