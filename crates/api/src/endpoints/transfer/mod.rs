//! Moves tenants and endpoints in and out in bulk. What an export gives, an import takes.

mod export;
mod import;
mod line;

use axum::Json as Reply;
use axum::extract::State;
use pombo_access::extract::{JsonBody, Query};
use pombo_access::{Principal, Problem};
use pombo_core::Json;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::{Api, Page, Paging};
use import::{Import, Imported};

pub(super) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(import_endpoints)).routes(routes!(export_endpoints))
}

/// Create many tenants and endpoints
///
/// Only adds: what exists, or was imported before, is kept as it is. A line that is refused does not stop the others.
#[utoipa::path(post, path = "/v1/import", tag = "Operations", request_body = Import,
    responses((status = 200, body = Imported)))]
async fn import_endpoints(
    State(api): State<Api>,
    who: Principal,
    JsonBody(import): JsonBody<Import>,
) -> Result<Reply<Imported>, Problem> {
    api.import(&who, import).await.map(Reply)
}

/// List every tenant and endpoint as an import takes them, with their secrets
///
/// In the order of the tenants' ids, and then of the endpoints'.
#[utoipa::path(get, path = "/v1/export", tag = "Operations", params(Paging),
    responses((status = 200, body = Page<Json>)))]
async fn export_endpoints(
    State(api): State<Api>,
    who: Principal,
    Query(paging): Query<Paging>,
) -> Result<Reply<Page<Json>>, Problem> {
    api.export(&who, &paging).await.map(Reply)
}
