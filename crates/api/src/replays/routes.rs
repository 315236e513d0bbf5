//! Replays over HTTP. A job can be read under its tenant, and by the operator under `/v1/replays`.

use axum::Json as Reply;
use axum::extract::State;
use axum::http::StatusCode;
use pombo_access::extract::{JsonBody, OptionalJsonBody, Path, Query};
use pombo_access::{Principal, Problem};
use pombo_core::delivery::Selection;
use pombo_core::{TenantId, Time};
use pombo_store::replay::Replay;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::{ReplayRange, ReplayTarget};
use crate::scope::{ItemPath, TenantPath};
use crate::{Api, Page, Paging};

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new()
        .routes(routes!(replay_endpoint))
        .routes(routes!(recover_endpoint))
        .routes(routes!(replay_tenant_or_fleet))
        .routes(routes!(list_tenant_replays))
        .routes(routes!(get_tenant_replay))
        .routes(routes!(cancel_tenant_replay))
        .routes(routes!(list_replays))
        .routes(routes!(get_replay))
        .routes(routes!(cancel_replay))
}

type Accepted = Result<(StatusCode, Reply<Replay>), Problem>;

fn accepted(replay: Replay) -> (StatusCode, Reply<Replay>) {
    (StatusCode::ACCEPTED, Reply(replay))
}

/// `since`, `until` and `only` are as for one endpoint.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct WideReplay {
    /// Left out, the whole fleet.
    tenant: Option<String>,
    since: Option<Time>,
    until: Option<Time>,
    only: Option<Selection>,
}

/// Replay events to an endpoint
#[utoipa::path(post, path = "/v1/tenants/{tenant}/endpoints/{id}/replay", tag = "Replays",
    request_body = Option<ReplayRange>, responses((status = 202, body = Replay)))]
async fn replay_endpoint(
    State(api): State<Api>,
    who: Principal,
    ItemPath(tenant, id): ItemPath,
    OptionalJsonBody(range): OptionalJsonBody<ReplayRange>,
) -> Accepted {
    api.start_replay(&who, ReplayTarget::Endpoint(&tenant, &id), range).await.map(accepted)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Recovery {
    /// Failed events from before this time are left alone.
    since: Option<Time>,
}

/// Send a receiver that has been fixed everything that it has not received
///
/// Enables the endpoint, closes its circuit, and sends what is exhausted, waits for a retry or is held. A pause stays.
#[utoipa::path(post, path = "/v1/tenants/{tenant}/endpoints/{id}/recover", tag = "Replays",
    request_body = Option<Recovery>, responses((status = 202, body = Replay)))]
async fn recover_endpoint(
    State(api): State<Api>,
    who: Principal,
    ItemPath(tenant, id): ItemPath,
    OptionalJsonBody(Recovery { since }): OptionalJsonBody<Recovery>,
) -> Accepted {
    api.recover(&who, &tenant, &id, since).await.map(accepted)
}

/// Replay events to every endpoint of a tenant, or of the fleet
#[utoipa::path(post, path = "/v1/replay", tag = "Replays", request_body = WideReplay,
    responses((status = 202, body = Replay)))]
async fn replay_tenant_or_fleet(
    State(api): State<Api>,
    who: Principal,
    JsonBody(WideReplay { tenant, since, until, only }): JsonBody<WideReplay>,
) -> Accepted {
    let tenant = tenant.as_deref().map(TenantId::any).transpose()?;
    let target = tenant.as_ref().map_or(ReplayTarget::Fleet, ReplayTarget::Tenant);
    api.start_replay(&who, target, ReplayRange { since, until, only }).await.map(accepted)
}

/// List a tenant's replays
#[utoipa::path(get, path = "/v1/tenants/{tenant}/replays", tag = "Replays", params(Paging),
    responses((status = 200, body = Page<Replay>)))]
async fn list_tenant_replays(
    State(api): State<Api>,
    who: Principal,
    TenantPath(tenant): TenantPath,
    Query(paging): Query<Paging>,
) -> Result<Reply<Page<Replay>>, Problem> {
    api.replays(&who, Some(&tenant), &paging).await.map(Reply)
}

/// Get a tenant's replay, with its progress
#[utoipa::path(get, path = "/v1/tenants/{tenant}/replays/{id}", tag = "Replays",
    responses((status = 200, body = Replay)))]
async fn get_tenant_replay(
    State(api): State<Api>,
    who: Principal,
    ItemPath(tenant, id): ItemPath,
) -> Result<Reply<Replay>, Problem> {
    api.replay(&who, Some(&tenant), &id).await.map(Reply)
}

/// Cancel a tenant's replay
///
/// The deliveries that are back in line already, some hundreds at most for each endpoint, still go out.
#[utoipa::path(post, path = "/v1/tenants/{tenant}/replays/{id}/cancel", tag = "Replays",
    responses((status = 202, body = Replay)))]
async fn cancel_tenant_replay(
    State(api): State<Api>,
    who: Principal,
    ItemPath(tenant, id): ItemPath,
) -> Accepted {
    api.cancel_replay(&who, Some(&tenant), &id).await.map(accepted)
}

/// List the replays of the fleet and of every tenant
#[utoipa::path(get, path = "/v1/replays", tag = "Replays", params(Paging),
    responses((status = 200, body = Page<Replay>)))]
async fn list_replays(
    State(api): State<Api>,
    who: Principal,
    Query(paging): Query<Paging>,
) -> Result<Reply<Page<Replay>>, Problem> {
    api.replays(&who, None, &paging).await.map(Reply)
}

/// Get any replay, with its progress
#[utoipa::path(get, path = "/v1/replays/{id}", tag = "Replays", responses((status = 200, body = Replay)))]
async fn get_replay(
    State(api): State<Api>,
    who: Principal,
    Path(id): Path<String>,
) -> Result<Reply<Replay>, Problem> {
    api.replay(&who, None, &id).await.map(Reply)
}

/// Cancel any replay
#[utoipa::path(post, path = "/v1/replays/{id}/cancel", tag = "Replays", responses((status = 202, body = Replay)))]
async fn cancel_replay(State(api): State<Api>, who: Principal, Path(id): Path<String>) -> Accepted {
    api.cancel_replay(&who, None, &id).await.map(accepted)
}
