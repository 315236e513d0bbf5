//! Every page, by its address. A form is posted to its own page, which shows it again if it has a mistake.

mod access;
mod advanced;
mod audit;
mod catalogue;
mod connections;
mod deliveries;
mod endpoints;
mod events;
mod fleet;
mod format;
mod labels;
mod mail;
mod replay;
mod samples;
mod secret;
mod settings;
mod test_event;

use std::sync::Arc;

use axum::Router;
use axum::http::StatusCode;
use axum::routing::{get, post};
use pombo_access::Problem;

use crate::site::Site;

pub fn routes() -> Router<Arc<Site>> {
    let endpoint = Router::new()
        .route("/", get(endpoints::overview))
        .route("/pause", post(endpoints::pause))
        .route("/delete", post(endpoints::delete))
        .route("/settings", get(settings::edit).post(settings::save))
        .route("/format", get(format::edit).post(format::save))
        .route("/format/preview", post(format::preview))
        .route("/test", get(test_event::show).post(test_event::send))
        .route("/secret", get(secret::show))
        .route("/secret/rotate", post(secret::rotate))
        .route("/secret/end-overlap", post(secret::end_overlap))
        .route("/replay", get(replay::show).post(replay::start))
        .route("/replay/{replay}/cancel", post(replay::cancel));
    let tenant = Router::new()
        .route("/", get(endpoints::list))
        .route("/new-endpoint", get(settings::blank).post(settings::create))
        .nest("/endpoints/{id}", endpoint)
        .route("/deliveries", get(deliveries::list))
        .route("/deliveries/{id}", get(deliveries::show).post(deliveries::show_signed))
        .route("/deliveries/{id}/resend", post(deliveries::resend))
        .route("/deliveries/{id}/cancel", post(deliveries::cancel))
        .route("/events", get(events::find))
        .route("/catalogue", get(catalogue::show))
        .route("/connections", get(connections::list).post(connections::create))
        .route("/connections/{id}/delete", post(connections::delete))
        .route("/audit", get(audit::of_tenant));
    Router::new()
        .route("/", get(access::home))
        .route("/enter/{link}", get(access::show_link).post(access::enter))
        .route("/sign-in", get(access::show_sign_in).post(access::sign_in))
        .route("/sign-out", post(access::sign_out))
        .route("/mail/{token}", get(mail::show).post(mail::confirm))
        .route("/mail/{token}/unsubscribe", get(mail::show).post(mail::unsubscribe))
        .route("/fleet", get(fleet::overview))
        .route("/tenants", get(fleet::tenants))
        .route("/rejected", get(fleet::rejected).post(fleet::requeue))
        .route("/rejected/discard", post(fleet::discard))
        .route("/audit", get(audit::of_fleet))
        .nest("/t/{tenant}", tenant)
        .method_not_allowed_fallback(async || Problem::new(StatusCode::METHOD_NOT_ALLOWED, "wrong method"))
        .fallback(async || Problem::not_found("page"))
}
