//! Management operations and their HTTP form.
//!
//! An operation is a method of [`Api`] that takes the caller's `Principal` and checks its own permission, so the
//! portal, which calls the same methods, can do no more than the API. Beside each stands its route.

mod audit;
mod erasures;
mod log;
mod mask;
mod openapi;
mod page;
mod replays;
mod scope;
mod stats;

use std::time::Duration;

use axum::extract::FromRef;
use pombo_access::Authenticator;
use pombo_core::address::AddressRules;
use pombo_core::profile::Profiles;
use pombo_store::{Directory, Store};
use url::Url;
use utoipa_axum::router::OpenApiRouter;

pub use audit::audit;
pub use erasures::{Erasure, NewErasure};
pub use log::{
    Attempt, Delivery, DeliveryWithAttempts, EventOutcome, EventWithOutcomes, HIDDEN, LogFilter, NoDelivery,
    Request, TestEvent,
};
pub use mask::shown_url;
pub use openapi::complete_document;
pub use page::{Page, Paging};
pub use replays::{ReplayRange, ReplayTarget};
pub use scope::{ItemPath, TenantPath, find_endpoint};
pub use stats::{EndpointStats, StatsQuery, TenantStats};

#[derive(Clone)]
pub struct Api {
    pub store: Store,
    pub directory: Directory,
    pub authenticator: Authenticator,
    pub profiles: Profiles,
    pub default_profile: String,
    pub addresses: AddressRules,
    pub public_url: Url,
    pub retention: Duration,
}

impl FromRef<Api> for Authenticator {
    fn from_ref(api: &Api) -> Self {
        api.authenticator.clone()
    }
}

/// Every route, each with its part of the OpenAPI document.
pub fn routes() -> OpenApiRouter<Api> {
    let parts = [audit::routes(), erasures::routes(), log::routes(), replays::routes(), stats::routes()];
    parts.into_iter().fold(OpenApiRouter::new(), OpenApiRouter::merge)
}
