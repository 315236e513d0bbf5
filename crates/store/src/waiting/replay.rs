//! Starts deliveries again for a replay. Their rows are held, and are not manual: they follow the retry schedule.

use pombo_core::delivery::Selection;
use pombo_core::{EndpointKey, Stamp, TenantId};

use crate::{Db, Result};

impl Db {
    /// Starts these events' deliveries again from the beginning, and returns how many it started.
    ///
    /// The rows have no ordering key, so that they hold up no live event. The generation is random, so that a job left
    /// over from the delivery's earlier life loses. The lock makes an erasure wait, and so see the new rows.
    pub async fn reopen(
        &mut self,
        tenant: &TenantId,
        endpoint: EndpointKey,
        selection: Selection,
        stamps: &[Stamp],
    ) -> Result<u64> {
        let sql = "
            WITH kept AS (
                SELECT stamp, deliver_at FROM events
                WHERE tenant = $1 AND stamp = ANY ($3) AND data IS NOT NULL ORDER BY stamp FOR KEY SHARE
            ), ended AS (
                DELETE FROM deliveries
                WHERE endpoint = $2 AND stamp = ANY ($3) AND stamp IN (SELECT stamp FROM kept)
                  AND ($4 = 'all' OR $4 = 'failed' AND status = 'exhausted')
                RETURNING stamp
            )
            INSERT INTO waiting (endpoint, stamp, due_at, generation, place)
            SELECT $2, stamp, greatest(deliver_at, now()), 1 + floor(random() * (2 ^ 30 - 1)), 'held' FROM kept
            WHERE stamp IN (SELECT stamp FROM ended)
               OR NOT EXISTS (SELECT FROM deliveries WHERE endpoint = $2 AND stamp = kept.stamp OFFSET 0)
            ON CONFLICT DO NOTHING";
        self.execute(sql, &[tenant, &endpoint, &stamps, &selection]).await
    }
}
