//! How endpoints are keeping up. Counts and latency are added up from the minutes in `endpoint_stats`.

use std::time::Duration;

use pombo_core::{EndpointKey, TenantId, Time};
use serde::Serialize;
use tokio_postgres::Row;
use utoipa::ToSchema;

use crate::{Db, Result};

const SUMS: &str = "sum(succeeded)::bigint AS succeeded, sum(failed)::bigint AS failed,
                    sum(total_ms)::bigint AS total_ms, max(max_ms) AS max_ms";

/// Attempts over some time. The rate and the latencies are null where there was none.
#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct Tally {
    pub succeeded: i64,
    pub failed: i64,
    /// From 0 to 1.
    pub success_rate: Option<f64>,
    pub mean_ms: Option<f64>,
    pub max_ms: Option<i32>,
}

#[derive(Serialize, ToSchema)]
pub struct StatsBucket {
    pub starts_at: Time,
    #[serde(flatten)]
    pub tally: Tally,
}

#[derive(Serialize, ToSchema)]
pub struct EndpointTally {
    pub endpoint_id: String,
    #[serde(flatten)]
    pub tally: Tally,
}

impl Db {
    /// The whole, and every bucket that overlaps the time, oldest first. Buckets are aligned to midnight in UTC.
    pub async fn endpoint_stats(
        &mut self,
        endpoint: EndpointKey,
        since: Time,
        until: Time,
        width: Duration,
    ) -> Result<(Tally, Vec<StatsBucket>)> {
        const WIDTH: &str = "make_interval(secs => $4)";
        let sql = format!(
            "SELECT starts_at, {SUMS}
             FROM generate_series(date_bin({WIDTH}, $2, 'epoch'), $3 - interval '1 us', {WIDTH}) starts_at
             LEFT JOIN LATERAL (
                 SELECT * FROM endpoint_stats
                 WHERE endpoint = $1 AND minute >= starts_at AND minute < starts_at + {WIDTH} OFFSET 0) minutes ON true
             GROUP BY ROLLUP (starts_at) ORDER BY starts_at NULLS FIRST"
        );
        let rows = self.all(&sql, &[&endpoint, &since, &until, &width.as_secs_f64()]).await?;
        let bucket = |row: &Row| StatsBucket { starts_at: row.get("starts_at"), tally: tally(row) };
        Ok((tally(&rows[0]), rows[1..].iter().map(bucket).collect()))
    }

    /// The attempts of every minute that overlaps the time.
    pub async fn endpoint_tally(&mut self, endpoint: EndpointKey, since: Time, until: Time) -> Result<Tally> {
        let sql = format!(
            "SELECT {SUMS} FROM endpoint_stats WHERE endpoint = $1 AND minute >= date_trunc('minute', $2) AND minute < $3"
        );
        Ok(tally(&self.one(&sql, &[&endpoint, &since, &until]).await?))
    }

    /// One for each of the tenant's endpoints, or for `only` those, newest first.
    pub async fn tenant_stats(
        &mut self,
        tenant: &TenantId,
        only: Option<&[EndpointKey]>,
        since: Time,
    ) -> Result<Vec<EndpointTally>> {
        let sql = format!(
            "SELECT e.id, sums.* FROM endpoints e, LATERAL (
                 SELECT {SUMS} FROM endpoint_stats WHERE endpoint = e.key AND minute >= date_trunc('minute', $2)) sums
             WHERE e.tenant = $1 AND e.deleted_at IS NULL AND ($3 IS NULL OR e.key = ANY ($3)) ORDER BY e.key DESC"
        );
        let rows = self.all(&sql, &[tenant, &since, &only]).await?;
        Ok(rows.iter().map(|row| EndpointTally { endpoint_id: row.get("id"), tally: tally(row) }).collect())
    }
}

fn tally(row: &Row) -> Tally {
    let sum = |column| row.get::<_, Option<i64>>(column).unwrap_or(0);
    let succeeded = sum("succeeded");
    let failed = sum("failed");
    let share = |amount: i64| (succeeded + failed > 0).then(|| amount as f64 / (succeeded + failed) as f64);
    Tally {
        succeeded,
        failed,
        success_rate: share(succeeded),
        mean_ms: share(sum("total_ms")),
        max_ms: row.get("max_ms"),
    }
}
