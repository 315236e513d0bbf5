//! What is waiting across the fleet, for the operator.

use std::time::Duration;

use axum::Json as Reply;
use axum::extract::State;
use pombo_access::{Need, Principal, Problem};
use pombo_store::backlog::{Backlog, DueAtEndpoint, LaggingEndpoint};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::Api;

const ENDPOINTS_NAMED: i64 = 20;
/// Short, since the operator needs the other figures most when the broker hangs.
const BROKER_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Serialize, ToSchema)]
pub struct FleetBacklog {
    /// Deliveries that wait only for a worker, or are in flight.
    pub due: i64,
    /// Deliveries that wait out a retry's delay.
    pub retrying: i64,
    /// Deliveries that are held on purpose.
    pub held: i64,
    pub oldest_due_seconds: f64,
    /// Messages that ingest has yet to take. Null while the broker is away.
    pub intake: Option<u64>,
    /// Messages that could not become events.
    pub rejected: i64,
    /// 20 endpoints: first those with many deliveries long due, and then those with many waiting for any reason.
    pub furthest_behind: Vec<LaggingEndpoint>,
    /// The 20 endpoints that have the most due.
    pub largest: Vec<DueAtEndpoint>,
}

impl Api {
    pub async fn backlog(&self, who: &Principal) -> Result<FleetBacklog, Problem> {
        who.require(Need::Read, None)?;
        let in_broker =
            tokio::time::timeout(BROKER_TIMEOUT, self.broker.intake_depth()).await.ok().and_then(Result::ok);
        let mut db = self.store.db().await?;
        let Backlog { due, retrying, held, oldest_due_seconds, .. } = db.backlog().await?;
        let parked = db.count_parked().await?;
        let (furthest_behind, largest) = db.rank_endpoints(ENDPOINTS_NAMED).await?;
        Ok(FleetBacklog {
            due,
            retrying,
            held,
            oldest_due_seconds,
            intake: in_broker.map(|messages| messages + parked.waiting.unsigned_abs()),
            rejected: parked.rejected,
            furthest_behind,
            largest,
        })
    }
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(get_backlog))
}

/// Get what is waiting across the fleet
#[utoipa::path(get, path = "/v1/backlog", tag = "Operations", responses((status = 200, body = FleetBacklog)))]
async fn get_backlog(State(api): State<Api>, who: Principal) -> Result<Reply<FleetBacklog>, Problem> {
    api.backlog(&who).await.map(Reply)
}
