//! Starts deliveries again for a replay. Their rows are held, and are not manual: they follow the retry schedule.

use pombo_core::delivery::Selection;
use pombo_core::{EndpointKey, Stamp, TenantId};

use crate::functions::with_schema;
use crate::{Db, Result};

impl Db {
    /// Starts these events' deliveries again from the beginning, and returns how many it started. One that waits
    /// for a retry is made due now. One that is being sent or resent is left to that.
    ///
    /// New rows have no ordering key, so that they hold up no live event. The generation is random, so that a job left
    /// over from the delivery's earlier life loses. The lock makes an erasure wait, and so see the new rows.
    ///
    /// For the stamps that are also in `unmatched`, a worker decides whether the endpoint wants the event.
    pub async fn reopen(
        &mut self,
        tenant: &TenantId,
        endpoint: EndpointKey,
        selection: Selection,
        stamps: &[Stamp],
        unmatched: &[Stamp],
    ) -> Result<u64> {
        self.lock_events_shared(tenant).await?;
        let sql = with_schema("
            WITH kept AS (
                SELECT stamp, deliver_at FROM functions.event_headers(of_tenant => $1, stamps => $3) e
                WHERE NOT (erased OR retracted OR EXISTS (
                    SELECT FROM waiting WHERE endpoint = $2 AND stamp = e.stamp AND resend <> 0 OFFSET 0))
            ), hastened AS (
                UPDATE waiting SET place = 'held', generation = generation + 1, failures = 0, due_at = now()
                WHERE endpoint = $2 AND stamp = ANY (ARRAY(SELECT stamp FROM kept)) AND resend = 0 AND $4 <> 'missing'
                  AND failures > 0 AND place IN ('live', 'bulk', 'held')
                RETURNING 1
            ), ended AS (
                DELETE FROM deliveries
                WHERE endpoint = $2 AND stamp = ANY ($3) AND stamp IN (SELECT stamp FROM kept)
                  AND ($4 = 'all' OR $4 = 'failed' AND status = 'exhausted')
                RETURNING *
            ), successes AS (
                INSERT INTO attempts (endpoint, stamp, at, profile, revision, duration_ms, status_code, truncated,
                                      trigger, signature, reply)
                SELECT endpoint, stamp, at, profile, revision, duration_ms, status_code, false, 'schedule', signature,
                       reply
                FROM ended WHERE at IS NOT NULL ON CONFLICT DO NOTHING
            ), reopened AS (
                INSERT INTO waiting (endpoint, stamp, due_at, generation, place, unmatched)
                SELECT $2, stamp, greatest(deliver_at, now()), 2 ^ 16 + floor(random() * 2 ^ 30), 'held',
                       stamp = ANY ($5)
                FROM kept
                WHERE stamp IN (SELECT stamp FROM ended) OR NOT EXISTS (
                    SELECT FROM deliveries WHERE endpoint = $2 AND stamp = kept.stamp
                    UNION ALL SELECT FROM waiting WHERE endpoint = $2 AND stamp = kept.stamp OFFSET 0)
                ON CONFLICT DO NOTHING RETURNING 1
            )
            SELECT (SELECT count(*) FROM hastened) + (SELECT count(*) FROM reopened)");
        let row = self.one(&sql, &[tenant, &endpoint, &stamps, &selection, &unmatched]).await?;
        Ok(row.get::<_, i64>(0).unsigned_abs())
    }
}
