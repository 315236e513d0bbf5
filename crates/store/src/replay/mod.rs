//! Bulk replays, as the people who start them see them. [`cursor`] is the workers' side.

pub mod cursor;
mod outcomes;

use pombo_core::delivery::Selection;
use pombo_core::{Stamp, TenantId, Time, ids};
use serde::Serialize;
use tokio_postgres::Row;
use utoipa::ToSchema;

use crate::{Db, Result};

pub struct NewReplay<'a> {
    /// `None` for the fleet.
    pub tenant: Option<&'a TenantId>,
    /// `None` for every endpoint that there is now.
    pub endpoint_id: Option<&'a str>,
    pub only: Selection,
    pub since: Option<Time>,
    pub until: Time,
}

/// A job that puts deliveries back in line, at the pace at which their endpoints take them.
#[derive(Serialize, ToSchema)]
pub struct Replay {
    pub id: String,
    /// Null for the fleet.
    pub tenant: Option<TenantId>,
    /// Null for every endpoint.
    pub endpoint_id: Option<String>,
    pub only: Selection,
    /// No earlier than the oldest event that was kept.
    pub since: Time,
    pub until: Time,
    pub status: ReplayStatus,
    /// The share of `deliveries` that has been tried, from 0 to 1.
    pub progress: f64,
    /// How many deliveries it is for. While it runs this is an estimate, which falls as events turn out not to be
    /// wanted. Null until they are counted.
    pub deliveries: Option<i64>,
    /// How many of them have arrived.
    pub delivered: i64,
    /// How many have failed again. Those go on with their retry schedule.
    pub failed: i64,
    /// Once it is done: how many it left untried, since their endpoints are paused, disabled, unverified or still down.
    /// Those go out when their endpoints take them.
    pub held: i64,
    /// How many deliveries it has put back in line.
    pub replayed: i64,
    pub created_at: Time,
}

/// A replay is `done` once each of its deliveries has been tried, or is `held`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReplayStatus {
    Running,
    Done,
    Canceled,
}

/// Up to a `WHERE` clause that can go on with `AND`. $1 is the tenant, or null for any.
const SELECT: &str = "
    SELECT r.*, c.* FROM replays r, LATERAL (
        SELECT count(due_at) > 0 AS running, coalesce(sum(reopened), 0)::bigint AS replayed,
               coalesce(sum(delivered), 0)::bigint AS delivered, coalesce(sum(failed), 0)::bigint AS failed,
               coalesce(sum(followed + coalesce(unseen, 0)), 0)::bigint AS deliveries,
               count(due_at) = count(due_at) FILTER (WHERE unseen IS NOT NULL) AS is_counted
        FROM replay_cursors WHERE replay = r.id) c
    WHERE ($1 IS NULL OR r.tenant = $1)";

impl Db {
    /// Returns its id. An endpoint whose circuit is open is probed at once.
    pub async fn start_replay(&mut self, new: NewReplay<'_>) -> Result<String> {
        let sql = "
            WITH job AS (
                INSERT INTO replays (id, tenant, endpoint_id, selection, since, until)
                SELECT $1, $2, $3, $4, least(greatest($5, oldest), $6), $6
                FROM coalesce(least((SELECT min(stamp) FROM events WHERE tenant = $2),
                                    (SELECT first FROM packs WHERE tenant = $2 ORDER BY last LIMIT 1)),
                              (SELECT min(starts) FROM periods), $6) oldest
                RETURNING since
            ), chosen AS (
                SELECT key FROM endpoints
                WHERE deleted_at IS NULL AND ($2 IS NULL OR tenant = $2) AND ($3 IS NULL OR id = $3)
            ), probed AS (
                UPDATE endpoints SET next_probe_at = NULL WHERE key = ANY (ARRAY(
                    SELECT key FROM endpoints WHERE key IN (SELECT * FROM chosen) AND circuit_opened_at IS NOT NULL
                    ORDER BY key FOR NO KEY UPDATE))
            )
            INSERT INTO replay_cursors (replay, endpoint, position) SELECT $1, key, job.since FROM job, chosen";
        let id = ids::generate("rpl");
        let since = new.since.map(Stamp::from);
        let until = Stamp::from(new.until);
        self.execute(sql, &[&id, &new.tenant, &new.endpoint_id, &new.only, &since, &until]).await?;
        Ok(id)
    }

    /// Without a tenant, any replay.
    pub async fn replay(&mut self, tenant: Option<&TenantId>, id: &str) -> Result<Option<Replay>> {
        Ok(self.optional(&format!("{SELECT} AND r.id = $2"), &[&tenant, &id]).await?.as_ref().map(replay))
    }

    /// Newest first. Without a tenant, the fleet's and every tenant's.
    pub async fn replays(
        &mut self,
        tenant: Option<&TenantId>,
        before: Option<&str>,
        limit: i64,
    ) -> Result<Vec<Replay>> {
        let sql = format!("{SELECT} AND ($2 IS NULL OR r.id < $2) ORDER BY r.id DESC LIMIT $3");
        Ok(self.all(&sql, &[&tenant, &before, &limit]).await?.iter().map(replay).collect())
    }

    pub async fn running_replays(&mut self, tenant: &TenantId) -> Result<i64> {
        let sql = format!("SELECT count(*) FROM ({SELECT} AND c.running) running");
        Ok(self.one(&sql, &[&tenant]).await?.get(0))
    }

    /// Waits for the turns that are under way, so nothing is reopened afterwards. Returns false if the replay had ended.
    pub async fn cancel_replay(&mut self, id: &str) -> Result<bool> {
        let sql = "
            WITH stopped AS (UPDATE replay_cursors SET due_at = NULL WHERE replay = $1 AND due_at IS NOT NULL RETURNING 1)
            UPDATE replays SET canceled_at = now() WHERE id = $1 AND EXISTS (SELECT FROM stopped)";
        let was_running = self.execute(sql, &[&id]).await? == 1;
        self.execute("DELETE FROM replay_deliveries WHERE replay = $1", &[&id]).await?;
        Ok(was_running)
    }
}

fn replay(row: &Row) -> Replay {
    let status = match (row.get::<_, Option<Time>>("canceled_at"), row.get("running")) {
        (Some(_), _) => ReplayStatus::Canceled,
        (None, true) => ReplayStatus::Running,
        (None, false) => ReplayStatus::Done,
    };
    let [deliveries, delivered, failed] =
        ["deliveries", "delivered", "failed"].map(|name| row.get::<_, i64>(name));
    let tried = (delivered + failed) as f64 / deliveries.max(1) as f64;
    Replay {
        id: row.get("id"),
        tenant: row.get("tenant"),
        endpoint_id: row.get("endpoint_id"),
        only: row.get("selection"),
        since: row.get::<_, Stamp>("since").time(),
        until: row.get::<_, Stamp>("until").time(),
        status,
        progress: if status == ReplayStatus::Done { 1.0 } else { tried },
        deliveries: row.get::<_, bool>("is_counted").then_some(deliveries),
        delivered,
        failed,
        held: if status == ReplayStatus::Done { deliveries - delivered - failed } else { 0 },
        replayed: row.get("replayed"),
        created_at: row.get("created_at"),
    }
}
