//! What retention removes besides whole partitions.

use pombo_core::notice::Expired;
use pombo_core::{EndpointKey, Json, Stamp, TenantId, Time};

use crate::audit::NewAuditEntry;
use crate::{Result, Store};

/// The rows of one statement: few enough for any `statement_timeout` that the server may have.
const BATCH: i64 = 2000;

impl Store {
    /// Ends the deliveries that still wait for events from before `cutoff`. Each endpoint that had some is left a
    /// summary in the audit log, and the platform gets a notice of it.
    pub async fn expire_waiting(&self, cutoff: Stamp) -> Result<()> {
        let sql = "SELECT e.key, e.tenant, e.id FROM endpoints e,
                   LATERAL (SELECT FROM waiting w WHERE w.endpoint = e.key AND w.stamp < $1 LIMIT 1) oldest";
        let endpoints = self.db().await?.all(sql, &[&cutoff]).await?;
        for row in endpoints {
            self.expire_endpoint(row.get(0), &row.get(1), row.get(2), cutoff).await?;
        }
        Ok(())
    }

    async fn expire_endpoint(
        &self,
        key: EndpointKey,
        tenant: &TenantId,
        id: &str,
        cutoff: Stamp,
    ) -> Result<()> {
        let mut db = self.begin().await?;
        db.keep_to_indexes().await?;
        // Two workers would each leave a summary of their part.
        db.execute("SELECT pg_advisory_xact_lock(hashtext('pombo.expiry'), hashint8($1))", &[&key]).await?;
        let mut deliveries = 0;
        let mut oldest = Stamp::MAX;
        let mut newest = Stamp::MIN;
        while let Some(dropped) = db.drop_expired(key, newest, cutoff, BATCH).await? {
            deliveries += dropped.deliveries;
            oldest = oldest.min(dropped.oldest);
            newest = dropped.newest;
        }
        if deliveries > 0 {
            let summary = Json::of(&Expired {
                tenant,
                endpoint_id: id,
                deliveries,
                oldest: oldest.time(),
                newest: newest.time(),
            });
            db.notify(tenant, "pombo.delivery.expired", &summary).await?;
            db.audit(NewAuditEntry {
                tenant: Some(tenant),
                actor: "pombo",
                action: "deliveries.expired",
                target: Some(id),
                detail: Some(summary),
            })
            .await?;
        }
        db.commit().await
    }

    /// Removes statistics from before `cutoff`, the marks and batches of events that are gone, and what no kept attempt
    /// can refer to: endpoints that were deleted before `cutoff`, with their URLs.
    pub async fn expire_history(&self, cutoff: Time) -> Result<()> {
        self.delete_in_batches("endpoint_stats", "minute < $1 - interval '1 minute'", cutoff).await?;
        // A mark must last as long as its event, whose period is dropped only after this.
        self.delete_in_batches("retracted_events", "stamp < (SELECT min(starts) FROM periods)", cutoff)
            .await?;
        self.delete_in_batches(
            "batches",
            "at < (SELECT to_timestamp(min(starts) / 1e9) FROM periods)",
            cutoff,
        )
        .await?;
        self.delete_in_batches(
            "idempotent_calls",
            "started_at < least($1, now() - interval '1 day')",
            cutoff,
        )
        .await?;
        let is_unused = "deleted_at < $1 AND NOT EXISTS (SELECT FROM waiting WHERE endpoint = key)";
        self.delete_in_batches("endpoints", is_unused, cutoff).await?;
        let sql = "DELETE FROM paces WHERE NOT EXISTS (SELECT FROM endpoints WHERE key = endpoint)";
        self.db().await?.execute(sql, &[]).await.map(drop)
    }

    /// Removes the messages that were rejected before `cutoff`.
    pub async fn expire_rejected(&self, cutoff: Time) -> Result<()> {
        self.delete_in_batches("parked_messages", "reason IS NOT NULL AND parked_at < $1", cutoff).await
    }

    async fn delete_in_batches(&self, table: &str, condition: &str, cutoff: Time) -> Result<()> {
        let sql = format!(
            "DELETE FROM {table} WHERE ctid = ANY (ARRAY(
                 SELECT ctid FROM {table} WHERE {condition} LIMIT $2 FOR UPDATE SKIP LOCKED))"
        );
        let mut most = BATCH;
        loop {
            match self.db().await?.execute(&sql, &[&cutoff, &most]).await {
                Ok(0) => return Ok(()),
                Ok(_) => {}
                // A row can be large, or have many that go with it.
                Err(error) if error.is_statement_timeout() && most > 1 => most /= 2,
                Err(error) => return Err(error),
            }
        }
    }
}
