//! Management operations and their HTTP form.
//!
//! An operation is a method of [`Api`] that takes the caller's `Principal` and checks its own permission, so the
//! portal, which calls the same methods, can do no more than the API. Beside each stands its route.

mod audit;
mod backlog;
mod change;
mod connections;
mod endpoints;
mod erasures;
mod event_types;
mod keys;
mod log;
mod mask;
mod openapi;
mod padding;
mod page;
mod pause;
mod preview;
mod profiles;
mod query;
mod rejected;
mod replays;
mod retention;
mod scope;
mod sent_back;
mod sessions;
mod stats;
mod tenants;
mod turns;

use std::sync::Arc;

use axum::extract::FromRef;
use axum::http::header::CACHE_CONTROL;
use axum::middleware::{from_fn_with_state, map_response};
use axum::response::{IntoResponse, Response};
use pombo_access::Authenticator;
use pombo_broker::Broker;
use pombo_core::address::AddressRules;
use pombo_core::profile::Profiles;
use pombo_store::{Store, TenantCache};
use url::Url;
use utoipa_axum::router::OpenApiRouter;

pub use backlog::FleetBacklog;
pub use connections::{Connection, ConnectionSecret, NewConnection};
pub use endpoints::{EndpointFields, EndpointSecret, EndpointView, Health, Rotation};
pub use erasures::{Erasure, NewErasure};
pub use event_types::EventTypeFields;
pub use keys::{CreatedKey, KeyRole, NewKey};
pub use log::{
    Attempt, Delivery, DeliveryWithAttempts, EventOutcome, EventWithOutcomes, LogFilter, NoDelivery, Request,
    TestEvent,
};
pub use openapi::complete_document;
pub use page::{Page, Paging};
pub use pause::Pause;
pub use preview::{Preview, PreviewRequest};
pub use profiles::ProfileView;
pub use rejected::{Discarded, RejectedMessage, Requeued, WhichRejected};
pub use replays::{ReplayRange, ReplayTarget};
pub use sessions::{BrowserSession, NewSession, PortalRole, PortalSession};
pub use stats::{EndpointStats, StatsQuery, TenantStats};
pub use tenants::TenantFields;
pub use turns::{Turns, set_aside};

#[derive(Clone)]
pub struct Api {
    pub store: Store,
    pub broker: Broker,
    pub tenant_cache: TenantCache,
    pub authenticator: Authenticator,
    pub profiles: Profiles,
    pub default_profile: String,
    pub addresses: AddressRules,
    pub public_url: Url,
    /// The names of the sources, whose rejected messages can be requeued.
    pub sources: Vec<String>,
    pub turns: Turns,
}

impl Api {
    /// The public address of a path. The public URL may have a path of its own.
    fn link(&self, path: &str) -> String {
        format!("{}{path}", self.public_url.as_str().trim_end_matches('/'))
    }
}

impl FromRef<Api> for Authenticator {
    fn from_ref(api: &Api) -> Self {
        api.authenticator.clone()
    }
}

/// Every route, each with its part of the OpenAPI document.
pub fn routes() -> OpenApiRouter<Api> {
    let parts = [
        audit::routes(),
        backlog::routes(),
        connections::routes(),
        endpoints::routes(),
        erasures::routes(),
        event_types::routes(),
        keys::routes(),
        log::routes(),
        pause::routes(),
        preview::routes(),
        profiles::routes(),
        rejected::routes(),
        replays::routes(),
        retention::routes(),
        sessions::routes(),
        stats::routes(),
        tenants::routes(),
    ];
    let routes = parts.into_iter().fold(OpenApiRouter::new(), OpenApiRouter::merge);
    let paths = Arc::new(routes.get_openapi().paths.clone());
    routes
        .route_layer(from_fn_with_state(paths, query::refuse_unknown))
        .route_layer(from_fn_with_state(Turns::for_reads(), set_aside))
        .layer(map_response(forbid_caching))
}

/// Replies hold secrets and personal data.
async fn forbid_caching(response: Response) -> impl IntoResponse {
    ([(CACHE_CONTROL, "no-store")], response)
}
