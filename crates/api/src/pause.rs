//! Pauses a tenant or the whole fleet. Events are still accepted, and their deliveries keep their attempts.

use axum::Json as Reply;
use axum::extract::State;
use pombo_access::extract::{JsonBody, Query};
use pombo_access::{Need, Principal, Problem};
use pombo_core::{Invalid, TenantId};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::Api;
use crate::audit::audit;

#[derive(Serialize, ToSchema)]
pub struct Pause {
    /// Null for the fleet.
    pub tenant: Option<TenantId>,
    pub paused: bool,
    /// While the fleet is paused, so is a tenant that has no pause of its own.
    pub fleet_paused: bool,
}

impl Api {
    /// Pauses or resumes a tenant, or with `None` the fleet.
    pub async fn set_paused(
        &self,
        who: &Principal,
        tenant: Option<&TenantId>,
        paused: bool,
    ) -> Result<Pause, Problem> {
        let mut db = self.begin_change(who, Need::Administer, tenant).await?;
        db.set_paused(tenant, paused).await?;
        let subject = if tenant.is_some() { "tenant" } else { "fleet" };
        let action = format!("{subject}.{}", if paused { "paused" } else { "resumed" });
        audit(&mut db, who, tenant, &action, None, None).await?;
        let fleet_paused = db.is_fleet_paused().await?;
        db.commit().await?;
        Ok(Pause { tenant: tenant.cloned(), paused, fleet_paused })
    }

    pub async fn pause_of(&self, who: &Principal, tenant: Option<&TenantId>) -> Result<Pause, Problem> {
        who.require(Need::Read, tenant)?;
        let mut db = self.store.db().await?;
        let fleet_paused = db.is_fleet_paused().await?;
        let paused = match tenant {
            Some(tenant) => db.tenant(tenant).await?.is_some_and(|stored| stored.paused),
            None => fleet_paused,
        };
        Ok(Pause { tenant: tenant.cloned(), paused, fleet_paused })
    }
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(get_pause, pause)).routes(routes!(resume))
}

#[derive(Deserialize, ToSchema, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct PauseScope {
    /// Left out, the whole fleet.
    tenant: Option<String>,
}

impl PauseScope {
    fn tenant(&self) -> Result<Option<TenantId>, Invalid> {
        self.tenant.as_deref().map(TenantId::any).transpose()
    }
}

/// Read whether a tenant or the fleet is paused
#[utoipa::path(get, path = "/v1/pause", tag = "Operations", params(PauseScope), responses((status = 200, body = Pause)))]
async fn get_pause(
    State(api): State<Api>,
    who: Principal,
    Query(scope): Query<PauseScope>,
) -> Result<Reply<Pause>, Problem> {
    api.pause_of(&who, scope.tenant()?.as_ref()).await.map(Reply)
}

/// Hold the deliveries of a tenant or of the fleet
#[utoipa::path(post, path = "/v1/pause", tag = "Operations", request_body = PauseScope,
    responses((status = 200, body = Pause)))]
async fn pause(
    State(api): State<Api>,
    who: Principal,
    JsonBody(scope): JsonBody<PauseScope>,
) -> Result<Reply<Pause>, Problem> {
    api.set_paused(&who, scope.tenant()?.as_ref(), true).await.map(Reply)
}

/// End the pause of a tenant or of the fleet
#[utoipa::path(post, path = "/v1/resume", tag = "Operations", request_body = PauseScope,
    responses((status = 200, body = Pause)))]
async fn resume(
    State(api): State<Api>,
    who: Principal,
    JsonBody(scope): JsonBody<PauseScope>,
) -> Result<Reply<Pause>, Problem> {
    api.set_paused(&who, scope.tenant()?.as_ref(), false).await.map(Reply)
}
