//! Every page, by its address. A form is posted to its own page, which shows it again if it has a mistake.

mod access;
mod account;
mod advanced;
mod audit;
mod catalogue;
mod connections;
mod deliveries;
mod downloads;
mod endpoints;
mod events;
mod fleet;
mod format;
mod keys;
mod labels;
mod mail;
mod replay;
mod retractions;
mod samples;
mod secret;
mod settings;
mod test_event;
mod usage;
mod way;

use std::sync::Arc;

use axum::Router;
use axum::http::StatusCode;
use axum::routing::{get, post};
use pombo_access::Problem;

use crate::site::Site;

pub fn routes() -> Router<Arc<Site>> {
    Router::new()
        .route("/", get(access::home))
        .route("/enter/{link}", get(access::show_link).post(access::enter))
        .route("/sign-in", get(access::show_sign_in).post(access::sign_in))
        .route("/sign-out", post(access::sign_out))
        .route("/mail/{token}", get(mail::show).post(mail::confirm))
        .route("/mail/{token}/unsubscribe", get(mail::show).post(mail::unsubscribe))
        .route("/fleet", get(fleet::overview))
        .route("/search", get(fleet::find_id))
        .route("/tenants", get(fleet::tenants))
        .route("/tenants.csv", get(downloads::tenants))
        .route("/usage", get(usage::of_fleet))
        .route("/usage.csv", get(downloads::fleet_usage))
        .route("/retractions", get(retractions::list).post(retractions::count))
        .route("/retractions/start", post(retractions::start))
        .route("/rejected", get(fleet::rejected).post(fleet::requeue))
        .route("/rejected/discard", post(fleet::discard))
        .route("/audit", get(audit::of_fleet))
        .route("/audit.csv", get(downloads::fleet_audit))
        .nest("/t/{tenant}", of_tenant())
        .method_not_allowed_fallback(async || Problem::new(StatusCode::METHOD_NOT_ALLOWED, "wrong method"))
        .fallback(async || Problem::not_found("page"))
}

fn of_tenant() -> Router<Arc<Site>> {
    Router::new()
        .route("/", get(endpoints::list))
        .route("/endpoints.csv", get(downloads::endpoints))
        .route("/new-endpoint", get(settings::blank).post(settings::create))
        .nest("/endpoints/{id}", of_endpoint())
        .route("/deliveries", get(deliveries::list))
        .route("/deliveries.csv", get(downloads::deliveries))
        .route("/deliveries/{id}", get(deliveries::show).post(deliveries::show_signed))
        .route("/deliveries/{id}/resend", post(deliveries::resend))
        .route("/deliveries/{id}/cancel", post(deliveries::cancel))
        .route("/events", get(events::find))
        .route("/events.csv", get(downloads::events))
        .route("/catalogue", get(catalogue::show))
        .route("/connections", get(connections::list).post(connections::create))
        .route("/connections/{id}/delete", post(connections::delete))
        .route("/usage", get(usage::of_tenant))
        .route("/usage.csv", get(downloads::tenant_usage))
        .route("/audit", get(audit::of_tenant))
        .route("/audit.csv", get(downloads::tenant_audit))
        .route("/account", get(account::edit).post(account::save))
        .route("/account/keys", get(keys::list).post(keys::create))
        .route("/account/keys/{id}/revoke", post(keys::revoke))
        .route("/account/delete", get(account::ask_to_delete).post(account::delete))
}

fn of_endpoint() -> Router<Arc<Site>> {
    Router::new()
        .route("/", get(endpoints::overview))
        .route("/pause", post(endpoints::pause))
        .route("/verify", post(endpoints::verify))
        .route("/delete", post(endpoints::delete))
        .route("/settings", get(settings::edit).post(settings::save))
        .route("/format", get(format::edit).post(format::save))
        .route("/format/preview", post(format::preview))
        .route("/test", get(test_event::show).post(test_event::send))
        .route("/secret", get(secret::show))
        .route("/secret/rotate", post(secret::rotate))
        .route("/secret/pull-token", post(secret::replace_pull_token))
        .route("/secret/end-overlap", post(secret::end_overlap))
        .route("/recover", post(replay::recover))
        .route("/replay", get(replay::show).post(replay::start))
        .route("/replay/{replay}/cancel", post(replay::cancel))
}
