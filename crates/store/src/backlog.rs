//! How much is waiting across the fleet.

use pombo_core::{Stamp, TenantId, Time};
use serde::Serialize;
use tokio_postgres::Row;
use utoipa::ToSchema;

use crate::{Db, Result};

/// Up to a query of `classed`, which counts the waiting rows by endpoint and state. It reads every one of them.
const CLASSED: &str = "
    WITH counted AS (
        SELECT endpoint, place, due_at > now() AS later, failures > 0 AS has_failed, count(*) AS n,
               min(stamp) FILTER (WHERE resend = 0) AS oldest,
               min(due_at) FILTER (WHERE NOT manual) AS since
        FROM waiting GROUP BY 1, 2, 3, 4
    ), classed AS (
        SELECT e.tenant, e.id, e.deleted_at, n, oldest,
               place IN ('live', 'bulk') AS queued, place = 'held' AND e.failing AS stalled,
               CASE WHEN place IN ('leased', 'paced') THEN 'due'
                    WHEN later AND (place <> 'held' OR has_failed) THEN 'retrying'
                    WHEN place = 'held' AND (later OR g.closed OR g.paced) THEN 'held'
                    ELSE 'due' END AS state,
               CASE WHEN since IS NOT NULL THEN greatest(since, g.open_since) END AS since
        FROM counted LEFT JOIN endpoint_gates g ON g.key = endpoint LEFT JOIN endpoints e ON e.key = endpoint
    )";

#[derive(Clone, Copy, Debug, Default)]
pub struct Backlog {
    /// In flight, or waiting for a worker or for room at a receiver.
    pub due: i64,
    /// The part of `due` that waits for room at a failing endpoint, which more workers would not speed up.
    pub stalled: i64,
    /// Waiting out a retry's delay.
    pub retrying: i64,
    /// Held on purpose: paused, scheduled, limited, ordered or behind an open circuit.
    pub held: i64,
    pub oldest_due_seconds: f64,
    /// The same among those that no worker has taken yet, which no receiver can be blamed for.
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

impl Db {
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
        let row = self.one(&sql, &[]).await?;
        Ok(Backlog {
            due: row.get(0),
            stalled: row.get(1),
            retrying: row.get(2),
            held: row.get(3),
            oldest_due_seconds: row.get(4),
            oldest_queued_seconds: row.get(5),
        })
    }

    /// Ranked by how many deliveries are due times how long the oldest has been, so that neither a busy endpoint's
    /// requests in flight nor one old retry come first. Then by how many wait for any reason.
    pub async fn furthest_behind(&mut self, most: i64) -> Result<Vec<LaggingEndpoint>> {
        let sql = format!(
            "{CLASSED}, summed AS (
                 SELECT tenant, id, sum(n)::bigint AS waiting, min(oldest) AS oldest,
                        coalesce(sum(n) FILTER (WHERE state = 'due'), 0)::bigint AS due,
                        greatest(0, date_part('epoch', now() - min(since) FILTER (WHERE state = 'due'))) AS seconds
                 FROM classed WHERE id IS NOT NULL AND deleted_at IS NULL GROUP BY 1, 2
             )
             SELECT * FROM summed WHERE oldest IS NOT NULL ORDER BY due * seconds DESC, waiting DESC, oldest LIMIT $1"
        );
        let lagging = |row: &Row| LaggingEndpoint {
            tenant: row.get("tenant"),
            endpoint_id: row.get("id"),
            waiting: row.get("waiting"),
            due: row.get("due"),
            waiting_since: row.get::<_, Stamp>("oldest").time(),
        };
        Ok(self.all(&sql, &[&most]).await?.iter().map(lagging).collect())
    }
}
