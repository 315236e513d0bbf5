//! Follows a replay's deliveries until each has been tried. That is done by looking, so the delivery path knows
//! nothing of replays.

use pombo_core::Stamp;

use super::cursor::Cursor;
use crate::functions::with_schema;
use crate::{Db, Result};

/// How many deliveries one turn looks at.
const BATCH: i64 = 5000;

impl Db {
    /// Has a new replay of one endpoint follow the deliveries that are held and due, which go out as soon as they can.
    /// An endpoint's replays follow a million at most between them.
    pub async fn follow_held(&mut self, replay: &str) -> Result<()> {
        let sql = with_schema(
            "WITH added AS (
                 INSERT INTO replay_deliveries (replay, endpoint, stamp, failures)
                 SELECT $1, w.endpoint, w.stamp, w.failures
                 FROM replays r JOIN replay_cursors c ON c.replay = r.id JOIN waiting w USING (endpoint)
                 WHERE r.id = $1 AND w.stamp >= r.since AND w.stamp < r.until
                   AND w.place = 'held' AND w.due_at > functions.manual_due_at() AND w.due_at <= now()
                 LIMIT greatest(0, 1000000 - (
                     SELECT sum(followed - delivered - failed) FROM replay_cursors
                     WHERE due_at IS NOT NULL AND endpoint = (SELECT endpoint FROM replay_cursors WHERE replay = $1)))
                 RETURNING 1
             )
             UPDATE replay_cursors SET followed = (SELECT count(*) FROM added) WHERE replay = $1",
        );
        self.allow_long_statements();
        self.execute(&sql, &[&replay]).await.map(drop)
    }

    /// Follows those of these deliveries that are now due or on their way. If a resend is, its outcome is the one
    /// that counts: with failures of -1, a delivery that still waits after its resend has failed again.
    pub async fn follow(&mut self, cursor: &mut Cursor, stamps: &[Stamp]) -> Result<()> {
        let sql = "
            INSERT INTO replay_deliveries (replay, endpoint, stamp, failures)
            SELECT $1, $2, e.stamp, CASE WHEN w.has_resend THEN -1 ELSE coalesce(w.failures, 0) END
            FROM unnest($3) e (stamp), LATERAL (
                SELECT bool_or(resend <> 0) AS has_resend, max(failures) AS failures,
                       bool_and(place = 'held' AND due_at > now()) AS is_scheduled
                FROM waiting WHERE endpoint = $2 AND stamp = e.stamp) w
            WHERE w.is_scheduled IS NOT TRUE ON CONFLICT DO NOTHING";
        cursor.followed += self.execute(sql, &[&cursor.replay, &cursor.endpoint, &stamps]).await? as i64;
        Ok(())
    }

    /// Adds to the cursor the outcomes that are known. A delivery that was canceled or has expired is not counted.
    pub async fn count_outcomes(&mut self, cursor: &mut Cursor) -> Result<()> {
        let sql = "
            WITH known AS (
                SELECT f.ctid AS place, f.stamp, coalesce(w.outcome, d.status, 'canceled') AS outcome
                FROM (SELECT ctid, * FROM replay_deliveries WHERE (replay, endpoint, is_counted) = ($1, $2, false)
                      ORDER BY stamp LIMIT $4) f
                CROSS JOIN LATERAL (
                    SELECT CASE WHEN bool_or(resend <> 0) OR max(failures) <= f.failures THEN 'waiting'
                                WHEN count(*) > 0 THEN 'exhausted' END AS outcome
                    FROM waiting WHERE endpoint = $2 AND stamp = f.stamp) w
                LEFT JOIN LATERAL (
                    SELECT status FROM deliveries WHERE endpoint = $2 AND stamp = f.stamp AND w.outcome IS NULL LIMIT 1
                ) d ON true
                WHERE w.outcome IS DISTINCT FROM 'waiting'
            ), ahead AS (
                UPDATE replay_deliveries SET is_counted = true
                WHERE ctid = ANY (ARRAY(SELECT place FROM known WHERE stamp >= $3))
            ), behind AS (
                DELETE FROM replay_deliveries WHERE ctid = ANY (ARRAY(
                    SELECT place FROM known WHERE stamp < $3
                    UNION ALL
                    (SELECT ctid FROM replay_deliveries
                     WHERE (replay, endpoint, is_counted) = ($1, $2, true) AND stamp < $3 LIMIT $4)))
            )
            SELECT count(*) FILTER (WHERE outcome = 'delivered'), count(*) FILTER (WHERE outcome = 'exhausted'),
                   count(*) FILTER (WHERE outcome = 'canceled')
            FROM known";
        let row = self.one(sql, &[&cursor.replay, &cursor.endpoint, &cursor.position, &BATCH]).await?;
        cursor.delivered += row.get::<_, i64>(0);
        cursor.failed += row.get::<_, i64>(1);
        cursor.followed -= row.get::<_, i64>(2);
        Ok(())
    }
}
