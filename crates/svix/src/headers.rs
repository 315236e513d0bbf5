//! An endpoint's own headers. Svix shows all their values but for a few names, so those are the only ones that stay hidden.

use std::collections::BTreeMap;

use axum::Json as Reply;
use axum::http::StatusCode;
use pombo_access::extract::JsonBody;
use pombo_api::EndpointFields;
use pombo_core::mask::MASK;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::error::Result;
use crate::scope::App;
use crate::state::Svix;

const SENSITIVE: [&str; 6] = [
    "authorization",
    "proxy-authenticate",
    "proxy-authorization",
    "www-authenticate",
    "x-api-key",
    "x-auth-token",
];

/// A null removes a header.
pub type Headers = BTreeMap<String, Option<String>>;

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct EndpointHeadersIn {
    #[schema(value_type = Object)]
    headers: Headers,
    /// Only in a patch.
    delete_headers: Option<Vec<String>>,
}

#[derive(Serialize, ToSchema)]
struct EndpointHeadersOut {
    headers: BTreeMap<String, String>,
    /// The names of the headers whose values are not shown.
    sensitive: Vec<String>,
}

pub fn with_headers(mut fields: EndpointFields, changes: Headers) -> EndpointFields {
    let headers = fields.headers.get_or_insert_default();
    let shown = fields.shown_headers.get_or_insert_default();
    headers.retain(|name, _| !changes.keys().any(|changed| changed.eq_ignore_ascii_case(name)));
    for (name, value) in changes {
        if !SENSITIVE.contains(&name.to_ascii_lowercase().as_str()) {
            shown.push(name.clone());
        }
        headers.extend(value.map(|value| (name, value)));
    }
    fields
}

impl App {
    async fn edit_headers(&self, edit: impl FnOnce(EndpointFields) -> EndpointFields) -> Result<StatusCode> {
        let id = self.endpoint().await?.id;
        self.svix.api.edit_endpoint(&self.who, &self.tenant, &id, |stored| Ok(edit(stored))).await?;
        Ok(StatusCode::NO_CONTENT)
    }
}

pub fn routes() -> OpenApiRouter<Svix> {
    OpenApiRouter::new().routes(routes!(get_headers, put_headers, patch_headers))
}

/// Read an endpoint's headers
#[utoipa::path(get, path = "/api/v1/app/{app_id}/endpoint/{endpoint_id}/headers", tag = "Endpoint", responses((status = 200, body = EndpointHeadersOut)))]
async fn get_headers(app: App) -> Result<Reply<EndpointHeadersOut>> {
    let (hidden, headers): (BTreeMap<_, _>, _) =
        app.endpoint().await?.headers.into_iter().partition(|(_, value)| value == MASK);
    Ok(Reply(EndpointHeadersOut { headers, sensitive: hidden.into_keys().collect() }))
}

/// Replace an endpoint's headers
#[utoipa::path(put, path = "/api/v1/app/{app_id}/endpoint/{endpoint_id}/headers", tag = "Endpoint", request_body = EndpointHeadersIn,
    responses((status = 204)))]
async fn put_headers(app: App, JsonBody(given): JsonBody<EndpointHeadersIn>) -> Result<StatusCode> {
    app.edit_headers(|stored| with_headers(EndpointFields { headers: None, ..stored }, given.headers)).await
}

/// Set or remove some of an endpoint's headers
#[utoipa::path(patch, path = "/api/v1/app/{app_id}/endpoint/{endpoint_id}/headers", tag = "Endpoint", request_body = EndpointHeadersIn,
    responses((status = 204)))]
async fn patch_headers(app: App, JsonBody(given): JsonBody<EndpointHeadersIn>) -> Result<StatusCode> {
    let removals = given.delete_headers.into_iter().flatten().map(|name| (name, None));
    let changes = removals.chain(given.headers).collect();
    app.edit_headers(|stored| with_headers(stored, changes)).await
}
