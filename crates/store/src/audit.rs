//! Who did what, and when.

use pombo_core::{Json, TenantId, Time};
use serde::Serialize;
use utoipa::ToSchema;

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

/// Something that was done.
#[derive(Serialize, ToSchema)]
pub struct AuditEntry {
    #[serde(skip)]
    pub position: i64,
    pub at: Time,
    /// Null for the fleet.
    pub tenant: Option<TenantId>,
    /// `key:<id>`, `key:admin`, `portal:<user>`, or `pombo` for what it does by itself.
    pub actor: String,
    /// The name of the actor's key. A tenant's users see only the names of the tenant's own keys.
    pub actor_name: Option<String>,
    /// Such as `endpoint.created`.
    pub action: String,
    /// The id of what it was done to.
    pub target: Option<String>,
    pub detail: Option<Json>,
}

impl Db {
    /// Belongs in the transaction of the change that it reports.
    pub async fn audit(&mut self, entry: NewAuditEntry<'_>) -> Result<()> {
        let sql = "INSERT INTO audit (tenant, actor, action, target, detail, actor_name)
                   VALUES ($1, $2, $3, $4, $5, (SELECT name FROM api_keys WHERE id = substring($2 FROM '^key:(.*)')))";
        self.execute(sql, &[&entry.tenant, &entry.actor, &entry.action, &entry.target, &entry.detail])
            .await
            .map(drop)
    }

    /// Newest first. Without a tenant, every entry.
    pub async fn audit_log(
        &mut self,
        tenant: Option<&TenantId>,
        hides_platform_keys: bool,
        before: Option<i64>,
        limit: i64,
    ) -> Result<Vec<AuditEntry>> {
        let sql = "SELECT *, CASE WHEN NOT $4 OR EXISTS (
                                 SELECT FROM api_keys k WHERE k.id = substring(actor FROM '^key:(.*)') AND k.tenant = $1)
                             THEN actor_name END AS shown_name
                   FROM audit WHERE ($1 IS NULL OR tenant = $1) AND ($2 IS NULL OR position < $2)
                   ORDER BY position DESC LIMIT $3";
        let rows = self.all(sql, &[&tenant, &before, &limit, &hides_platform_keys]).await?;
        let entry = |row: &tokio_postgres::Row| AuditEntry {
            position: row.get("position"),
            at: row.get("at"),
            tenant: row.get("tenant"),
            actor: row.get("actor"),
            actor_name: row.get("shown_name"),
            action: row.get("action"),
            target: row.get("target"),
            detail: row.get("detail"),
        };
        Ok(rows.iter().map(entry).collect())
    }
}
