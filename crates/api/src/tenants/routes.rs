//! The routes of tenants.

use axum::Json as Reply;
use axum::extract::State;
use axum::http::StatusCode;
use pombo_access::extract::{JsonBody, Query};
use pombo_access::{Principal, Problem};
use pombo_core::{Json, json};
use pombo_store::tenants::StoredTenant;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::TenantFields;
use crate::fields::patched;
use crate::scope::TenantPath;
use crate::sent_back::ReadOnly;
use crate::{Api, Page, Paging};

const READ_ONLY: ReadOnly = ReadOnly(&["id", "paused", "created_at"]);

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(list_tenants)).routes(routes!(
        get_tenant,
        put_tenant,
        patch_tenant,
        delete_tenant
    ))
}

/// List the tenants
#[utoipa::path(get, path = "/v1/tenants", tag = "Tenants", params(Paging),
    responses((status = 200, body = Page<StoredTenant>)))]
async fn list_tenants(
    State(api): State<Api>,
    who: Principal,
    Query(paging): Query<Paging>,
) -> Result<Reply<Page<StoredTenant>>, Problem> {
    api.tenants(&who, &paging).await.map(Reply)
}

/// Read a tenant
#[utoipa::path(get, path = "/v1/tenants/{tenant}", tag = "Tenants", responses((status = 200, body = StoredTenant)))]
async fn get_tenant(
    State(api): State<Api>,
    who: Principal,
    TenantPath(tenant): TenantPath,
) -> Result<Reply<StoredTenant>, Problem> {
    api.tenant(&who, &tenant).await.map(Reply)
}

/// Create a tenant, or set its fields
///
/// A field that is left out is kept, except for `name`. So a program that only names tenants leaves their plans alone.
#[utoipa::path(put, path = "/v1/tenants/{tenant}", tag = "Tenants", request_body = TenantFields,
    responses((status = 200, body = StoredTenant)))]
async fn put_tenant(
    State(api): State<Api>,
    who: Principal,
    TenantPath(tenant): TenantPath,
    JsonBody(body): JsonBody<Json>,
) -> Result<Reply<StoredTenant>, Problem> {
    let edit = |present: TenantFields| {
        let body = READ_ONLY.strip(&body, tenant.as_str(), |_| false)?;
        let given: TenantFields = json::decode(body.as_str().as_bytes())?;
        let metadata =
            if body.node().child("metadata").is_some() { given.metadata } else { present.metadata.clone() };
        Ok(TenantFields { name: given.name, metadata, ..patched(&present, &body)? })
    };
    api.edit_tenant(&who, &tenant, edit).await.map(Reply)
}

/// Change some of a tenant's fields
///
/// The body is a JSON Merge Patch, so `metadata` is merged. A tenant that is new is created.
#[utoipa::path(patch, path = "/v1/tenants/{tenant}", tag = "Tenants", request_body = TenantFields,
    responses((status = 200, body = StoredTenant)))]
async fn patch_tenant(
    State(api): State<Api>,
    who: Principal,
    TenantPath(tenant): TenantPath,
    JsonBody(patch): JsonBody<Json>,
) -> Result<Reply<StoredTenant>, Problem> {
    let edit = |present| patched(&present, &READ_ONLY.strip(&patch, tenant.as_str(), |_| false)?);
    api.edit_tenant(&who, &tenant, edit).await.map(Reply)
}

/// Delete a tenant, and everything about it
///
/// Its keys, sessions, endpoints and connections end at once. Workers then remove its log, and write `tenant.purged` in
/// the audit log. Only those two entries and its usage remain.
#[utoipa::path(delete, path = "/v1/tenants/{tenant}", tag = "Tenants", responses((status = 202)))]
async fn delete_tenant(
    State(api): State<Api>,
    who: Principal,
    TenantPath(tenant): TenantPath,
) -> Result<StatusCode, Problem> {
    api.delete_tenant(&who, &tenant).await?;
    Ok(StatusCode::ACCEPTED)
}
