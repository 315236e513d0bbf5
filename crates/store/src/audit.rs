//! Who did what, and when.

use pombo_core::{Json, TenantId};

use crate::{Db, Result};

pub struct NewAuditEntry<'a> {
    /// `None` for the fleet.
    pub tenant: Option<&'a TenantId>,
    pub actor: &'a str,
    /// Such as `endpoint.created`.
    pub action: &'a str,
    pub target: Option<&'a str>,
    /// Never a payload, a subject or a secret.
    pub detail: Option<Json>,
}

impl Db {
    /// Belongs in the transaction of the change that it reports.
    pub async fn audit(&mut self, entry: NewAuditEntry<'_>) -> Result<()> {
        let sql = "INSERT INTO audit (tenant, actor, action, target, detail) VALUES ($1, $2, $3, $4, $5)";
        self.execute(sql, &[&entry.tenant, &entry.actor, &entry.action, &entry.target, &entry.detail])
            .await
            .map(drop)
    }
}
