//! Counts, success rate and latency of attempts over time.

use std::time::Duration;

use axum::Json as Reply;
use axum::extract::State;
use pombo_access::extract::Query;
use pombo_access::{Need, Principal, Problem};
use pombo_core::{EndpointKey, Invalid, TenantId, Time};
use pombo_store::stats::{EndpointTally, StatsBucket, Tally};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::Api;
use crate::scope::{ItemPath, TenantPath, find_endpoint};

const DAY: Duration = Duration::from_hours(24);
const MAX_BUCKETS: u32 = 1500;

#[derive(Clone, Copy, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct StatsQuery {
    /// By default, a day before `until`.
    #[param(inline)]
    pub since: Option<Time>,
    /// By default, now.
    #[param(inline)]
    pub until: Option<Time>,
    /// The width of a bucket. There may be 1,500 buckets at most.
    #[param(minimum = 1, maximum = 65535, default = 60)]
    pub bucket_minutes: Option<u16>,
}

#[derive(Serialize, ToSchema)]
pub struct EndpointStats {
    /// All the buckets together.
    #[serde(flatten)]
    pub total: Tally,
    /// Oldest first, the empty ones included.
    pub buckets: Vec<StatsBucket>,
}

#[derive(Serialize, ToSchema)]
pub struct TenantStats {
    /// A day ago.
    pub since: Time,
    pub endpoints: Vec<EndpointTally>,
}

pub struct EndpointCounts {
    pub attempts: Tally,
    /// The deliveries that wait now, counted up to 10,000.
    pub waiting: i64,
}

impl StatsQuery {
    fn check(self) -> Result<(Time, Time, Duration), Invalid> {
        let until = self.until.unwrap_or_else(Time::now);
        let since = self.since.unwrap_or(until - DAY);
        let width = Duration::from_mins(self.bucket_minutes.unwrap_or(60).into());
        if since >= until || since < Time::EPOCH {
            return Err(Invalid::new("since", "must be before `until`, and in 1970 or later"));
        }
        if until.since(since) > width * MAX_BUCKETS {
            return Err(Invalid::new(
                "bucket_minutes",
                format!("would make more than {MAX_BUCKETS} buckets"),
            ));
        }
        Ok((since, until, width))
    }
}

impl Api {
    pub async fn endpoint_stats(
        &self,
        who: &Principal,
        tenant: &TenantId,
        endpoint: &str,
        query: StatsQuery,
    ) -> Result<EndpointStats, Problem> {
        who.require(Need::Read, Some(tenant))?;
        let (since, until, width) = query.check()?;
        let mut db = self.store.snapshot().await?;
        let endpoint = find_endpoint(&mut db, tenant, endpoint).await?.key;
        let (total, buckets) = db.endpoint_stats(endpoint, since, until, width).await?;
        Ok(EndpointStats { total, buckets })
    }

    /// Like [`Self::endpoint_stats`] for any length of time, with no buckets.
    pub async fn endpoint_counts(
        &self,
        who: &Principal,
        tenant: &TenantId,
        endpoint: &str,
        (since, until): (Time, Time),
    ) -> Result<EndpointCounts, Problem> {
        who.require(Need::Read, Some(tenant))?;
        let mut db = self.store.snapshot().await?;
        let endpoint = find_endpoint(&mut db, tenant, endpoint).await?.key;
        let attempts = db.endpoint_tally(endpoint, since.max(Time::EPOCH), until.max(Time::EPOCH)).await?;
        Ok(EndpointCounts { attempts, waiting: db.backlogs(&[endpoint]).await?[0].waiting })
    }

    /// Each endpoint costs a day of minutes, so a caller that shows a few names them in `only`.
    pub async fn tenant_stats(
        &self,
        who: &Principal,
        tenant: &TenantId,
        only: Option<&[EndpointKey]>,
    ) -> Result<TenantStats, Problem> {
        who.require(Need::Read, Some(tenant))?;
        let since = Time::now() - DAY;
        Ok(TenantStats {
            since,
            endpoints: self.store.snapshot().await?.tenant_stats(tenant, only, since).await?,
        })
    }
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(get_endpoint_stats)).routes(routes!(get_tenant_stats))
}

/// Get an endpoint's attempts over time
#[utoipa::path(get, path = "/v1/tenants/{tenant}/endpoints/{id}/stats", tag = "Endpoints", params(StatsQuery),
    responses((status = 200, body = EndpointStats)))]
async fn get_endpoint_stats(
    State(api): State<Api>,
    who: Principal,
    ItemPath(tenant, id): ItemPath,
    Query(query): Query<StatsQuery>,
) -> Result<Reply<EndpointStats>, Problem> {
    api.endpoint_stats(&who, &tenant, &id, query).await.map(Reply)
}

/// Get the last day's attempts at each of a tenant's endpoints
#[utoipa::path(get, path = "/v1/tenants/{tenant}/stats", tag = "Endpoints",
    responses((status = 200, body = TenantStats)))]
async fn get_tenant_stats(
    State(api): State<Api>,
    who: Principal,
    TenantPath(tenant): TenantPath,
) -> Result<Reply<TenantStats>, Problem> {
    api.tenant_stats(&who, &tenant, None).await.map(Reply)
}
