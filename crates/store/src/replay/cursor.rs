//! One turn of a replay at one endpoint. A turn is one transaction, so a crash neither skips nor repeats an event.

use std::time::Duration;

use pombo_core::delivery::Selection;
use pombo_core::{EndpointKey, Stamp, TenantId};
use tokio_postgres::Row;

use crate::functions::with_schema;
use crate::{Db, Result};

pub struct Cursor {
    replay: String,
    pub tenant: TenantId,
    pub tenant_version: i64,
    pub endpoint: EndpointKey,
    pub selection: Selection,
    /// The first stamp that has not been looked at.
    pub position: Stamp,
    pub until: Stamp,
}

/// An event in a cursor's way.
pub struct Candidate {
    pub stamp: Stamp,
    pub id: String,
    pub event_type: String,
    pub has_ended: bool,
    /// The event is erased, or is waiting for the endpoint already.
    pub is_unfit: bool,
}

impl Db {
    /// Locks the cursor whose turn has been due the longest.
    pub async fn due_replay_cursor(&mut self) -> Result<Option<Cursor>> {
        let sql = with_schema("
            SELECT c.*, r.selection, r.until, e.tenant, v.version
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

    /// The next events, oldest first. For [`Selection::Failed`], only those whose delivery is exhausted.
    pub async fn replay_candidates(&mut self, cursor: &Cursor, most: usize) -> Result<Vec<Candidate>> {
        let stamps = match cursor.selection {
            Selection::Failed => {
                "SELECT stamp FROM deliveries WHERE endpoint = $2 AND status = 'exhausted' AND stamp >= $3 AND stamp < $4
                 ORDER BY stamp LIMIT $5"
            }
            Selection::Missing | Selection::All => {
                "SELECT functions.oldest_events(of_tenant => $1, first_stamp => $3, last_stamp => $4 - 1, most => $5)"
            }
        };
        let sql = with_schema(&format!(
            "SELECT e.stamp, e.id, e.type,
                    EXISTS (SELECT FROM deliveries WHERE endpoint = $2 AND stamp = e.stamp OFFSET 0) AS has_ended,
                    e.erased OR EXISTS (
                        SELECT FROM waiting WHERE (endpoint, stamp, resend) = ($2, e.stamp, 0) OFFSET 0) AS is_unfit
             FROM functions.event_headers(of_tenant => $1, stamps => ARRAY({stamps})) e
             ORDER BY e.stamp"
        ));
        let Cursor { tenant, endpoint, position, until, .. } = cursor;
        let candidate = |row: &Row| Candidate {
            stamp: row.get("stamp"),
            id: row.get("id"),
            event_type: row.get("type"),
            has_ended: row.get("has_ended"),
            is_unfit: row.get("is_unfit"),
        };
        let rows = self.all(&sql, &[tenant, endpoint, position, until, &(most as i64)]).await?;
        Ok(rows.iter().map(candidate).collect())
    }

    /// Ends the turn. The next is due after `rest`, unless the cursor has reached its end.
    pub async fn save_replay_cursor(&mut self, cursor: &Cursor, reopened: u64, rest: Duration) -> Result<()> {
        let sql = "UPDATE replay_cursors
                   SET position = $3, reopened = reopened + $4,
                       due_at = CASE WHEN $3 < $5 THEN clock_timestamp() + make_interval(secs => $6) END
                   WHERE replay = $1 AND endpoint = $2";
        let Cursor { replay, endpoint, position, until, .. } = cursor;
        self.execute(sql, &[replay, endpoint, position, &(reopened as i64), until, &rest.as_secs_f64()])
            .await
            .map(drop)
    }
}
