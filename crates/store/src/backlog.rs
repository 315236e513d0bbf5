//! How much is waiting across the fleet.

use crate::{Db, Result};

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

impl Db {
    /// Reads every waiting row.
    pub async fn backlog(&mut self) -> Result<Backlog> {
        let sql = "
            WITH counted AS (
                SELECT endpoint, place, due_at > now() AS later, count(*) AS n, min(due_at) FILTER (WHERE NOT manual) AS since
                FROM waiting GROUP BY 1, 2, 3
            ), classed AS (
                SELECT n, place IN ('live', 'bulk') AS queued, place = 'held' AND e.failing AS stalled,
                       CASE WHEN place IN ('leased', 'paced') THEN 'due'
                            WHEN place <> 'held' THEN CASE WHEN later THEN 'retrying' ELSE 'due' END
                            WHEN later OR g.closed OR g.paced THEN 'held'
                            ELSE 'due' END AS state,
                       CASE WHEN since IS NOT NULL THEN greatest(since, g.open_since) END AS since
                FROM counted LEFT JOIN endpoint_gates g ON g.key = endpoint LEFT JOIN endpoints e ON e.key = endpoint
            )
            SELECT coalesce(sum(n) FILTER (WHERE state = 'due'), 0)::bigint,
                   coalesce(sum(n) FILTER (WHERE state = 'due' AND stalled), 0)::bigint,
                   coalesce(sum(n) FILTER (WHERE state = 'retrying'), 0)::bigint,
                   coalesce(sum(n) FILTER (WHERE state = 'held'), 0)::bigint,
                   greatest(0, date_part('epoch', now() - min(since) FILTER (WHERE state = 'due'))),
                   greatest(0, date_part('epoch', now() - min(since) FILTER (WHERE state = 'due' AND queued)))
            FROM classed";
        let row = self.one(sql, &[]).await?;
        Ok(Backlog {
            due: row.get(0),
            stalled: row.get(1),
            retrying: row.get(2),
            held: row.get(3),
            oldest_due_seconds: row.get(4),
            oldest_queued_seconds: row.get(5),
        })
    }
}
