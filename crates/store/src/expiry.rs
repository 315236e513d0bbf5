//! What retention removes besides whole partitions.

use pombo_core::notice::Expired;
use pombo_core::{EndpointKey, Json, Stamp, TenantId, Time};

use crate::audit::NewAuditEntry;
use crate::{Result, Store};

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
        db.be_patient();
        let sql =
            "WITH ended AS (DELETE FROM waiting WHERE endpoint = $1 AND stamp < $2 RETURNING stamp, resend)
                   SELECT count(*), min(stamp), max(stamp) FROM ended WHERE resend = 0 HAVING count(*) > 0";
        if let Some(row) = db.optional(sql, &[&key, &cutoff]).await? {
            let accepted = |index| row.get::<_, Stamp>(index).time();
            let (deliveries, oldest, newest) = (row.get(0), accepted(1), accepted(2));
            let summary = Json::of(&Expired { tenant, endpoint_id: id, deliveries, oldest, newest });
            db.notify(tenant, "pombo.delivery.expired", &summary).await?;
            let (tenant, action) = (Some(tenant), "deliveries.expired");
            db.audit(NewAuditEntry {
                tenant,
                actor: "pombo",
                action,
                target: Some(id),
                detail: Some(summary),
            })
            .await?;
        }
        db.commit().await
    }

    /// Removes statistics from before `cutoff`, and what no kept attempt can refer to: endpoints that were deleted
    /// before it, with their URLs.
    pub async fn expire_history(&self, cutoff: Time) -> Result<()> {
        let mut db = self.db().await?;
        db.be_patient();
        db.forget_key_cursors(None).await?;
        db.execute("DELETE FROM endpoint_stats WHERE minute < $1 - interval '1 minute'", &[&cutoff]).await?;
        let sql = "DELETE FROM endpoints e
                   WHERE deleted_at < $1 AND NOT EXISTS (SELECT FROM waiting WHERE endpoint = e.key)";
        db.execute(sql, &[&cutoff]).await.map(drop)
    }
}
