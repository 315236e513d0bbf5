//! Portal sessions: how a platform lets one of its customer's users in.
//!
//! The platform gets a token for the API, and a link for a browser. The link works once and gives the browser a
//! token of its own, so a link that stays in a history or a log is of no use.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::slice;
use std::time::Duration;

use axum::Json as Reply;
use axum::extract::{RawQuery, State};
use axum::http::StatusCode;
use pombo_access::extract::{JsonBody, OptionalJsonBody, Query};
use pombo_access::{Authenticator, Caller, Credential, Need, Principal, Problem, Token};
use pombo_core::ids::{check_label, check_name};
use pombo_core::{Invalid, Json, TenantId, Time};
use pombo_store::credentials::SessionHolder;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::Api;
use crate::audit::audit;
use crate::scope::{TenantPath, check_not_purging};

const LIFETIME: Duration = Duration::from_secs(3600);
const MAX_FEATURE_FLAGS: usize = 100;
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
    #[schema(min_length = 1)]
    pub user: String,
    /// Left out, `viewer`.
    #[serde(default)]
    pub role: PortalRole,
    /// A language tag, such as `pt-BR`.
    pub locale: Option<String>,
    /// The user also sees the event types that have one of these as their `feature_flag`.
    #[serde(default)]
    #[schema(max_items = 100)]
    pub feature_flags: Vec<String>,
    /// How long the token and the link last, if not an hour.
    #[serde(skip)]
    pub lifetime: Option<Duration>,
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
        if let Some(locale) = &new.locale {
            check_name("locale", locale)?;
        }
        if new.feature_flags.len() > MAX_FEATURE_FLAGS {
            return Err(
                Invalid::new("feature_flags", format!("has more than {MAX_FEATURE_FLAGS} entries")).into()
            );
        }
        new.feature_flags.iter().try_for_each(|flag| check_name("feature_flags", flag))?;
        let lifetime = new.lifetime.unwrap_or(LIFETIME);
        let holder = SessionHolder {
            tenant: TenantId::customer(tenant.as_str())?,
            user: new.user,
            role: <&str>::from(new.role).to_owned(),
            locale: new.locale,
            feature_flags: new.feature_flags,
        };
        let token = Token::generate(Token::SESSION_PREFIX);
        let link = Token::generate("");
        let key_id = match &who.credential {
            Credential::Key { id } => Some(id.as_str()),
            Credential::AdminKey | Credential::Portal { .. } | Credential::Pull { .. } => None,
        };

        let mut db = self.store.begin().await?;
        db.register_tenant(tenant).await?;
        check_not_purging(&mut db, tenant).await?;
        let expires_at = db
            .insert_session(&holder, key_id, Token::new(&token).hash(), Token::new(&link).hash(), lifetime)
            .await?
            .ok_or_else(Authenticator::refusal)?;
        let detail = Json::of(&BTreeMap::from([("role", &holder.role)]));
        audit(&mut db, who, Some(tenant), "portal_session.created", Some(&holder.user), Some(detail)).await?;
        db.commit().await?;
        Ok(PortalSession { url: self.link(&format!("/portal/enter/{link}")), token, expires_at })
    }

    /// Exchanges a link for a browser's token. `link` is the last segment of a session's URL, and `address` is the
    /// client's, for the rate limit.
    pub async fn redeem_link(&self, link: &str, address: Option<IpAddr>) -> Result<BrowserSession, Problem> {
        self.authenticator.limit_stranger(address)?;
        let token = Token::generate(Token::SESSION_PREFIX);
        let mut db = self.store.begin().await?;
        let redeemed = db.redeem_link(Token::new(link).hash(), Token::new(&token).hash(), LIFETIME).await?;
        let refusal = || Problem::unauthorized("the link is wrong, used or expired");
        let expires_at = redeemed.ok_or_else(refusal)?;
        let who = Principal::from(db.session_holder(Token::new(&token).hash()).await?.ok_or_else(refusal)?);
        audit(&mut db, &who, who.tenant.as_ref(), "portal.signed_in", None, None).await?;
        db.commit().await?;
        Ok(BrowserSession { token, expires_at })
    }

    /// Gives a browser a token that stands for an API key for a while, so that it need not keep the key.
    pub async fn sign_in(&self, key: Caller) -> Result<BrowserSession, Problem> {
        let who = self.authenticator.authenticate(key).await?;
        who.require(Need::Read, who.tenant.as_ref())?;
        let token = Token::generate(Token::SIGN_IN_PREFIX);
        let mut db = self.store.begin().await?;
        let expires_at =
            db.insert_sign_in(Token::new(&token).hash(), key.token.hash(), SIGN_IN_LIFETIME).await?;
        audit(&mut db, &who, who.tenant.as_ref(), "portal.signed_in", None, None).await?;
        db.commit().await?;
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

    /// Ends the sessions, tokens and unused links of `users`, or with `None` of all the tenant's users.
    pub async fn end_sessions(
        &self,
        who: &Principal,
        tenant: &TenantId,
        users: Option<&[String]>,
    ) -> Result<(), Problem> {
        who.require(Need::Administer, Some(tenant))?;
        for user in users.unwrap_or_default() {
            check_label("user", user)?;
        }
        self.end_and_audit(who, tenant, users).await
    }

    /// A tenant's user is signed out everywhere. An API key may be shared, so its other browsers stay signed in.
    pub async fn sign_out(&self, who: &Principal, token: Token) -> Result<(), Problem> {
        if let (Credential::Portal { user, .. }, Some(tenant)) = (&who.credential, &who.tenant) {
            self.end_and_audit(who, tenant, Some(slice::from_ref(user))).await?;
        }
        Ok(self.store.db().await?.delete_session(token.hash()).await?)
    }

    async fn end_and_audit(
        &self,
        who: &Principal,
        tenant: &TenantId,
        users: Option<&[String]>,
    ) -> Result<(), Problem> {
        let mut db = self.store.begin().await?;
        let ended = db.delete_sessions(tenant, users).await?;
        let user = users.and_then(|users| ended.first().or(users.first())).map(String::as_str);
        let detail = Json::of(&BTreeMap::from([("ended", ended.len())]));
        audit(&mut db, who, Some(tenant), "portal_session.ended", user, Some(detail)).await?;
        Ok(db.commit().await?)
    }
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(create_portal_session, end_portal_sessions))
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

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Whose {
    /// Left out, every user of the tenant.
    user: Option<String>,
}

/// End the portal sessions and unused links of a user, or of the whole tenant
#[utoipa::path(delete, path = "/v1/tenants/{tenant}/portal-sessions", tag = "Access", params(Whose),
    responses((status = 204)))]
async fn end_portal_sessions(
    State(api): State<Api>,
    who: Principal,
    TenantPath(tenant): TenantPath,
    Query(whose): Query<Whose>,
    RawQuery(query): RawQuery,
    OptionalJsonBody(body): OptionalJsonBody<Json>,
) -> Result<StatusCode, Problem> {
    // If the body were ignored, a call that names its user there would sign everyone out.
    if !body.node().members().is_empty() {
        return Err(Invalid::new("", "this call takes no body; give `user` in the query").into());
    }
    // A bare `+` is a plus to `Query`, as people paste it, and a space to the libraries that write queries.
    let query = query.unwrap_or_default();
    let with_spaces = url::form_urlencoded::parse(query.as_bytes()).map(|(_, user)| user.into_owned());
    let readings: Option<Vec<_>> = whose.user.map(|user| [user].into_iter().chain(with_spaces).collect());
    api.end_sessions(&who, &tenant, readings.as_deref()).await?;
    Ok(StatusCode::NO_CONTENT)
}
