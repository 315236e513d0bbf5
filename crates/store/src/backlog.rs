//! How much is waiting across the fleet.

use pombo_core::TenantId;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Db, Result};

/// Up to a query of `classed`, which counts the waiting rows by endpoint and state. It reads every one of them.
const CLASSED: &str = "
    WITH counted AS (
        SELECT endpoint, place, due_at > now() AS later, failures > 0 AS has_failed, count(*) AS n,
               min(due_at) FILTER (WHERE NOT manual) AS since
        FROM waiting GROUP BY 1, 2, 3, 4
    ), classed AS (
        SELECT e.tenant, e.id, n, place IN ('live', 'bulk') AS queued, place = 'held' AND e.failing AS stalled,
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
pub struct EndpointBacklog {
    pub tenant: TenantId,
    /// The endpoint's id.
    pub endpoint: String,
    pub due: i64,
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

    /// The endpoints that have the most deliveries due, largest first.
    pub async fn largest_backlogs(&mut self, most: i64) -> Result<Vec<EndpointBacklog>> {
        let sql = format!(
            "{CLASSED} SELECT tenant, id, sum(n)::bigint FROM classed WHERE state = 'due' AND id IS NOT NULL
             GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT $1"
        );
        let rows = self.all(&sql, &[&most]).await?;
        Ok(rows
            .iter()
            .map(|row| EndpointBacklog { tenant: row.get(0), endpoint: row.get(1), due: row.get(2) })
            .collect())
    }
}
