//! The routes of endpoints and their secrets.

use axum::Json as Reply;
use axum::extract::State;
use axum::http::StatusCode;
use pombo_access::extract::{JsonBody, OptionalJsonBody, Query};
use pombo_access::{Principal, Problem};
use pombo_core::Json;
use pombo_core::json::Member;
use pombo_store::endpoints::EndpointState;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::view::READ_ONLY;
use super::{EndpointFields, EndpointSecret, EndpointView, PullToken, Rotation};
use crate::scope::{ItemPath, TenantPath};
use crate::{Api, Page, Paging};

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new()
        .routes(routes!(create_endpoint, list_endpoints))
        .routes(routes!(get_endpoint, put_endpoint, patch_endpoint, delete_endpoint))
        .routes(routes!(get_endpoint_secret))
        .routes(routes!(rotate_secret))
        .routes(routes!(end_overlap))
        .routes(routes!(replace_pull_token))
        .routes(routes!(list_all_endpoints))
        .merge(super::transfer::routes())
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ByState {
    #[param(inline)]
    state: Option<EndpointState>,
}

/// Create an endpoint, and its tenant if that is new
#[utoipa::path(post, path = "/v1/tenants/{tenant}/endpoints", tag = "Endpoints", request_body = EndpointFields,
    responses((status = 201, body = EndpointView)))]
async fn create_endpoint(
    State(api): State<Api>,
    who: Principal,
    TenantPath(tenant): TenantPath,
    JsonBody(fields): JsonBody<EndpointFields>,
) -> Result<(StatusCode, Reply<EndpointView>), Problem> {
    Ok((StatusCode::CREATED, Reply(api.create_endpoint(&who, &tenant, fields).await?)))
}

/// List a tenant's endpoints
#[utoipa::path(get, path = "/v1/tenants/{tenant}/endpoints", tag = "Endpoints", params(ByState, Paging),
    responses((status = 200, body = Page<EndpointView>)))]
async fn list_endpoints(
    State(api): State<Api>,
    who: Principal,
    TenantPath(tenant): TenantPath,
    Query(ByState { state }): Query<ByState>,
    Query(paging): Query<Paging>,
) -> Result<Reply<Page<EndpointView>>, Problem> {
    api.endpoints(&who, Some(&tenant), state, &paging).await.map(Reply)
}

/// List every tenant's endpoints, each with its backlog
#[utoipa::path(get, path = "/v1/endpoints", tag = "Operations", params(ByState, Paging),
    responses((status = 200, body = Page<EndpointView>)))]
async fn list_all_endpoints(
    State(api): State<Api>,
    who: Principal,
    Query(ByState { state }): Query<ByState>,
    Query(paging): Query<Paging>,
) -> Result<Reply<Page<EndpointView>>, Problem> {
    api.endpoints(&who, None, state, &paging).await.map(Reply)
}

/// Read an endpoint
#[utoipa::path(get, path = "/v1/tenants/{tenant}/endpoints/{id}", tag = "Endpoints",
    responses((status = 200, body = EndpointView)))]
async fn get_endpoint(
    State(api): State<Api>,
    who: Principal,
    ItemPath(tenant, id): ItemPath,
) -> Result<Reply<EndpointView>, Problem> {
    api.endpoint(&who, &tenant, &id).await.map(Reply)
}

/// Create or replace an endpoint under an id of your own
#[utoipa::path(put, path = "/v1/tenants/{tenant}/endpoints/{id}", tag = "Endpoints", request_body = EndpointFields,
    responses((status = 200, body = EndpointView), (status = 201, body = EndpointView)))]
async fn put_endpoint(
    State(api): State<Api>,
    who: Principal,
    ItemPath(tenant, id): ItemPath,
    JsonBody(body): JsonBody<Json>,
) -> Result<(StatusCode, Reply<EndpointView>), Problem> {
    let endpoint = api.put_endpoint(&who, &tenant, &id, READ_ONLY.decode(&body, &id)?).await?;
    Ok((if endpoint.secret.is_some() { StatusCode::CREATED } else { StatusCode::OK }, Reply(endpoint)))
}

/// Change some of an endpoint's fields
#[utoipa::path(patch, path = "/v1/tenants/{tenant}/endpoints/{id}", tag = "Endpoints", request_body = EndpointFields,
    responses((status = 200, body = EndpointView)))]
async fn patch_endpoint(
    State(api): State<Api>,
    who: Principal,
    ItemPath(tenant, id): ItemPath,
    JsonBody(patch): JsonBody<Json>,
) -> Result<Reply<EndpointView>, Problem> {
    let edit = |fields: EndpointFields| {
        // A template that is sent back as it was read must not lose its nulls to the merge.
        let current = Json::of(&fields);
        let current = current.node();
        let is_same =
            |field: &Member<'_>| current.child(&field.name).is_some_and(|it| it.same_as(&field.value));
        fields.patched(&READ_ONLY.strip(&patch, &id, is_same)?)
    };
    api.edit_endpoint(&who, &tenant, &id, edit).await.map(Reply)
}

/// Delete an endpoint, and cancel what waits for it
#[utoipa::path(delete, path = "/v1/tenants/{tenant}/endpoints/{id}", tag = "Endpoints", responses((status = 204)))]
async fn delete_endpoint(
    State(api): State<Api>,
    who: Principal,
    ItemPath(tenant, id): ItemPath,
) -> Result<StatusCode, Problem> {
    api.delete_endpoint(&who, &tenant, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Reveal an endpoint's secret
#[utoipa::path(get, path = "/v1/tenants/{tenant}/endpoints/{id}/secret", tag = "Endpoints",
    responses((status = 200, body = EndpointSecret)))]
async fn get_endpoint_secret(
    State(api): State<Api>,
    who: Principal,
    ItemPath(tenant, id): ItemPath,
) -> Result<Reply<EndpointSecret>, Problem> {
    api.reveal_endpoint_secret(&who, &tenant, &id).await.map(Reply)
}

/// Give an endpoint a new secret, and sign with both for a while
#[utoipa::path(post, path = "/v1/tenants/{tenant}/endpoints/{id}/secret/rotate", tag = "Endpoints",
    request_body = Option<Rotation>, responses((status = 200, body = EndpointSecret)))]
async fn rotate_secret(
    State(api): State<Api>,
    who: Principal,
    ItemPath(tenant, id): ItemPath,
    OptionalJsonBody(rotation): OptionalJsonBody<Rotation>,
) -> Result<Reply<EndpointSecret>, Problem> {
    api.rotate_secret(&who, &tenant, &id, rotation).await.map(Reply)
}

/// Give a pull endpoint a new token, in the place of its present one
#[utoipa::path(post, path = "/v1/tenants/{tenant}/endpoints/{id}/pull-token", tag = "Endpoints",
    responses((status = 200, body = PullToken)))]
async fn replace_pull_token(
    State(api): State<Api>,
    who: Principal,
    ItemPath(tenant, id): ItemPath,
) -> Result<Reply<PullToken>, Problem> {
    api.replace_pull_token(&who, &tenant, &id).await.map(Reply)
}

/// Stop signing with the secret before this one
#[utoipa::path(delete, path = "/v1/tenants/{tenant}/endpoints/{id}/secret/previous", tag = "Endpoints",
    responses((status = 204)))]
async fn end_overlap(
    State(api): State<Api>,
    who: Principal,
    ItemPath(tenant, id): ItemPath,
) -> Result<StatusCode, Problem> {
    api.end_overlap(&who, &tenant, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}
