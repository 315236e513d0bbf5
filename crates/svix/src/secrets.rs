//! An endpoint's signing secret.

use axum::Json as Reply;
use axum::http::header::USER_AGENT;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use pombo_access::extract::OptionalJsonBody;
use pombo_api::{EndpointSecret, Rotation};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::error::Result;
use crate::scope::App;
use crate::state::Svix;

#[derive(Serialize, ToSchema)]
struct EndpointSecretOut {
    /// Of an Ed25519 key, the public half.
    key: String,
}

impl From<EndpointSecret> for EndpointSecretOut {
    fn from(secret: EndpointSecret) -> Self {
        Self { key: secret.public_key.unwrap_or(secret.secret) }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct EndpointSecretRotateIn {
    /// Left out, a new one is made.
    key: Option<String>,
    /// How long the old one signs too. With 0, every old one stops at once.
    #[schema(default = 86_400)]
    grace_period_seconds: Option<u32>,
}

/// Svix takes a secret with or without its prefix, and always shows it with one.
pub fn with_prefix(secret: String) -> String {
    if secret.contains('_') { secret } else { format!("whsec_{secret}") }
}

pub fn routes() -> OpenApiRouter<Svix> {
    OpenApiRouter::new().routes(routes!(get_secret)).routes(routes!(rotate_secret))
}

/// Read an endpoint's secret
#[utoipa::path(get, path = "/api/v1/app/{app_id}/endpoint/{endpoint_id}/secret", tag = "Endpoint", responses((status = 200, body = EndpointSecretOut)))]
async fn get_secret(app: App) -> Result<Reply<EndpointSecretOut>> {
    let id = app.endpoint().await?.id;
    let revealed = app.svix.api.reveal_endpoint_secret(&app.who, &app.tenant, &id).await?;
    Ok(Reply(revealed.into()))
}

/// Rotate an endpoint's secret
#[utoipa::path(post, path = "/api/v1/app/{app_id}/endpoint/{endpoint_id}/secret/rotate", tag = "Endpoint",
    request_body = EndpointSecretRotateIn, responses((status = 204), (status = 200, description = "For the SDKs from 2.0 on", body = EndpointSecretOut)))]
async fn rotate_secret(
    app: App,
    headers: HeaderMap,
    OptionalJsonBody(given): OptionalJsonBody<EndpointSecretRotateIn>,
) -> Result<Response> {
    let rotation = Rotation {
        overlap_seconds: given.grace_period_seconds,
        secret: given.key.map(with_prefix),
        may_add_to_overlap: true,
    };
    let rotated =
        app.svix.api.rotate_secret(&app.who, &app.tenant, &app.endpoint().await?.id, rotation).await?;
    Ok(if expects_the_key(&headers) {
        Reply(EndpointSecretOut::from(rotated)).into_response()
    } else {
        StatusCode::NO_CONTENT.into_response()
    })
}

/// Svix's server answers a rotation with a 204, on which its own SDKs fail since 2.0.
fn expects_the_key(headers: &HeaderMap) -> bool {
    let version = headers.get(USER_AGENT).and_then(|agent| agent.to_str().ok()?.strip_prefix("svix-libs/"));
    version.and_then(|version| version.split('.').next()?.parse::<u32>().ok()) >= Some(2)
}
