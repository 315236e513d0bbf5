//! The audit log: every change, sign-in and reveal of a secret.

use axum::Json as Reply;
use axum::extract::State;
use pombo_access::extract::Query;
use pombo_access::{Need, Principal, Problem};
use pombo_core::{Json, TenantId};
use pombo_store::Db;
use pombo_store::audit::{AuditEntry, NewAuditEntry};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::scope::TenantPath;
use crate::{Api, Page, Paging};

/// Logs what `who` did, in the transaction that did it. `tenant` is `None` for the fleet.
pub(crate) async fn audit(
    db: &mut Db,
    who: &Principal,
    tenant: Option<&TenantId>,
    action: &str,
    target: Option<&str>,
    detail: Option<Json>,
) -> Result<(), Problem> {
    Ok(db.audit(NewAuditEntry { tenant, actor: &who.actor(), action, target, detail }).await?)
}

impl Api {
    /// One tenant's entries, or with `None` the fleet's and every tenant's.
    pub async fn audit_log(
        &self,
        who: &Principal,
        tenant: Option<&TenantId>,
        paging: &Paging,
    ) -> Result<Page<AuditEntry>, Problem> {
        who.require(Need::Read, tenant)?;
        let entries = self
            .store
            .db()
            .await?
            .audit_log(tenant, who.is_customer(), paging.after()?, paging.rows()?)
            .await?;
        Ok(paging.page(entries, |entry| entry.position))
    }
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(list_tenant_audit)).routes(routes!(list_audit))
}

/// List what was done to a tenant
#[utoipa::path(get, path = "/v1/tenants/{tenant}/audit", tag = "Audit", params(Paging),
    responses((status = 200, body = Page<AuditEntry>)))]
async fn list_tenant_audit(
    State(api): State<Api>,
    who: Principal,
    TenantPath(tenant): TenantPath,
    Query(paging): Query<Paging>,
) -> Result<Reply<Page<AuditEntry>>, Problem> {
    api.audit_log(&who, Some(&tenant), &paging).await.map(Reply)
}

/// List what was done to the fleet and to every tenant
#[utoipa::path(get, path = "/v1/audit", tag = "Audit", params(Paging),
    responses((status = 200, body = Page<AuditEntry>)))]
async fn list_audit(
    State(api): State<Api>,
    who: Principal,
    Query(paging): Query<Paging>,
) -> Result<Reply<Page<AuditEntry>>, Problem> {
    api.audit_log(&who, None, &paging).await.map(Reply)
}
