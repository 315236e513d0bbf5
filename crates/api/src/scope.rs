//! What a call is about: a tenant, or one thing of a tenant's.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use pombo_access::Problem;
use pombo_access::extract::Path;
use pombo_core::TenantId;
use pombo_core::endpoint::Record;
use pombo_store::Db;

/// The tenant of `/v1/tenants/{tenant}/…`.
pub struct TenantPath(pub TenantId);

impl<S: Send + Sync> FromRequestParts<S> for TenantPath {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let Path::<String>(tenant) = Path::from_request_parts(parts, state).await?;
        Ok(Self(TenantId::any(&tenant)?))
    }
}

/// The tenant and the id of `/v1/tenants/{tenant}/…/{id}`.
pub struct ItemPath(pub TenantId, pub String);

impl<S: Send + Sync> FromRequestParts<S> for ItemPath {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let Path::<(String, String)>((tenant, id)) = Path::from_request_parts(parts, state).await?;
        Ok(Self(TenantId::any(&tenant)?, id))
    }
}

/// The endpoint that has this id now.
pub async fn find_endpoint(db: &mut Db, tenant: &TenantId, id: &str) -> Result<Record, Problem> {
    // Postgres cannot compare with a NUL, and no id holds one.
    let found = if id.contains('\0') { None } else { db.endpoint(tenant, id).await? };
    found.map(|stored| stored.record).ok_or_else(|| Problem::not_found("endpoint"))
}
