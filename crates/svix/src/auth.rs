//! Links to the portal, and tokens that reach one application.

use std::time::Duration;

use axum::Json as Reply;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::post;
use pombo_access::extract::OptionalJsonBody;
use pombo_access::{Caller, Credential, Need, Principal, Problem};
use pombo_api::{NewSession, PortalRole};
use pombo_core::{Invalid, ids};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::applications::ApplicationIn;
use crate::error::Result;
use crate::scope::Names;
use crate::state::Svix;

const DAY_SECONDS: u64 = 24 * 3600;
const DEFAULT_EXPIRY: u64 = 7 * DAY_SECONDS;
const MAX_EXPIRY: u64 = 28 * DAY_SECONDS;

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct AppPortalAccessIn {
    /// Is created if the path names none.
    application: Option<ApplicationIn>,
    feature_flags: Option<Vec<String>>,
    /// In seconds.
    #[schema(default = 604_800, minimum = 1, maximum = 2_419_200)]
    expiry: Option<u64>,
    read_only: Option<bool>,
    /// Unless it has `ManageEndpoint`, the token only reads.
    capabilities: Option<Vec<String>>,
    /// How the audit log names the user.
    session_id: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct AppPortalAccessOut {
    /// Opens Pombo's portal, once.
    url: String,
    token: String,
}

pub fn routes() -> OpenApiRouter<Svix> {
    OpenApiRouter::new()
        .routes(routes!(app_portal_access))
        .routes(routes!(logout))
        // The same call, as early SDKs make it.
        .route("/api/v1/auth/dashboard-access/{app_id}", post(app_portal_access))
}

/// Let one of an application's users into the portal
#[utoipa::path(post, path = "/api/v1/auth/app-portal-access/{app_id}", tag = "Authentication", request_body = AppPortalAccessIn,
    responses((status = 200, body = AppPortalAccessOut)))]
async fn app_portal_access(
    State(svix): State<Svix>,
    (who, caller): (Principal, Caller),
    names: Names,
    OptionalJsonBody(given): OptionalJsonBody<AppPortalAccessIn>,
) -> Result<Reply<AppPortalAccessOut>> {
    who.require(Need::Administer, who.tenant.as_ref())?;
    let expiry = given.expiry.unwrap_or(DEFAULT_EXPIRY);
    if !(1..=MAX_EXPIRY).contains(&expiry) {
        return Err(Invalid::new("expiry", format!("must be from 1 to {MAX_EXPIRY} seconds")).into());
    }
    let tenant = svix.find_or_create((&who, caller), names.get("app_id"), given.application).await?;
    let may_manage = given.capabilities.is_none_or(|all| all.iter().any(|each| each == "ManageEndpoint"));
    let session = NewSession {
        // Signing out ends all of a user's sessions, so users whom nobody has named must not share a name.
        user: given.session_id.unwrap_or_else(|| ids::random(ids::UNNAMED_USER)),
        role: if may_manage && given.read_only != Some(true) {
            PortalRole::Admin
        } else {
            PortalRole::Viewer
        },
        locale: None,
        feature_flags: given.feature_flags.unwrap_or_default(),
        lifetime: Some(Duration::from_secs(expiry)),
    };
    let session = svix.api.create_session(&who, &tenant, session).await?;
    Ok(Reply(AppPortalAccessOut { url: session.url, token: session.token }))
}

/// End the portal token that makes this call
#[utoipa::path(post, path = "/api/v1/auth/logout", tag = "Authentication", responses((status = 204)))]
async fn logout(State(svix): State<Svix>, who: Principal, caller: Caller) -> Result<StatusCode> {
    if !matches!(who.credential, Credential::Portal { .. }) {
        return Err(Problem::new(StatusCode::FORBIDDEN, "only a portal token can log out").into());
    }
    svix.api.sign_out(&who, caller.token).await?;
    Ok(StatusCode::NO_CONTENT)
}
