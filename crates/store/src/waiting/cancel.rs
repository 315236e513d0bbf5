//! Ends waiting deliveries from outside, whatever their place and generation.

use pombo_core::{DeliveryKey, EndpointKey, Stamp, TenantId, Time};
use tokio_postgres::Row;

use crate::param::{Param, column};
use crate::{Db, Result};

/// Rows that the retention has dropped.
pub(crate) struct Dropped {
    /// Resends are not counted.
    pub deliveries: i64,
    pub oldest: Stamp,
    pub newest: Stamp,
}

impl Db {
    /// Cancels the delivery and its resends. Returns false if none of them was waiting.
    pub async fn cancel_delivery(&mut self, key: DeliveryKey) -> Result<bool> {
        Ok(self.cancel_where("endpoint = $1 AND stamp = $2", &[&key.endpoint, &key.stamp]).await? > 0)
    }

    /// Cancels up to `most` of what waits for an endpoint, and returns how many.
    pub async fn cancel_backlog(&mut self, key: EndpointKey, most: i64) -> Result<i64> {
        let batch = "ctid = ANY (ARRAY(SELECT ctid FROM waiting WHERE endpoint = $1 LIMIT $2 FOR UPDATE SKIP LOCKED))";
        self.cancel_where(batch, &[&key, &most]).await
    }

    /// Cancels the deliveries of these events to these endpoints, and returns how many.
    pub(crate) async fn cancel_events(&mut self, endpoints: &[EndpointKey], stamps: &[Stamp]) -> Result<i64> {
        self.cancel_where("endpoint = ANY ($1) AND stamp = ANY ($2)", &[&endpoints, &stamps]).await
    }

    /// Cancels the deliveries of these events, each of the tenant at its index. Returns how many, and the leases that
    /// they had. Belongs in a transaction.
    pub(crate) async fn cancel_events_of_tenants(
        &mut self,
        tenants: &[&TenantId],
        stamps: &[Stamp],
    ) -> Result<(i64, Vec<(TenantId, Stamp, Time)>)> {
        const AT_ONCE: usize = 20_000;
        // Each endpoint's rows are read as one range, which is far less than a look for each event.
        let sql = "
            SELECT e.key, w.stamp, t.tenant, CASE WHEN w.place IN ('leased', 'paced') THEN w.due_at END AS lease_ends
            FROM (SELECT tenant, min(stamp), max(stamp) FROM unnest($1, $2) e (tenant, stamp) GROUP BY tenant) t,
            LATERAL (SELECT key FROM endpoints WHERE tenant = t.tenant OFFSET 0) e,
            LATERAL (SELECT * FROM waiting WHERE endpoint = e.key AND stamp BETWEEN t.min AND t.max OFFSET 0) w
            WHERE (t.tenant, w.stamp) IN (SELECT * FROM unnest($1, $2)) IS TRUE";
        let waiting = self.all(sql, &[&tenants, &stamps]).await?;
        self.script("SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off").await?;
        let mut canceled = 0;
        for rows in waiting.chunks(AT_ONCE) {
            let endpoints = column(rows, |row| row.get::<_, EndpointKey>(0));
            let stamps = column(rows, |row| row.get::<_, Stamp>(1));
            let join =
                "USING unnest($1, $2) e (key, at) WHERE endpoint = ANY (ARRAY[e.key]) AND stamp = e.at";
            canceled += self.cancel_rows(join, &[&endpoints, &stamps]).await?;
        }
        let lease =
            |row: &Row| Some((row.get("tenant"), row.get("stamp"), row.get::<_, Option<_>>("lease_ends")?));
        Ok((canceled, waiting.iter().filter_map(lease).collect()))
    }

    async fn cancel_where(&mut self, condition: &str, params: &[&dyn Param]) -> Result<i64> {
        self.cancel_rows(&format!("WHERE {condition}"), params).await
    }

    /// `which` goes on from `DELETE FROM waiting`.
    async fn cancel_rows(&mut self, which: &str, params: &[&dyn Param]) -> Result<i64> {
        let sql = format!(
            "WITH ended AS (DELETE FROM waiting {which} RETURNING endpoint, stamp, resend),
                  filed AS (INSERT INTO deliveries SELECT endpoint, stamp, 'canceled' FROM ended
                            WHERE resend = 0 AND stamp >= (SELECT min(starts) FROM periods)
                            ON CONFLICT DO NOTHING)
             SELECT count(*) FROM ended"
        );
        Ok(self.one(&sql, params).await?.get(0))
    }

    /// Drops up to `most` of an endpoint's rows with stamps from `first` to just before `cutoff`, oldest first. They
    /// are not filed, since their part of the log is about to go too. `None` if there were none.
    pub(crate) async fn drop_expired(
        &mut self,
        endpoint: EndpointKey,
        first: Stamp,
        cutoff: Stamp,
        most: i64,
    ) -> Result<Option<Dropped>> {
        let sql = "
            WITH ended AS (
                DELETE FROM waiting WHERE ctid = ANY (ARRAY(
                    SELECT ctid FROM waiting WHERE endpoint = $1 AND stamp >= $2 AND stamp < $3
                    ORDER BY stamp LIMIT $4 FOR UPDATE))
                RETURNING stamp, resend
            )
            SELECT count(*) FILTER (WHERE resend = 0), min(stamp), max(stamp) FROM ended HAVING count(*) > 0";
        let row = self.optional(sql, &[&endpoint, &first, &cutoff, &most]).await?;
        Ok(row.map(|row| Dropped { deliveries: row.get(0), oldest: row.get(1), newest: row.get(2) }))
    }
}
