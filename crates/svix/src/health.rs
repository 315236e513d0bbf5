//! Health checks, which take no token.

use axum::Json as Reply;
use axum::extract::State;
use axum::http::StatusCode;
use serde_json::{Value, json};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::error::Result;
use crate::state::Svix;

pub fn routes() -> OpenApiRouter<Svix> {
    OpenApiRouter::new().routes(routes!(health)).routes(routes!(ping))
}

/// Whether messages can be taken, which needs only the database
#[utoipa::path(method(get, head), path = "/api/v1/health", tag = "Health", security(), responses((status = 200, body = Object)))]
async fn health(State(svix): State<Svix>) -> Result<Reply<Value>> {
    svix.directory.version().await?;
    Ok(Reply(json!({"database": {"status": "ok"}})))
}

/// Whether the process answers
#[utoipa::path(method(get, head), path = "/api/v1/health/ping", tag = "Health", security(), responses((status = 204)))]
async fn ping() -> StatusCode {
    StatusCode::NO_CONTENT
}
