//! The backlog: how much is waiting, across the fleet and for each endpoint.

use pombo_core::{EndpointKey, Stamp, TenantId, Time};
use serde::Serialize;
use tokio_postgres::Row;
use utoipa::ToSchema;

use crate::functions::with_schema;
use crate::param::column;
use crate::{Db, Result};

/// The start of a query that reads `classed`, which counts the waiting rows by endpoint and state. Every row is read.
const CLASSED: &str = "
    WITH counted AS (
        SELECT endpoint, place, due_at > now() AS later, failures > 0 AS has_failed, count(*) AS n,
               min(stamp) FILTER (WHERE resend = 0) AS oldest,
               min(due_at) FILTER (WHERE NOT manual) AS since
        FROM waiting GROUP BY 1, 2, 3, 4
    ), classed AS (
        SELECT e.tenant, e.id, e.deleted_at, n, oldest,
               place IN ('live', 'bulk') AS queued, place = 'held' AND e.failing AS stalled,
               CASE WHEN g.is_pulled THEN 'held'
                    WHEN place IN ('leased', 'paced') THEN 'due'
                    WHEN later AND (place <> 'held' OR has_failed) THEN 'retrying'
                    WHEN place = 'held' AND (later OR NOT g.is_open) THEN 'held'
                    ELSE 'due' END AS state,
               CASE WHEN since IS NOT NULL THEN greatest(since, g.open_since) END AS since
        FROM counted
        LEFT JOIN functions.endpoint_gates() g ON g.key = endpoint
        LEFT JOIN endpoints e ON e.key = endpoint
    )";

#[derive(Clone, Copy, Debug, Default)]
pub struct Backlog {
    /// In flight, or waiting for a worker or for room at a receiver.
    pub due: i64,
    /// The part of `due` that waits for room at a failing endpoint, which more workers would not speed up.
    pub stalled: i64,
    /// Waiting out a retry's delay.
    pub retrying: i64,
    /// Held on purpose: paused, scheduled, limited, ordered, behind an open circuit, or for a batch or a pull.
    pub held: i64,
    pub oldest_due_seconds: f64,
    /// The oldest due delivery whose job is still in a work queue, for which no receiver can be blamed.
    pub oldest_queued_seconds: f64,
}

#[derive(Serialize, ToSchema)]
pub struct LaggingEndpoint {
    pub tenant: TenantId,
    pub endpoint_id: String,
    /// Its deliveries that have not ended.
    pub waiting: i64,
    /// Those of them that are neither held on purpose nor waiting to be retried.
    pub due: i64,
    /// When the oldest event that waits for it was accepted.
    pub waiting_since: Time,
}

#[derive(Serialize, ToSchema)]
pub struct DueAtEndpoint {
    pub tenant: TenantId,
    /// Its id.
    pub endpoint: String,
    pub due: i64,
}

/// What waits for an endpoint.
#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
#[schema(as = Backlog)]
pub struct EndpointBacklog {
    /// Deliveries that have not ended, counted up to 10,000.
    pub waiting: i64,
    /// Since when the longest-waiting of the held ones has been due.
    pub oldest_due_at: Option<Time>,
}

impl Db {
    /// The backlog of each of these endpoints, in order. Each takes a bounded part of an index.
    pub async fn backlogs(&mut self, endpoints: &[EndpointKey]) -> Result<Vec<EndpointBacklog>> {
        let sql = "
            SELECT (SELECT count(*) FROM (SELECT FROM waiting WHERE endpoint = e.key LIMIT 10000) counted),
                   (SELECT min(first) FROM unnest('{true,false}'::boolean[]) keyed, LATERAL (
                        SELECT due_at FROM waiting
                        WHERE place = 'held' AND endpoint = e.key AND (ordering_key IS NOT NULL) = keyed
                          AND due_at > functions.manual_due_at() AND due_at <= now()
                        ORDER BY due_at LIMIT 1) held (first))
            FROM unnest($1) WITH ORDINALITY e (key, n) ORDER BY e.n";
        let rows = self.all(&with_schema(sql), &[&endpoints]).await?;
        Ok(column(&rows, |row| EndpointBacklog { waiting: row.get(0), oldest_due_at: row.get(1) }))
    }

    pub async fn backlog(&mut self) -> Result<Backlog> {
        let sql = format!(
            "{CLASSED}
             SELECT coalesce(sum(n) FILTER (WHERE state = 'due'), 0)::bigint,
                    coalesce(sum(n) FILTER (WHERE state = 'due' AND stalled), 0)::bigint,
                    coalesce(sum(n) FILTER (WHERE state = 'retrying'), 0)::bigint,
                    coalesce(sum(n) FILTER (WHERE state = 'held'), 0)::bigint,
                    greatest(0, date_part('epoch', now() - min(since) FILTER (WHERE state = 'due'))),
                    greatest(0, date_part('epoch', now() - min(since) FILTER (WHERE state = 'due' AND queued)))
             FROM classed"
        );
        let row = self.one(&with_schema(&sql), &[]).await?;
        Ok(Backlog {
            due: row.get(0),
            stalled: row.get(1),
            retrying: row.get(2),
            held: row.get(3),
            oldest_due_seconds: row.get(4),
            oldest_queued_seconds: row.get(5),
        })
    }

    /// The endpoints that are furthest behind, and those that have the most due.
    ///
    /// The first are ranked by how many deliveries are due times how long the oldest has been, so that neither a busy
    /// endpoint's requests in flight nor one old retry come first. Then by how many wait for any reason.
    pub async fn rank_endpoints(&mut self, most: i64) -> Result<(Vec<LaggingEndpoint>, Vec<DueAtEndpoint>)> {
        let sql = format!(
            "{CLASSED}, summed AS (
                 SELECT tenant, id, sum(n)::bigint AS waiting, min(oldest) AS oldest,
                        coalesce(sum(n) FILTER (WHERE state = 'due'), 0)::bigint AS due,
                        greatest(0, date_part('epoch', now() - min(since) FILTER (WHERE state = 'due'))) AS seconds
                 FROM classed WHERE id IS NOT NULL AND deleted_at IS NULL GROUP BY 1, 2
             )
             (SELECT *, false AS by_size FROM summed WHERE oldest IS NOT NULL
              ORDER BY due * seconds DESC, waiting DESC, oldest LIMIT $1)
             UNION ALL (SELECT *, true FROM summed WHERE due > 0 ORDER BY due DESC LIMIT $1)"
        );
        let lagging = |row: &Row| LaggingEndpoint {
            tenant: row.get("tenant"),
            endpoint_id: row.get("id"),
            waiting: row.get("waiting"),
            due: row.get("due"),
            waiting_since: row.get::<_, Stamp>("oldest").time(),
        };
        let large = |row: &Row| DueAtEndpoint {
            tenant: row.get("tenant"),
            endpoint: row.get("id"),
            due: row.get("due"),
        };
        let rows = self.all(&with_schema(&sql), &[&most]).await?;
        let (by_size, by_lag): (Vec<_>, Vec<_>) = rows.into_iter().partition(|row| row.get("by_size"));
        Ok((column(&by_lag, lagging), column(&by_size, large)))
    }
}
