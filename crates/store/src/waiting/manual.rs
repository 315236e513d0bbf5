//! Adds the rows that a person asks for. They are held, so a worker finds them without the broker.

use pombo_core::delivery::Selection;
use pombo_core::{DeliveryKey, EndpointKey, Json, Stamp, TenantId};

use crate::event_types::Example;
use crate::functions::with_schema;
use crate::{Db, Result, payload};

/// A publisher's ids may start with `test_` too, but none can name its own stamp.
pub fn test_event_id(stamp: Stamp) -> String {
    format!("test_{:x}", stamp.0)
}

impl Db {
    /// Returns false if the event is erased or gone. The lock makes an erasure wait, and so see the new row.
    pub async fn resend(&mut self, tenant: &TenantId, key: DeliveryKey) -> Result<bool> {
        let sql = with_schema(
            "WITH kept AS (SELECT FROM events WHERE tenant = $1 AND stamp = $3 AND data IS NOT NULL FOR KEY SHARE)
             INSERT INTO waiting (endpoint, stamp, resend, manual, place, due_at)
             SELECT $2, $3, nextval('waiting_resends'), true, 'held', functions.manual_due_at() FROM kept",
        );
        Ok(self.execute(&sql, &[tenant, &key.endpoint, &key.stamp]).await? == 1)
    }

    /// Stores a test event that is made of the type's example, and its one delivery.
    pub async fn send_test(&mut self, tenant: &TenantId, key: DeliveryKey, event_type: &str) -> Result<()> {
        let example = self.event_type(event_type).await?.and_then(|known| known.example);
        let example = example.unwrap_or(Example { data: Json::parse(b"{}")?, context: None });
        let data = payload::encode(&example.data);
        let context = example.context.as_ref().map(payload::encode);
        let sql = with_schema(
            "WITH id AS (INSERT INTO event_ids (stamp, tenant, id) VALUES ($3, $1, $4)),
                  event AS (INSERT INTO events (stamp, tenant, id, type, created_at, data, context)
                            VALUES ($3, $1, $4, $5, $6, $7, $8))
             INSERT INTO waiting (endpoint, stamp, manual, place, due_at)
             VALUES ($2, $3, true, 'held', functions.manual_due_at())",
        );
        let DeliveryKey { stamp, endpoint } = key;
        let id = test_event_id(stamp);
        self.execute(&sql, &[tenant, &endpoint, &stamp, &id, &event_type, &stamp.time(), &data, &context])
            .await?;
        Ok(())
    }

    /// For a replay: starts these events' deliveries again from the beginning, and returns how many it started.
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
