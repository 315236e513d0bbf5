//! Adds manual deliveries: resends and test events. They are held, so a worker finds them without the broker.

use pombo_core::{DeliveryKey, Json, Stamp, TenantId};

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
}
