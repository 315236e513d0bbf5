//! Finds events by an id alone, whichever tenant has them.

use pombo_core::{DeliveryKey, Stamp, TenantId};

use crate::distinct::distinct;
use crate::events::EventHeader;
use crate::param::column;
use crate::{Db, Result};

impl Db {
    /// Up to about `most` of the newest events that have one of these ids and are older than `before`, in any order.
    pub async fn events_with_ids(
        &mut self,
        ids: &[String],
        before: Stamp,
        most: i64,
    ) -> Result<Vec<EventHeader>> {
        let sql = "SELECT tenant, stamp FROM event_ids WHERE id = ANY ($1) AND stamp < $2 ORDER BY stamp DESC LIMIT $3";
        let mut rows = self.all(sql, &[&ids, &before, &most]).await?;
        // An id that Pombo made has no such row. It holds its stamp, which each tenant of that period is asked for.
        if let Some((id, stamp)) = ids.iter().find_map(|id| Some((id, Stamp::in_event_id(id)?)))
            && stamp < before
            && let Some(period) = self.period_of(stamp).await?
        {
            let [events, packs] = ["events", "packs"].map(|table| format!("{table}_{}", period.starts.0));
            let sql = format!(
                "(SELECT tenant, $2 FROM {} t
                  WHERE $1 = (SELECT id FROM {events} WHERE tenant = t.tenant AND stamp = $2) LIMIT 1)
                 UNION ALL
                 (SELECT tenant, $2 FROM {} t
                  WHERE $1 = (SELECT CASE WHEN first <= $2 THEN ids[array_position(stamps, $2)] END FROM {packs}
                              WHERE tenant = t.tenant AND last >= $2 ORDER BY last LIMIT 1) LIMIT 1)
                 LIMIT 1",
                distinct("tenant", &events, "true", "''"),
                distinct("tenant", &packs, "true", "''"),
            );
            rows.extend(self.all(&sql, &[id, &stamp]).await?);
        }
        let events = self.load_events_up_to(&column(&rows, |row| (row.get(0), row.get(1))), 0).await?;
        Ok(events.into_iter().map(|stored| stored.header).collect())
    }

    pub async fn tenant_of_delivery(&mut self, key: DeliveryKey) -> Result<Option<TenantId>> {
        let sql = "SELECT tenant FROM endpoints WHERE key = $1";
        Ok(self.optional(sql, &[&key.endpoint]).await?.map(|row| row.get(0)))
    }
}
