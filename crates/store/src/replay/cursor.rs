//! One turn of a replay at one endpoint. A turn is one transaction, so a crash neither skips nor repeats an event.

use std::time::Duration;

use pombo_core::delivery::Selection;
use pombo_core::{EndpointKey, Stamp, TenantId, Time};
use tokio_postgres::Row;

use crate::functions::with_schema;
use crate::{Db, Result};

/// Whether the replay $6 follows the delivery of the event `e` to the endpoint $2.
const IS_FOLLOWED: &str = "EXISTS (SELECT FROM replay_deliveries
    WHERE (replay, endpoint, stamp) = ($6, $2, e.stamp) AND is_counted IN (false, true) OFFSET 0)";

pub struct Cursor {
    pub(super) replay: String,
    pub tenant: TenantId,
    pub tenant_version: i64,
    pub endpoint: EndpointKey,
    pub selection: Selection,
    /// The first stamp that has not been looked at.
    pub position: Stamp,
    pub until: Stamp,
    pub started_at: Time,
    /// About how many candidates lie ahead. `None` until they are counted.
    pub unseen: Option<i64>,
    /// The deliveries that it follows or has followed, and how many of those have had each outcome.
    pub(super) followed: i64,
    pub(super) delivered: i64,
    pub(super) failed: i64,
}

impl Cursor {
    /// How many of its deliveries have yet to be tried.
    pub fn untried(&self) -> i64 {
        self.followed - self.delivered - self.failed
    }

    /// A query of the stamps of up to $5 candidates, oldest first. $1 to $4 are the tenant, the endpoint, the position
    /// and the end.
    fn candidate_stamps(&self) -> String {
        const AHEAD: &str = "endpoint = $2 AND stamp >= $3 AND stamp < $4";
        match self.selection {
            Selection::Failed => format!(
                "(SELECT stamp FROM deliveries WHERE {AHEAD} AND status = 'exhausted' ORDER BY stamp LIMIT $5)
                 UNION ALL (SELECT stamp FROM waiting WHERE {AHEAD} AND resend = 0 AND failures > 0 ORDER BY stamp LIMIT $5)
                 ORDER BY stamp LIMIT $5"
            ),
            Selection::Missing | Selection::All => {
                "SELECT functions.oldest_events(of_tenant => $1, first_stamp => $3, last_stamp => $4 - 1, most => $5)".into()
            }
        }
    }
}

/// An event in a cursor's way.
pub struct Candidate {
    pub stamp: Stamp,
    pub id: String,
    pub event_type: String,
    /// Its delivery has ended, or is between retries.
    pub has_been_tried: bool,
    /// The event is erased or retracted, or is about to go out anyway.
    pub is_unfit: bool,
    /// This replay follows it already.
    pub is_followed: bool,
}

impl Db {
    /// Locks the cursor whose turn has been due the longest.
    pub async fn due_replay_cursor(&mut self) -> Result<Option<Cursor>> {
        let sql = with_schema("
            SELECT c.*, r.selection, r.until, r.created_at, e.tenant, v.version
            FROM (SELECT * FROM replay_cursors WHERE due_at <= now() ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED) c
            JOIN replays r ON r.id = c.replay
            JOIN endpoints e ON e.key = c.endpoint
            CROSS JOIN functions.tenant_version(tenant => e.tenant) v");
        let Some(row) = self.optional(&sql, &[]).await? else { return Ok(None) };
        let cursor = Cursor {
            replay: row.get("replay"),
            tenant: row.get("tenant"),
            tenant_version: row.get("version"),
            endpoint: row.get("endpoint"),
            selection: row.get("selection"),
            position: row.get("position"),
            until: row.get("until"),
            started_at: row.get("created_at"),
            unseen: row.get("unseen"),
            followed: row.get("followed"),
            delivered: row.get("delivered"),
            failed: row.get("failed"),
        };
        self.keep_to_indexes().await?;
        // Replays of one endpoint take turns, or two could each find the same event missing.
        self.execute(
            "SELECT pg_advisory_xact_lock(hashtext('pombo.replay'), hashint8($1))",
            &[&cursor.endpoint],
        )
        .await?;
        Ok(Some(cursor))
    }

    /// Counts up to a million, and so is called again when a cursor has passed that many.
    pub async fn count_candidates(&mut self, cursor: &Cursor) -> Result<i64> {
        let sql = with_schema(&format!(
            "SELECT count(*) FROM ({}) e (stamp) WHERE NOT {IS_FOLLOWED}",
            cursor.candidate_stamps()
        ));
        let Cursor { tenant, endpoint, position, until, replay, .. } = cursor;
        Ok(self.one(&sql, &[tenant, endpoint, position, until, &1_000_000_i64, replay]).await?.get(0))
    }

    /// The next events, oldest first. For [`Selection::Failed`], only those whose delivery has failed so far.
    pub async fn replay_candidates(&mut self, cursor: &Cursor, most: usize) -> Result<Vec<Candidate>> {
        let sql = with_schema(&format!(
            "SELECT e.stamp, e.id, e.type,
                    w.failures IS NOT NULL
                        OR EXISTS (SELECT FROM deliveries WHERE endpoint = $2 AND stamp = e.stamp OFFSET 0) AS has_been_tried,
                    e.erased OR e.retracted OR (w.failures = 0) IS TRUE AS is_unfit,
                    {IS_FOLLOWED} AS is_followed
             FROM functions.event_headers(of_tenant => $1, stamps => ARRAY({})) e
             LEFT JOIN LATERAL (
                 SELECT failures FROM waiting WHERE (endpoint, stamp, resend) = ($2, e.stamp, 0) LIMIT 1) w ON true
             ORDER BY e.stamp",
            cursor.candidate_stamps()
        ));
        let Cursor { tenant, endpoint, position, until, replay, .. } = cursor;
        let candidate = |row: &Row| Candidate {
            stamp: row.get("stamp"),
            id: row.get("id"),
            event_type: row.get("type"),
            has_been_tried: row.get("has_been_tried"),
            is_unfit: row.get("is_unfit"),
            is_followed: row.get("is_followed"),
        };
        let rows = self.all(&sql, &[tenant, endpoint, position, until, &(most as i64), replay]).await?;
        Ok(rows.iter().map(candidate).collect())
    }

    /// Ends the turn. The next is due after `rest`, and with `None` the cursor has finished.
    pub async fn save_replay_cursor(
        &mut self,
        cursor: &Cursor,
        reopened: u64,
        rest: Option<Duration>,
    ) -> Result<()> {
        let sql = "UPDATE replay_cursors
                   SET position = $3, reopened = reopened + $4, due_at = clock_timestamp() + make_interval(secs => $5),
                       unseen = $6, followed = $7, delivered = $8, failed = $9
                   WHERE replay = $1 AND endpoint = $2";
        let Cursor { replay, endpoint, position, until, followed, delivered, failed, .. } = cursor;
        if rest.is_none() {
            self.execute(
                "DELETE FROM replay_deliveries WHERE replay = $1 AND endpoint = $2",
                &[replay, endpoint],
            )
            .await?;
        }
        let rest = rest.map(|rest| rest.as_secs_f64());
        let unseen = if position < until { cursor.unseen } else { Some(0) };
        let reopened = reopened as i64;
        self.execute(
            sql,
            &[replay, endpoint, position, &reopened, &rest, &unseen, followed, delivered, failed],
        )
        .await
        .map(drop)
    }
}
