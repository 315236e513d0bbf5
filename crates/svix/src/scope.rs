//! What a call's path names: an application, and perhaps one of its endpoints or messages.

use std::collections::HashMap;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use pombo_access::extract::Path;
use pombo_access::{Code, Principal, Problem};
use pombo_api::{EndpointView, EventWithOutcomes};
use pombo_core::{TenantId, ids};

use crate::state::Svix;

/// The path's parameters, by name.
pub struct Names(HashMap<String, String>);

impl Names {
    pub fn get(&self, parameter: &str) -> &str {
        self.0.get(parameter).map_or("", String::as_str)
    }
}

impl FromRequestParts<Svix> for Names {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, svix: &Svix) -> Result<Self, Problem> {
        Ok(Self(Path::from_request_parts(parts, svix).await?.0))
    }
}

/// A call about one application.
pub struct App {
    pub svix: Svix,
    pub who: Principal,
    pub tenant: TenantId,
    pub names: Names,
}

impl FromRequestParts<Svix> for App {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, svix: &Svix) -> Result<Self, Problem> {
        let who = Principal::from_request_parts(parts, svix).await?;
        let names = Names::from_request_parts(parts, svix).await?;
        let found = svix.directory.find(&who, names.get("app_id")).await?;
        let tenant = found.ok_or_else(|| Problem::not_found("application"))?.id.clone();
        Ok(Self { svix: svix.clone(), who, tenant, names })
    }
}

impl App {
    /// The endpoint that the path names.
    pub async fn endpoint(&self) -> Result<EndpointView, Problem> {
        self.svix.api.endpoint_named(&self.who, &self.tenant, self.names.get("endpoint_id")).await
    }

    /// The message that the path names, by its id or by its `eventId`.
    pub async fn message(&self) -> Result<EventWithOutcomes, Problem> {
        let Self { svix, who, tenant, names } = self;
        let name = names.get("msg_id");
        match svix.api.event(who, tenant, name).await {
            Err(problem) if problem.code == Code::NotFound => {
                svix.api.event(who, tenant, &message_id(tenant, name)).await
            }
            found => found,
        }
    }
}

/// The id of the message that has this `eventId`. It differs between tenants, since one receiver may serve several.
pub fn message_id(tenant: &TenantId, event_id: &str) -> String {
    ids::derive("msg", &[tenant.as_str().as_bytes(), event_id.as_bytes()])
}

/// `None` in the place of a 404.
pub fn if_found<T>(result: Result<T, Problem>) -> Result<Option<T>, Problem> {
    match result {
        Err(problem) if problem.code == Code::NotFound => Ok(None),
        other => other.map(Some),
    }
}
