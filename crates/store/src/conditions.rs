//! Stores the changes to an endpoint's condition that its answers call for.

use pombo_core::delivery::FIRST_PROBE_AFTER;
use pombo_core::health::Change;
use pombo_core::{EndpointKey, Json, TenantId};

use crate::audit::NewAuditEntry;
use crate::notices::ENDPOINT_NOTICE;
use crate::param::millis;
use crate::{Db, Result, Store};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EndpointChange {
    pub tenant: TenantId,
    pub endpoint: EndpointKey,
    /// The revision whose answer caused the change. A later revision may have another URL, and is not changed.
    pub revision: i32,
    pub change: Change,
}

impl Store {
    /// Applies changes to one tenant's endpoints. If none of them changes anything, the tenant keeps its version.
    pub async fn change_conditions(&self, tenant: &TenantId, changes: &[EndpointChange]) -> Result<()> {
        let mut db = self.begin().await?;
        db.touch_tenant(tenant).await?;
        let mut has_changed = false;
        for change in changes {
            has_changed |= db.change_condition(change).await?;
        }
        if has_changed { db.commit().await } else { Ok(()) }
    }
}

impl Db {
    /// Returns whether anything changed.
    async fn change_condition(&mut self, each: &EndpointChange) -> Result<bool> {
        let Update { set, only_if, value } = Update::of(each.change);
        let sql = format!(
            "UPDATE endpoints e SET {set} WHERE key = $1 AND revision = $2 AND deleted_at IS NULL AND {only_if}
             RETURNING id, {ENDPOINT_NOTICE}"
        );
        let Some(row) = self.optional(&sql, &[&each.endpoint, &each.revision, &value]).await? else {
            return Ok(false);
        };
        if matches!(each.change, Change::DisableAsGone | Change::DisableAsFailing) {
            let detail: Json = row.get(1);
            self.notify(&each.tenant, "pombo.endpoint.disabled", &detail).await?;
            self.alert_of_disabling(each.endpoint).await?;
            self.audit(NewAuditEntry {
                tenant: Some(&each.tenant),
                actor: "pombo",
                action: "endpoint.disabled",
                target: Some(row.get(0)),
                detail: Some(detail),
            })
            .await?;
        }
        if each.change == Change::Verify {
            let (tenant, target) = (Some(&each.tenant), Some(row.get(0)));
            self.audit(NewAuditEntry {
                tenant,
                actor: "pombo",
                action: "endpoint.verified",
                target,
                detail: None,
            })
            .await?;
        }
        Ok(true)
    }
}

/// A [`Change`] as parts of an `UPDATE` of the endpoint `e`, in which `value` is `$3`.
struct Update {
    set: &'static str,
    only_if: &'static str,
    value: i64,
}

impl Update {
    fn of(change: Change) -> Self {
        match change {
            // The margin spares the tenant a new version for each of many requests that got the same answer.
            Change::HoldFor(wait) => Self {
                set: "held_until = now() + $3 * interval '1 ms'",
                only_if: "(held_until > now() + $3 * interval '1 ms' - interval '100 ms') IS NOT TRUE",
                value: millis(wait),
            },
            // The circuit does not open for a single delivery. Probes spend no attempts, so that delivery would never
            // be exhausted. Only Postgres knows how many are waiting.
            Change::OpenCircuit => Self {
                set: "circuit_opened_at = now(), next_probe_at = now() + $3 * interval '1 ms'",
                only_if: "circuit_opened_at IS NULL AND EXISTS (SELECT FROM waiting WHERE endpoint = e.key OFFSET 1)",
                value: millis(FIRST_PROBE_AFTER),
            },
            Change::CloseCircuit => Self {
                set: "circuit_opened_at = NULL, resumed_at = now()",
                only_if: "circuit_opened_at IS NOT NULL",
                value: 0,
            },
            Change::DisableAsGone => Self {
                set: "disabled_at = now(), disabled_reason = 'gone'",
                only_if: "disabled_at IS NULL",
                value: 0,
            },
            Change::DisableAsFailing => Self {
                set: "disabled_at = now(), disabled_reason = 'failing'",
                only_if: "disabled_at IS NULL",
                value: 0,
            },
            Change::Verify => {
                Self { set: "unverified = false, resumed_at = now()", only_if: "unverified", value: 0 }
            }
            Change::SignWithNewSecretLast(is_last) => Self {
                set: "new_secret_last = ($3 = 1)",
                only_if: "new_secret_last <> ($3 = 1)",
                value: i64::from(is_last),
            },
        }
    }
}
