//! The profiles that an endpoint can have.

use std::collections::BTreeMap;

use axum::Json as Reply;
use axum::extract::State;
use pombo_access::{Need, Principal, Problem};
use pombo_core::Json;
use pombo_core::profile::Profile;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::{Api, Page};

/// The wire format that receivers see.
#[derive(Serialize, ToSchema)]
#[schema(as = Profile)]
pub struct ProfileView {
    pub name: String,
    /// It applies where neither an endpoint nor its tenant names a profile.
    pub default: bool,
    /// The body's template.
    pub body: Option<Json>,
    pub user_agent: String,
    /// Templates of the headers besides the signature's.
    pub headers: BTreeMap<String, String>,
    /// `scheme`, `header`, `tolerance` and the rest, as in the settings.
    #[schema(value_type = Object)]
    pub signature: Json,
    pub timeout_seconds: f64,
    /// The waits between attempts.
    pub retry_seconds: Vec<f64>,
    pub honour_retry_after: bool,
    pub circuit_breaker: bool,
    pub disable_on_gone: bool,
    pub disable_after_seconds: Option<f64>,
}

impl Api {
    /// Every profile, in the order of their names.
    pub fn profile_views(&self, who: &Principal) -> Result<Vec<ProfileView>, Problem> {
        who.require(Need::Read, who.tenant.as_ref())?;
        Ok(self.profiles.iter().map(|profile| self.profile_view(profile)).collect())
    }

    fn profile_view(&self, profile: &Profile) -> ProfileView {
        let definition = profile.definition.clone();
        ProfileView {
            name: profile.name.clone(),
            default: profile.name == self.default_profile,
            body: Json::parse(definition.body.as_bytes()).ok(),
            user_agent: definition.user_agent,
            headers: definition.headers,
            signature: Json::of(&definition.signature),
            timeout_seconds: definition.timeout.as_secs_f64(),
            retry_seconds: profile.retry.iter().map(|delay| delay.as_secs_f64()).collect(),
            honour_retry_after: definition.honour_retry_after,
            circuit_breaker: definition.circuit_breaker,
            disable_on_gone: definition.disable_on_gone,
            disable_after_seconds: definition.disable_after.map(|after| after.as_secs_f64()),
        }
    }
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(list_profiles))
}

/// List the profiles, on one page
#[utoipa::path(get, path = "/v1/profiles", tag = "Endpoints", responses((status = 200, body = Page<ProfileView>)))]
async fn list_profiles(State(api): State<Api>, who: Principal) -> Result<Reply<Page<ProfileView>>, Problem> {
    Ok(Reply(Page { data: api.profile_views(&who)?, next: None }))
}
