//! Gives a worker the right to send the deliveries that its jobs name.

use std::time::Duration;

use pombo_core::{DeliveryKey, TenantId};

use super::row::WaitingRow;
use crate::param::{column, indexes, millis};
use crate::{Db, Result};

pub struct QueuedClaim {
    pub tenant: TenantId,
    pub row: WaitingRow,
    pub lease: Duration,
}

#[derive(Clone, Copy, Debug)]
pub struct Claimed {
    /// How many of the delivery's scheduled attempts have failed.
    pub failures: usize,
    pub tenant_version: i64,
}

impl Db {
    /// Leases each row that is still at its claim's generation. The other claims get `None`.
    pub async fn claim_queued(&mut self, claims: &[QueuedClaim]) -> Result<Vec<Option<Claimed>>> {
        let tenants = DistinctTenants::of(column(claims, |claim| &claim.tenant));
        let rows = self
            .call(
                "claim_queued",
                &[
                    ("c_endpoint", &column(claims, |claim| claim.row.delivery.endpoint)),
                    ("c_stamp", &column(claims, |claim| claim.row.delivery.stamp)),
                    ("c_resend", &column(claims, |claim| claim.row.resend)),
                    ("c_generation", &column(claims, |claim| claim.row.generation)),
                    ("c_lease_ms", &column(claims, |claim| millis(claim.lease))),
                    ("tenant_ids", &tenants.0),
                ],
            )
            .await?;
        let answer = &rows[0];
        let versions: Vec<i64> = answer.get("versions");
        let failure_counts: Vec<i32> = answer.get("failure_counts");
        let mut claimed = vec![None; claims.len()];
        for (index, failures) in indexes(answer, "leased").zip(failure_counts) {
            let tenant_version = versions[tenants.position(&claims[index].tenant)];
            claimed[index] = Some(Claimed { failures: failures as usize, tenant_version });
        }
        Ok(claimed)
    }

    /// Checks that first attempts may go without a claim: nothing has moved their rows, which are younger than
    /// `max_age`. Each that may gets its tenant's version.
    pub async fn check_unclaimed(
        &mut self,
        deliveries: &[(&TenantId, DeliveryKey)],
        max_age: Duration,
    ) -> Result<Vec<Option<i64>>> {
        let tenants = DistinctTenants::of(column(deliveries, |(tenant, _)| *tenant));
        let rows = self
            .call(
                "check_unclaimed",
                &[
                    ("f_endpoint", &column(deliveries, |(_, key)| key.endpoint)),
                    ("f_stamp", &column(deliveries, |(_, key)| key.stamp)),
                    ("max_age_ms", &millis(max_age)),
                    ("tenant_ids", &tenants.0),
                ],
            )
            .await?;
        let answer = &rows[0];
        let versions: Vec<i64> = answer.get("versions");
        let mut checked = column(deliveries, |(tenant, _)| Some(versions[tenants.position(tenant)]));
        for index in indexes(answer, "must_claim") {
            checked[index] = None;
        }
        Ok(checked)
    }
}

/// A batch's tenants, sorted and each once, so that Postgres looks each version up once.
struct DistinctTenants<'a>(Vec<&'a TenantId>);

impl<'a> DistinctTenants<'a> {
    fn of(mut tenants: Vec<&'a TenantId>) -> Self {
        tenants.sort_unstable();
        tenants.dedup();
        Self(tenants)
    }

    fn position(&self, tenant: &TenantId) -> usize {
        self.0.partition_point(|earlier| *earlier < tenant)
    }
}
