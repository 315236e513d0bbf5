//! Writes packs again without their erased payloads. An erasure only marks those, so that it needs no bucket.

use pombo_core::{Stamp, TenantId, Time};

use crate::functions::with_schema;
use crate::{Db, Error, Result, Store};

const BATCH: i64 = 100;

impl Store {
    /// Scrubs every stale pack, of this tenant or of all. One that cannot be read keeps no other from its turn, and its error
    /// is returned at the end.
    pub async fn scrub_packs(&self, tenant: Option<&TenantId>) -> Result<()> {
        let sql = "SELECT tenant, last FROM packs
                   WHERE stale_since IS NOT NULL AND ($1 IS NULL OR tenant = $1) AND (tenant, last) > ($2, $3)
                   ORDER BY tenant, last LIMIT $4";
        let mut after = (String::new(), Stamp::MIN);
        let mut failure: Option<Error> = None;
        loop {
            let rows = self.db().await?.all(sql, &[&tenant, &after.0, &after.1, &BATCH]).await?;
            let Some(last) = rows.last() else { return failure.map_or(Ok(()), Err) };
            after = (last.get(0), last.get(1));
            for row in &rows {
                match self.scrub_pack(&row.get(0), row.get(1)).await {
                    Err(error) if error.is_outage() || matches!(error, Error::Bucket(_)) => {
                        return Err(error);
                    }
                    Err(error) => failure = Some(error),
                    Ok(()) => {}
                }
            }
        }
    }

    /// If the pack changes meanwhile, it is either scrubbed already or found again by the next search.
    async fn scrub_pack(&self, tenant: &TenantId, last: Stamp) -> Result<()> {
        let pack = self.reopen_pack(tenant, last).await?;
        self.save_packs(Vec::from_iter(pack)).await.map(drop)
    }
}

impl Db {
    /// Marks the packed ones among these events as erased, and returns how many had not been. The caller has the lock
    /// on the tenant's events.
    pub(crate) async fn mark_erased(&mut self, tenant: &TenantId, stamps: &[Stamp]) -> Result<u64> {
        let sql = with_schema(
            "WITH marked AS (
                 UPDATE packs p
                 SET erased = p.erased || e.stamps, revision = revision + 1, stale_since = coalesce(stale_since, now())
                 FROM (SELECT pack, array_agg(stamp) AS stamps
                       FROM functions.load_events(
                           e_tenant => array_fill($1, ARRAY[cardinality($2)]), e_stamp => $2, most_bytes => -1)
                       WHERE pack IS NOT NULL AND NOT erased GROUP BY pack) e
                 WHERE p.tenant = $1 AND p.last = e.pack
                 RETURNING cardinality(e.stamps) AS events
             )
             SELECT coalesce(sum(events), 0) FROM marked",
        );
        Ok(self.one(&sql, &[tenant, &stamps]).await?.get::<_, i64>(0).unsigned_abs())
    }

    /// Whether anything of the tenant's that was erased by this time can still be in a pack or in the bucket.
    pub(crate) async fn has_erased_remains(&mut self, tenant: &TenantId, erased_by: Time) -> Result<bool> {
        // An upload that began later was made from what the erasure left, or will not commit.
        let sql = "SELECT EXISTS (SELECT FROM packs WHERE tenant = $1 AND stale_since IS NOT NULL)
                       OR EXISTS (SELECT FROM stray_objects WHERE tenant = $1 AND (listed_at <= $2 OR NOT is_pending))";
        Ok(self.one(sql, &[tenant, &erased_by]).await?.get(0))
    }

    /// For how long the oldest erased payload has been left in a pack, or the oldest stray object in the bucket.
    pub async fn erasure_overdue_seconds(&mut self) -> Result<f64> {
        let sql = "SELECT greatest(0, date_part('epoch', now() - least(
                       (SELECT min(stale_since) FROM packs WHERE stale_since IS NOT NULL),
                       (SELECT min(listed_at) FROM stray_objects WHERE tenant IS NOT NULL AND NOT is_pending))))";
        Ok(self.one(sql, &[]).await?.get(0))
    }
}
