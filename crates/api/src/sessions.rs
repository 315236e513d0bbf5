//! Portal sessions: how a platform lets one of its customer's users in.
//!
//! The platform gets a token for the API, and a link for a browser. The link works once and gives the browser a
//! token of its own, so a link that stays in a history or a log is of no use.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::Duration;

use axum::Json as Reply;
use axum::extract::State;
use axum::http::StatusCode;
use pombo_access::extract::JsonBody;
use pombo_access::{Authenticator, Caller, Credential, Need, Principal, Problem, Token};
use pombo_core::ids::{check_label, check_name};
use pombo_core::{Json, TenantId, Time};
use pombo_store::credentials::SessionHolder;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::Api;
use crate::audit::audit;
use crate::scope::TenantPath;

const LIFETIME: Duration = Duration::from_secs(3600);
const SIGN_IN_LIFETIME: Duration = Duration::from_hours(8);

#[derive(Clone, Copy, Default, Deserialize, ToSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PortalRole {
    Owner,
    Admin,
    #[default]
    Viewer,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSession {
    /// How the audit log names the user.
    pub user: String,
    /// Left out, `viewer`.
    #[serde(default)]
    pub role: PortalRole,
    /// A language tag, such as `pt-BR`.
    pub locale: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct PortalSession {
    /// Opens the portal, once.
    pub url: String,
    /// Calls the API as this user.
    pub token: String,
    pub expires_at: Time,
}

pub struct BrowserSession {
    pub token: String,
    pub expires_at: Time,
}

impl Api {
    pub async fn create_session(
        &self,
        who: &Principal,
        tenant: &TenantId,
        new: NewSession,
    ) -> Result<PortalSession, Problem> {
        who.require(Need::Administer, Some(tenant))?;
        check_label("user", &new.user)?;
        new.locale.as_deref().map(|locale| check_name("locale", locale)).transpose()?;
        let holder = SessionHolder {
            tenant: TenantId::customer(tenant.as_str())?,
            user: new.user,
            role: <&str>::from(new.role).to_owned(),
            locale: new.locale,
        };
        let (token, link) = (Token::generate(Token::SESSION_PREFIX), Token::generate(""));
        let key_id = match &who.credential {
            Credential::Key { id } => Some(id.as_str()),
            Credential::AdminKey | Credential::Portal { .. } => None,
        };

        let mut db = self.store.begin().await?;
        db.register_tenant(tenant).await?;
        let expires_at = db
            .insert_session(&holder, key_id, Token::new(&token).hash(), Token::new(&link).hash(), LIFETIME)
            .await?
            .ok_or_else(Authenticator::refusal)?;
        let detail = Json::of(&BTreeMap::from([("role", &holder.role)]));
        audit(&mut db, who, Some(tenant), "portal_session.created", Some(&holder.user), Some(detail)).await?;
        db.commit().await?;
        Ok(PortalSession { url: self.link(&format!("/portal/enter/{link}")), token, expires_at })
    }

    /// Takes the last segment of a session's URL, and the client's address for the rate limit.
    pub async fn redeem_link(&self, link: &str, address: Option<IpAddr>) -> Result<BrowserSession, Problem> {
        self.authenticator.limit_stranger(address)?;
        let token = Token::generate(Token::SESSION_PREFIX);
        let mut db = self.store.db().await?;
        match db.redeem_link(Token::new(link).hash(), Token::new(&token).hash(), LIFETIME).await? {
            Some(expires_at) => Ok(BrowserSession { token, expires_at }),
            None => Err(Problem::unauthorized("the link is wrong, used or expired")),
        }
    }

    /// Gives a browser a token that stands for an API key for a while, so that it need not keep the key.
    pub async fn sign_in(&self, key: Caller) -> Result<BrowserSession, Problem> {
        let who = self.authenticator.authenticate(key).await?;
        who.require(Need::Read, who.tenant.as_ref())?;
        let token = Token::generate(Token::SIGN_IN_PREFIX);
        let mut db = self.store.db().await?;
        let expires_at =
            db.insert_sign_in(Token::new(&token).hash(), key.token.hash(), SIGN_IN_LIFETIME).await?;
        Ok(BrowserSession { token, expires_at })
    }

    /// Who holds the token of a [`BrowserSession`].
    pub async fn browser_user(&self, token: &str, address: Option<IpAddr>) -> Result<Principal, Problem> {
        let caller = Caller { token: Token::new(token), address };
        if token.starts_with(Token::SIGN_IN_PREFIX) {
            self.authenticator.authenticate_sign_in(caller).await
        } else {
            self.authenticator.authenticate(caller).await
        }
    }

    /// Whoever holds a session's token may end it.
    pub async fn end_session(&self, token: Token) -> Result<(), Problem> {
        Ok(self.store.db().await?.delete_session(token.hash()).await?)
    }
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(create_portal_session))
}

/// Let one of a tenant's users into the portal
#[utoipa::path(post, path = "/v1/tenants/{tenant}/portal-sessions", tag = "Access", request_body = NewSession,
    responses((status = 201, body = PortalSession)))]
async fn create_portal_session(
    State(api): State<Api>,
    who: Principal,
    TenantPath(tenant): TenantPath,
    JsonBody(new): JsonBody<NewSession>,
) -> Result<(StatusCode, Reply<PortalSession>), Problem> {
    Ok((StatusCode::CREATED, Reply(api.create_session(&who, &tenant, new).await?)))
}
