//! The two routes that a pull token can call.

use axum::Json as Reply;
use axum::extract::State;
use axum::http::StatusCode;
use pombo_access::extract::{JsonBody, OptionalJsonBody};
use pombo_access::{Caller, Principal, Problem};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::ack::Ack;
use super::{PullRequest, Pulled};
use crate::Api;
use crate::scope::ItemPath;

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(pull_events)).routes(routes!(ack_events))
}

/// Take a pull endpoint's next events
///
/// Each is leased to the caller, and is given again unless it is acked in time.
#[utoipa::path(post, path = "/v1/tenants/{tenant}/endpoints/{id}/pull", tag = "Endpoints",
    request_body = Option<PullRequest>, responses((status = 200, body = Pulled)))]
async fn pull_events(
    State(api): State<Api>,
    who: Principal,
    caller: Caller,
    ItemPath(tenant, id): ItemPath,
    OptionalJsonBody(request): OptionalJsonBody<PullRequest>,
) -> Result<Reply<Pulled>, Problem> {
    api.pull((&who, caller), &tenant, &id, request).await.map(Reply)
}

/// Say that pulled events have been dealt with
#[utoipa::path(post, path = "/v1/tenants/{tenant}/endpoints/{id}/ack", tag = "Endpoints", request_body = Ack,
    responses((status = 204)))]
async fn ack_events(
    State(api): State<Api>,
    who: Principal,
    ItemPath(tenant, id): ItemPath,
    JsonBody(ack): JsonBody<Ack>,
) -> Result<StatusCode, Problem> {
    api.ack(&who, &tenant, &id, ack).await?;
    Ok(StatusCode::NO_CONTENT)
}
