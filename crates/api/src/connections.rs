//! Inbound connections: addresses to which a tenant's own systems send signed notices.

use axum::Json as Reply;
use axum::extract::State;
use axum::http::StatusCode;
use pombo_access::extract::{JsonBody, Query};
use pombo_access::{Need, Principal, Problem};
use pombo_core::ids::check_label;
use pombo_core::{Fault, Invalid, Json, TenantId, Time, ids};
use pombo_store::connections::StoredConnection;
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::audit::audit;
use crate::padding::check_unpadded;
use crate::scope::{ItemPath, TenantPath, check_id};
use crate::{Api, Page, Paging};

pub(crate) const MAX_CONNECTIONS: i64 = 100;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewConnection {
    #[schema(min_length = 1)]
    pub name: String,
    /// Left out, a new one is made.
    pub secret: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Connection {
    pub id: String,
    pub name: String,
    /// Where to send notices, signed in the tenant's profile.
    pub url: String,
    pub created_at: Time,
    /// Only in the reply that created the connection.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub secret: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct ConnectionSecret {
    pub secret: String,
}

impl Api {
    pub async fn create_connection(
        &self,
        who: &Principal,
        tenant: &TenantId,
        new: NewConnection,
    ) -> Result<Connection, Problem> {
        let mut db = self.begin_change(who, Need::Manage, tenant).await?;
        TenantId::customer(tenant.as_str())?;
        check_label("name", &new.name)?;
        let profile = self.tenant_profile(&mut db, tenant).await?;
        let secret = new.secret.unwrap_or_else(|| profile.new_secret());
        check_unpadded("secret", &secret)?;
        profile.inbound_key(&secret)?;
        if db.connections(tenant, None, MAX_CONNECTIONS).await?.len() as i64 == MAX_CONNECTIONS {
            let message = format!("the tenant has {MAX_CONNECTIONS} connections, which is the limit");
            return Err(Invalid::new("", message).because(Fault::Limit).into());
        }
        let stored =
            StoredConnection { id: ids::generate("con"), name: new.name, secret, created_at: Time::now() };
        db.insert_connection(tenant, &stored).await?;
        audit(&mut db, who, Some(tenant), "connection.created", Some(&stored.id), named(&stored)).await?;
        db.commit().await?;
        Ok(Connection { secret: Some(stored.secret.clone()), ..self.connection_view(stored) })
    }

    pub async fn connections(
        &self,
        who: &Principal,
        tenant: &TenantId,
        paging: &Paging,
    ) -> Result<Page<Connection>, Problem> {
        who.require(Need::Read, Some(tenant))?;
        let found = self.store.db().await?.connections(tenant, paging.after()?, paging.rows()?).await?;
        Ok(paging.page(found, |stored| stored.id.clone()).map(|stored| self.connection_view(stored)))
    }

    pub async fn reveal_connection_secret(
        &self,
        who: &Principal,
        tenant: &TenantId,
        id: &str,
    ) -> Result<ConnectionSecret, Problem> {
        who.require(Need::Manage, Some(tenant))?;
        let mut db = self.store.db().await?;
        let found = db.connection_of(tenant, check_id("connection", id)?).await?;
        let stored = found.ok_or_else(|| Problem::not_found("connection"))?;
        audit(&mut db, who, Some(tenant), "connection.secret_revealed", Some(id), named(&stored)).await?;
        Ok(ConnectionSecret { secret: stored.secret })
    }

    pub async fn delete_connection(
        &self,
        who: &Principal,
        tenant: &TenantId,
        id: &str,
    ) -> Result<(), Problem> {
        let mut db = self.begin_change(who, Need::Manage, tenant).await?;
        let found = db.connection_of(tenant, check_id("connection", id)?).await?;
        let stored = found.ok_or_else(|| Problem::not_found("connection"))?;
        db.delete_connection(tenant, id).await?;
        audit(&mut db, who, Some(tenant), "connection.deleted", Some(id), named(&stored)).await?;
        db.commit().await
    }

    fn connection_view(&self, stored: StoredConnection) -> Connection {
        let StoredConnection { id, name, created_at, .. } = stored;
        Connection { url: self.link(&format!("/in/{id}")), id, name, created_at, secret: None }
    }
}

/// The detail of an entry in the audit log, which outlasts the connection.
fn named(connection: &StoredConnection) -> Option<Json> {
    Some(Json::of(&json!({"name": connection.name})))
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new()
        .routes(routes!(create_connection, list_connections))
        .routes(routes!(delete_connection))
        .routes(routes!(get_connection_secret))
}

/// Create an inbound connection
#[utoipa::path(post, path = "/v1/tenants/{tenant}/connections", tag = "Connections", request_body = NewConnection,
    responses((status = 201, body = Connection)))]
async fn create_connection(
    State(api): State<Api>,
    who: Principal,
    TenantPath(tenant): TenantPath,
    JsonBody(new): JsonBody<NewConnection>,
) -> Result<(StatusCode, Reply<Connection>), Problem> {
    Ok((StatusCode::CREATED, Reply(api.create_connection(&who, &tenant, new).await?)))
}

/// List a tenant's inbound connections
#[utoipa::path(get, path = "/v1/tenants/{tenant}/connections", tag = "Connections", params(Paging),
    responses((status = 200, body = Page<Connection>)))]
async fn list_connections(
    State(api): State<Api>,
    who: Principal,
    TenantPath(tenant): TenantPath,
    Query(paging): Query<Paging>,
) -> Result<Reply<Page<Connection>>, Problem> {
    api.connections(&who, &tenant, &paging).await.map(Reply)
}

/// Reveal a connection's secret
#[utoipa::path(get, path = "/v1/tenants/{tenant}/connections/{id}/secret", tag = "Connections",
    responses((status = 200, body = ConnectionSecret)))]
async fn get_connection_secret(
    State(api): State<Api>,
    who: Principal,
    ItemPath(tenant, id): ItemPath,
) -> Result<Reply<ConnectionSecret>, Problem> {
    api.reveal_connection_secret(&who, &tenant, &id).await.map(Reply)
}

/// Delete an inbound connection
#[utoipa::path(delete, path = "/v1/tenants/{tenant}/connections/{id}", tag = "Connections", responses((status = 204)))]
async fn delete_connection(
    State(api): State<Api>,
    who: Principal,
    ItemPath(tenant, id): ItemPath,
) -> Result<StatusCode, Problem> {
    api.delete_connection(&who, &tenant, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}
