//! What a call is about: a tenant, or one thing of a tenant's.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use pombo_access::extract::Path;
use pombo_access::{Code, Problem};
use pombo_core::endpoint::Record;
use pombo_core::{Invalid, TenantId};
use pombo_store::Db;
use pombo_store::endpoints::StoredEndpoint;
use pombo_store::tenants::StoredTenant;
use serde::Deserialize;
use utoipa::IntoParams;

/// The tenant of `/v1/tenants/{tenant}/…`.
pub(crate) struct TenantPath(pub TenantId);

impl<S: Send + Sync> FromRequestParts<S> for TenantPath {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let Path::<String>(tenant) = Path::from_request_parts(parts, state).await?;
        Ok(Self(TenantId::any(&tenant)?))
    }
}

/// The tenant and the id of `/v1/tenants/{tenant}/…/{id}`.
pub(crate) struct ItemPath(pub TenantId, pub String);

impl<S: Send + Sync> FromRequestParts<S> for ItemPath {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let Path::<(String, String)>((tenant, id)) = Path::from_request_parts(parts, state).await?;
        Ok(Self(TenantId::any(&tenant)?, id))
    }
}

/// Narrows one of the operator's lists.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct ByTenant {
    /// Only this tenant's.
    tenant: Option<String>,
}

impl ByTenant {
    pub fn tenant(&self) -> Result<Option<TenantId>, Invalid> {
        self.tenant.as_deref().map(TenantId::any).transpose()
    }
}

/// Passes on an id that is fit to look up. Postgres cannot compare with a NUL, and no stored id holds one.
pub(crate) fn check_id<'a>(what: &str, id: &'a str) -> Result<&'a str, Problem> {
    if id.contains('\0') { Err(Problem::not_found(what)) } else { Ok(id) }
}

pub(crate) async fn find_tenant(db: &mut Db, tenant: &TenantId) -> Result<StoredTenant, Problem> {
    db.tenant(tenant).await?.ok_or_else(|| Problem::not_found("tenant"))
}

/// Refuses to give anything to a tenant that is being deleted, and keeps a deletion from starting until the
/// transaction ends.
pub(crate) async fn check_not_purging(db: &mut Db, tenant: &TenantId) -> Result<(), Problem> {
    if db.is_purging(tenant).await? {
        return Err(Problem::of(
            Code::TenantDeleted,
            "the tenant is being deleted; its id can be used again soon",
        ));
    }
    Ok(())
}

/// The endpoint that has this id now.
pub(crate) async fn find_endpoint(db: &mut Db, tenant: &TenantId, id: &str) -> Result<Record, Problem> {
    Ok(find_stored_endpoint(db, tenant, id).await?.record)
}

pub(crate) async fn find_stored_endpoint(
    db: &mut Db,
    tenant: &TenantId,
    id: &str,
) -> Result<StoredEndpoint, Problem> {
    db.endpoint(tenant, check_id("endpoint", id)?).await?.ok_or_else(|| Problem::not_found("endpoint"))
}
