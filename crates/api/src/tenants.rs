//! Tenants. A tenant needs no registration, which only gives it a name and a profile.

use std::sync::Arc;

use axum::Json as Reply;
use axum::extract::State;
use pombo_access::extract::{JsonBody, Query};
use pombo_access::{Need, Principal, Problem};
use pombo_core::ids::check_label;
use pombo_core::profile::Profile;
use pombo_core::{Invalid, Json, TenantId};
use pombo_store::tenants::StoredTenant;
use pombo_store::{Bookmark, Db};
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::audit::audit;
use crate::connections::MAX_CONNECTIONS;
use crate::scope::{TenantPath, find_tenant};
use crate::sent_back::ReadOnly;
use crate::{Api, Page, Paging};

const READ_ONLY: ReadOnly = ReadOnly(&["id", "paused", "created_at"]);

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TenantFields {
    pub name: Option<String>,
    /// The profile of its new endpoints and of its connections. Left out, the tenant keeps its own. Null is the
    /// installation's default.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub profile: Option<Option<String>>,
}

/// Tells a null from a field that is left out.
fn present<'de, D: Deserializer<'de>>(field: D) -> Result<Option<Option<String>>, D::Error> {
    Option::deserialize(field).map(Some)
}

impl Api {
    pub async fn put_tenant(
        &self,
        who: &Principal,
        tenant: &TenantId,
        fields: TenantFields,
    ) -> Result<StoredTenant, Problem> {
        let mut db = self.begin_change(who, Need::Administer, tenant).await?;
        let stored = self.write_tenant(&mut db, who, tenant, fields).await?;
        db.commit().await?;
        Ok(stored)
    }

    /// Checks and stores a tenant's settings, in a transaction that has locked the tenant.
    pub(crate) async fn write_tenant(
        &self,
        db: &mut Db,
        who: &Principal,
        tenant: &TenantId,
        fields: TenantFields,
    ) -> Result<StoredTenant, Problem> {
        let name = fields.name.as_deref().filter(|name| !name.is_empty());
        if let Some(name) = name {
            check_label("name", name)?;
        }
        let profile = match &fields.profile {
            Some(given) => {
                let profile = self.profiles.get(given.as_ref().unwrap_or(&self.default_profile))?;
                check_connections(db, tenant, profile).await?;
                given.clone()
            }
            None => find_tenant(db, tenant).await?.profile,
        };
        let stored = db.update_tenant(tenant, name, profile.as_deref()).await?;
        audit(db, who, Some(tenant), "tenant.updated", None, Some(Json::of(&fields))).await?;
        Ok(stored)
    }

    pub async fn tenant(&self, who: &Principal, tenant: &TenantId) -> Result<StoredTenant, Problem> {
        who.require(Need::Read, Some(tenant))?;
        find_tenant(&mut self.store.db().await?, tenant).await
    }

    pub async fn tenants(&self, who: &Principal, paging: &Paging) -> Result<Page<StoredTenant>, Problem> {
        who.require(Need::Read, None)?;
        let found = self.store.db().await?.tenants(paging.after()?, paging.rows()?).await?;
        Ok(paging
            .page(found, |tenant| Bookmark { created_at: tenant.created_at, name: tenant.id.to_string() }))
    }

    /// The profile of the tenant's new endpoints, and of its connections.
    pub(crate) async fn tenant_profile(
        &self,
        db: &mut Db,
        tenant: &TenantId,
    ) -> Result<&Arc<Profile>, Problem> {
        let own = db.tenant(tenant).await?.and_then(|stored| stored.profile);
        Ok(self.profiles.get(own.as_ref().unwrap_or(&self.default_profile))?)
    }
}

/// A connection has no profile of its own, so its secret must suit the tenant's.
async fn check_connections(db: &mut Db, tenant: &TenantId, profile: &Profile) -> Result<(), Problem> {
    for connection in db.connections(tenant, None, MAX_CONNECTIONS).await? {
        profile.inbound_key(&connection.secret).map_err(|error| {
            Invalid::new("profile", format!("does not suit the connection {}: {error}", connection.id))
        })?;
    }
    Ok(())
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(list_tenants)).routes(routes!(get_tenant, put_tenant))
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

/// Create a tenant, or set its name and profile
#[utoipa::path(put, path = "/v1/tenants/{tenant}", tag = "Tenants", request_body = TenantFields,
    responses((status = 200, body = StoredTenant)))]
async fn put_tenant(
    State(api): State<Api>,
    who: Principal,
    TenantPath(tenant): TenantPath,
    JsonBody(body): JsonBody<Json>,
) -> Result<Reply<StoredTenant>, Problem> {
    api.put_tenant(&who, &tenant, READ_ONLY.decode(&body, tenant.as_str())?).await.map(Reply)
}
