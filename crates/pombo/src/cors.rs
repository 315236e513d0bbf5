//! Lets the platform's own pages call the API from a browser, with a portal token.

use std::time::Duration;

use axum::http::HeaderValue;
use axum::http::header::RETRY_AFTER;
use axum::http::request::Parts;
use pombo_portal::FrameOrigin;
use tower_http::cors::{AllowHeaders, AllowMethods, AllowOrigin, CorsLayer};

/// No cookie is allowed, so a page can do only what its token can.
pub fn allow(origins: Vec<FrameOrigin>) -> CorsLayer {
    let is_allowed = move |origin: &HeaderValue, request: &Parts| {
        let is_api = ["/v1/", "/api/v1/"].iter().any(|prefix| request.uri.path().starts_with(prefix));
        is_api && origin.to_str().is_ok_and(|origin| origins.iter().any(|site| site.covers(origin)))
    };
    CorsLayer::new()
        .allow_origin(AllowOrigin::predicate(is_allowed))
        .allow_methods(AllowMethods::mirror_request())
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([RETRY_AFTER])
        .max_age(Duration::from_secs(600))
}
