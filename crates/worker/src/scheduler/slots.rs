//! A worker's slots, and how tenants share them. A slot stands for the memory of one small request.

use std::collections::HashMap;

use pombo_core::TenantId;

/// A slot stands for this much memory, of which a request's connection and task take [`REQUEST_BYTES`].
const SLOT_BYTES: usize = 40 << 10;
const REQUEST_BYTES: usize = 32 << 10;
/// A tenant may have this many times the slots that are left free, so some always are.
const TENANT_SHARE: u32 = 4;

/// The slots of a request whose event and body take this many bytes.
pub fn slots_for(bytes: usize) -> u32 {
    (REQUEST_BYTES + bytes).div_ceil(SLOT_BYTES) as u32
}

pub struct Slots {
    total: u32,
    used: u32,
    used_by_tenant: HashMap<TenantId, u32>,
}

impl Slots {
    pub fn new(total: u32) -> Self {
        Self { total, used: 0, used_by_tenant: HashMap::new() }
    }

    pub fn used(&self) -> u32 {
        self.used
    }

    pub fn free(&self) -> u32 {
        self.total.saturating_sub(self.used)
    }

    /// Whether over 95% of the slots are free.
    pub fn are_plentiful(&self) -> bool {
        self.used < self.total / 20
    }

    /// How many more slots the tenant may take before it has its whole share.
    pub fn left_of_share(&self, tenant: &TenantId) -> u32 {
        // Each slot that the tenant takes also leaves one fewer free.
        (TENANT_SHARE * self.free()).saturating_sub(self.used_by(tenant)).div_ceil(TENANT_SHARE + 1)
    }

    /// Whether an endpoint with nothing in flight may start one request past its tenant's share, so that the tenant's
    /// hanging endpoints do not stop its healthy ones. The last tenth of the slots is kept for tenants that have none.
    pub fn allow_one_more(&self, tenant: &TenantId, slots: u32) -> bool {
        if self.used == 0 {
            // A request that is larger than all the slots together must go at some point too.
            return true;
        }
        let kept = if self.used_by(tenant) == 0 { 0 } else { self.total / 10 };
        self.free() >= kept + slots
    }

    /// Returns how many slots the tenant then has.
    pub fn take(&mut self, tenant: &TenantId, slots: u32) -> u32 {
        self.used += slots;
        let used_by_tenant = self.used_by_tenant.entry(tenant.clone()).or_default();
        *used_by_tenant += slots;
        *used_by_tenant
    }

    pub fn give_back(&mut self, tenant: &TenantId, slots: u32) {
        self.used -= slots;
        if let Some(used_by_tenant) = self.used_by_tenant.get_mut(tenant) {
            *used_by_tenant -= slots;
        }
    }

    pub fn forget_idle_tenants(&mut self) {
        self.used_by_tenant.retain(|_, slots| *slots > 0);
    }

    fn used_by(&self, tenant: &TenantId) -> u32 {
        self.used_by_tenant.get(tenant).copied().unwrap_or(0)
    }
}
