//! The HTTP API of Svix's open-source server, under `/api/v1`.
//!
//! Each route only translates: it calls the operations that Pombo's own API calls, which check the permissions. An
//! application is a tenant, a message is an event, and an endpoint is an endpoint.

mod applications;
mod attempts;
mod auth;
mod deliveries;
mod directory;
mod endpoints;
mod error;
mod event_types;
mod fields;
mod headers;
mod health;
mod list;
mod messages;
mod openapi;
mod publish;
mod scan;
mod scope;
mod secrets;
mod state;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::middleware::{from_fn_with_state, map_response};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use pombo_access::Problem;
use pombo_api::{Api, Repeats, Turns, answer_repeats, isolate_call};
use pombo_ingest::HttpState;
use pombo_store::Store;
use tower_service::Service;
use utoipa_axum::router::OpenApiRouter;

use error::Error;
use state::Svix;

/// `store` is for looking up the application of each message, so it should be the delivery path's.
pub fn router(api: Api, intake: HttpState, store: Store) -> Router {
    let parts = [
        applications::routes(),
        attempts::routes(),
        auth::routes(),
        deliveries::routes(),
        endpoints::routes(),
        event_types::routes(),
        headers::routes(),
        health::routes(),
        messages::routes(),
        secrets::routes(),
    ];
    let management = (parts.into_iter().fold(OpenApiRouter::new(), OpenApiRouter::merge))
        .route_layer(from_fn_with_state(Turns::for_reads(), isolate_call))
        .route_layer(from_fn_with_state(Repeats::new(&api).whatever_the_body(), answer_repeats))
        .route_layer(map_response(async |response: Response| ([(CACHE_CONTROL, "no-store")], response)));
    // These two calls come with every message, and so take no turn and keep no reply.
    let all = management.merge(publish::routes()).merge(applications::creation());
    let (routes, document) = all.route_layer(map_response(error::translate)).split_for_parts();

    let document =
        ([(CONTENT_TYPE, "application/json")], axum::body::Bytes::from(openapi::complete(document)));
    let routes = routes
        .route("/api/v1/openapi.json", get(async || document))
        .with_state(Svix::new(api, intake, store));
    let unknown = async || Error::from(Problem::not_found("path"));
    routes.clone().route("/api/v1/{*rest}", any(without_last_slash).with_state(routes.fallback(unknown)))
}

/// Older SDKs end each path with a slash.
async fn without_last_slash(State(mut routes): State<Router>, mut request: Request) -> Response {
    let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
    let target = format!("{}{query}", request.uri().path().trim_end_matches('/'));
    *request.uri_mut() = target.parse().expect("a path is still one without its last slash");
    routes.call(request).await.into_response()
}
