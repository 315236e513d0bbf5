//! Management operations and their HTTP form.
//!
//! An operation is a method of [`Api`] that takes the caller's `Principal` and checks its own permission, so the
//! portal, which calls the same methods, can do no more than the API. Beside each stands its route.

mod alerts;
mod api;
mod audit;
mod backlog;
mod change;
mod connections;
mod csv;
mod endpoints;
mod erasures;
mod event_types;
mod fields;
mod idempotency;
mod keys;
mod log;
mod mask;
mod openapi;
mod padding;
mod page;
mod pause;
mod preview;
mod profiles;
mod pull;
mod query;
mod rejected;
mod replays;
mod retention;
mod retractions;
mod scope;
mod sent_back;
mod sessions;
mod stats;
mod tenants;
mod turns;
mod usage;

use std::sync::Arc;

use axum::http::header::CACHE_CONTROL;
use axum::middleware::{from_fn_with_state, map_response};
use axum::response::{IntoResponse, Response};
use utoipa_axum::router::OpenApiRouter;

pub use self::csv::csv_of;
pub use alerts::{AlertEmail, MailSubscription};
pub use api::Api;
pub use backlog::FleetBacklog;
pub use connections::{Connection, ConnectionSecret, NewConnection};
pub use endpoints::{EndpointFields, EndpointSecret, EndpointView, Health, PullToken, Rotation};
pub use erasures::{Erasure, NewErasure};
pub use event_types::EventTypeFields;
pub use idempotency::{KEYS_LAST, Repeats, answer_repeats};
pub use keys::{CreatedKey, KeyRole, NewKey};
pub use log::{
    Attempt, AttemptAt, Delivery, DeliveryWithAttempts, EventOutcome, EventPage, EventWithOutcomes, IdMatch,
    ListedEvent, LogFilter, NoDelivery, Request, Step, TestEvent,
};
pub use openapi::complete_document;
pub use page::{Page, Paging};
pub use pause::Pause;
pub use preview::{Preview, PreviewRequest};
pub use profiles::ProfileView;
pub use pull::Pulls;
pub use rejected::{Discarded, RejectedMessage, Requeued, WhichRejected};
pub use replays::{ReplayRange, ReplayTarget};
pub use retractions::NewRetraction;
pub use sessions::{BrowserSession, NewSession, PortalRole, PortalSession};
pub use stats::{EndpointCounts, EndpointStats, StatsQuery, TenantStats};
pub use tenants::TenantFields;
pub use turns::{Turns, isolate_call};
pub use usage::UsageQuery;

/// Every route, each with its part of the OpenAPI document.
pub fn routes() -> OpenApiRouter<Api> {
    let parts = [
        alerts::routes(),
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
        pull::routes(),
        rejected::routes(),
        replays::routes(),
        retention::routes(),
        retractions::routes(),
        sessions::routes(),
        stats::routes(),
        tenants::routes(),
        usage::routes(),
    ];
    let routes = parts.into_iter().fold(OpenApiRouter::new(), OpenApiRouter::merge);
    let paths = Arc::new(routes.get_openapi().paths.clone());
    routes
        .route_layer(from_fn_with_state(Turns::for_reads(), isolate_call))
        .route_layer(from_fn_with_state(paths.clone(), csv::answer_lists))
        .route_layer(from_fn_with_state(paths, query::refuse_unknown))
        .layer(map_response(forbid_caching))
}

/// Replies hold secrets and personal data.
async fn forbid_caching(response: Response) -> impl IntoResponse {
    ([(CACHE_CONTROL, "no-store")], response)
}
