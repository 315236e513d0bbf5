//! Adds manual deliveries: resends and test events. They are held, so a worker finds them without the broker.

use pombo_core::event::NewEvent;
use pombo_core::{DeliveryKey, Stamp, TenantId};

use crate::event_types::Example;
use crate::functions::with_schema;
use crate::payload::Payload;
use crate::{Db, Result};

/// A publisher's ids may start with `test_` too, but none can name its own stamp.
pub fn test_event_id(stamp: Stamp) -> String {
    format!("test_{:x}", stamp.0)
}

impl Db {
    /// Returns false if the event is erased, retracted or gone. The lock makes an erasure wait, and so see the new row.
    /// If there is no delivery yet, the row is the delivery's own. Belongs in a transaction.
    pub async fn resend(&mut self, tenant: &TenantId, key: DeliveryKey) -> Result<bool> {
        self.lock_events_shared(tenant).await?;
        let sql = with_schema(
            "INSERT INTO waiting (endpoint, stamp, resend, manual, place, due_at)
             SELECT $2, $3, CASE WHEN EXISTS (
                        SELECT FROM waiting WHERE (endpoint, stamp, resend) = ($2, $3, 0)
                        UNION ALL SELECT FROM deliveries WHERE (endpoint, stamp) = ($2, $3)
                    ) THEN nextval('waiting_resends') ELSE 0 END, true, 'held', functions.manual_due_at()
             FROM functions.event_headers(of_tenant => $1, stamps => ARRAY[$3]) WHERE NOT (erased OR retracted)
             ON CONFLICT (endpoint, stamp, resend) DO UPDATE SET manual = waiting.manual",
        );
        Ok(self.execute(&sql, &[tenant, &key.endpoint, &key.stamp]).await? == 1)
    }

    /// Stores a test event, and its one delivery.
    pub async fn send_test(
        &mut self,
        tenant: &TenantId,
        key: DeliveryKey,
        event_type: &str,
        example: Example,
    ) -> Result<()> {
        let DeliveryKey { stamp, endpoint } = key;
        let id = test_event_id(stamp);
        let mut new = NewEvent::raised(tenant.clone(), id.clone(), event_type, example.data);
        new.event.context = example.context;
        let size = new.event.size() as i32;
        let data = Payload::seal(&new, &self.keyring);
        let sql = with_schema(
            "WITH id AS (INSERT INTO event_ids (stamp, tenant, id) VALUES ($3, $1, $4)),
                  event AS (INSERT INTO events (stamp, tenant, id, type, created_at, size, data)
                            VALUES ($3, $1, $4, $5, $6, $7, $8))
             INSERT INTO waiting (endpoint, stamp, manual, place, due_at)
             VALUES ($2, $3, true, 'held', functions.manual_due_at())",
        );
        self.execute(&sql, &[tenant, &endpoint, &stamp, &id, &event_type, &stamp.time(), &size, &data])
            .await?;
        Ok(())
    }
}
