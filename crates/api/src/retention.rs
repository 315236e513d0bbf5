//! How long the fleet keeps events. This call is the only way to shorten that.

use axum::Json as Reply;
use axum::extract::State;
use pombo_access::extract::JsonBody;
use pombo_access::{Need, Principal, Problem};
use pombo_core::{Json, Time, format_retention, parse_retention};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::Api;
use crate::audit::audit;

#[derive(Serialize, ToSchema)]
struct Retention {
    #[schema(example = "30d")]
    retention: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewRetention {
    /// From `1s` to `3650d`.
    #[schema(example = "7d")]
    retention: String,
    /// Says what would go, and changes nothing.
    #[serde(default)]
    dry_run: bool,
}

/// A change of the retention, with what is older than the new one and so is to be dropped.
#[derive(Serialize, ToSchema)]
struct RetentionChange {
    previous: String,
    retention: String,
    applied: bool,
    /// Counted up to a million.
    events: i64,
    /// The deliveries of those events that have not ended.
    waiting_deliveries: i64,
    rejected_messages: i64,
    /// When the last of those events is due to go. They go by whole periods, which a longer retention made longer.
    dropped_by: Option<Time>,
}

impl Api {
    async fn retention(&self, who: &Principal) -> Result<Retention, Problem> {
        who.require(Need::Read, None)?;
        Ok(Retention { retention: format_retention(self.store.db().await?.retention().await?) })
    }

    async fn set_retention(&self, who: &Principal, new: &NewRetention) -> Result<RetentionChange, Problem> {
        who.require(Need::Administer, None)?;
        let retention = parse_retention(&new.retention).map_err(|error| error.within("retention"))?;
        let mut db = self.store.begin().await?;
        let older = db.older_than(Time::now() - retention).await?;
        let change = RetentionChange {
            previous: format_retention(db.retention().await?),
            retention: format_retention(retention),
            applied: !new.dry_run,
            events: older.events,
            waiting_deliveries: older.waiting_deliveries,
            rejected_messages: older.rejected_messages,
            dropped_by: older
                .period_ends
                .filter(|_| older.events > 0)
                .map(|ends| Time::now().max(ends + retention)),
        };
        if change.applied && change.retention != change.previous {
            db.set_retention(retention).await?;
            audit(&mut db, who, None, "retention.changed", None, Some(Json::of(&change))).await?;
            db.commit().await?;
        }
        Ok(change)
    }
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(get_retention, put_retention))
}

/// Get how long events are kept
#[utoipa::path(get, path = "/v1/retention", tag = "Operations", responses((status = 200, body = Retention)))]
async fn get_retention(State(api): State<Api>, who: Principal) -> Result<Reply<Retention>, Problem> {
    api.retention(&who).await.map(Reply)
}

/// Change how long events are kept
///
/// What is older than a shorter retention is dropped for good, with the deliveries that still wait for it.
#[utoipa::path(put, path = "/v1/retention", tag = "Operations", request_body = NewRetention,
    responses((status = 200, body = RetentionChange)))]
async fn put_retention(
    State(api): State<Api>,
    who: Principal,
    JsonBody(new): JsonBody<NewRetention>,
) -> Result<Reply<RetentionChange>, Problem> {
    api.set_retention(&who, &new).await.map(Reply)
}
