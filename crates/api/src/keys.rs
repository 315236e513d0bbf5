//! API keys.

use axum::Json as Reply;
use axum::extract::State;
use axum::http::StatusCode;
use pombo_access::extract::{JsonBody, Path, Query};
use pombo_access::{Need, Principal, Problem, Token};
use pombo_core::ids::check_label;
use pombo_core::{Json, TenantId, Time, ids};
use pombo_store::keys::ApiKey;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::audit::audit;
use crate::scope::{ByTenant, check_id, check_not_purging};
use crate::{Api, Page, Paging};

#[derive(Clone, Copy, Deserialize, ToSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum KeyRole {
    Admin,
    Manager,
    Publisher,
    Viewer,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    #[schema(min_length = 1)]
    pub name: String,
    pub role: KeyRole,
    /// Confines the key to one tenant.
    pub tenant: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct CreatedKey {
    #[serde(flatten)]
    pub about: ApiKey,
    /// Shown only this once.
    pub key: String,
}

impl Api {
    pub async fn create_key(&self, who: &Principal, new: NewKey) -> Result<CreatedKey, Problem> {
        who.require(Need::Administer, None)?;
        check_label("name", &new.name)?;
        let about = ApiKey {
            id: ids::generate("key"),
            name: new.name,
            role: <&str>::from(new.role).to_owned(),
            tenant: new.tenant.as_deref().map(TenantId::any).transpose()?,
            created_at: Time::now(),
        };
        let key = Token::generate(Token::KEY_PREFIX);
        let mut db = self.store.begin().await?;
        if let Some(tenant) = &about.tenant {
            check_not_purging(&mut db, tenant).await?;
        }
        db.insert_key(&about, Token::new(&key).hash()).await?;
        audit(&mut db, who, None, "key.created", Some(&about.id), Some(Json::of(&about))).await?;
        db.commit().await?;
        Ok(CreatedKey { about, key })
    }

    /// Every key, or those that are confined to `tenant`.
    pub async fn keys(
        &self,
        who: &Principal,
        tenant: Option<&TenantId>,
        paging: &Paging,
    ) -> Result<Page<ApiKey>, Problem> {
        who.require(Need::Administer, None)?;
        let found = self.store.db().await?.keys(tenant, paging.after()?, paging.rows()?).await?;
        Ok(paging.page(found, |key| key.id.clone()))
    }

    /// From now on every process refuses the key, and also the portal sessions and links that it made.
    pub async fn revoke_key(&self, who: &Principal, id: &str) -> Result<(), Problem> {
        who.require(Need::Administer, None)?;
        let mut db = self.store.begin().await?;
        let about = db.delete_key(check_id("key", id)?).await?.ok_or_else(|| Problem::not_found("key"))?;
        audit(&mut db, who, None, "key.revoked", Some(id), Some(Json::of(&about))).await?;
        db.commit().await?;
        self.store.raise_directory_version().await;
        Ok(())
    }
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(create_key, list_keys)).routes(routes!(revoke_key))
}

/// Create an API key
#[utoipa::path(post, path = "/v1/keys", tag = "Access", request_body = NewKey,
    responses((status = 201, body = CreatedKey)))]
async fn create_key(
    State(api): State<Api>,
    who: Principal,
    JsonBody(new): JsonBody<NewKey>,
) -> Result<(StatusCode, Reply<CreatedKey>), Problem> {
    Ok((StatusCode::CREATED, Reply(api.create_key(&who, new).await?)))
}

/// List the API keys
#[utoipa::path(get, path = "/v1/keys", tag = "Access", params(ByTenant, Paging), responses((status = 200, body = Page<ApiKey>)))]
async fn list_keys(
    State(api): State<Api>,
    who: Principal,
    Query(by): Query<ByTenant>,
    Query(paging): Query<Paging>,
) -> Result<Reply<Page<ApiKey>>, Problem> {
    api.keys(&who, by.tenant()?.as_ref(), &paging).await.map(Reply)
}

/// Revoke an API key
#[utoipa::path(delete, path = "/v1/keys/{id}", tag = "Access", responses((status = 204)))]
async fn revoke_key(
    State(api): State<Api>,
    who: Principal,
    Path(id): Path<String>,
) -> Result<StatusCode, Problem> {
    api.revoke_key(&who, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}
