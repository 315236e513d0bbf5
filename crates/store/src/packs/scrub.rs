//! Writes packs again without their erased payloads. An erasure only marks those, so that it needs no bucket.

use std::time::{Duration, Instant};

use pombo_core::{Stamp, TenantId, Time};

use crate::distinct::distinct;
use crate::functions::with_schema;
use crate::{Db, Result, Store};

/// One turn of one tenant.
const TURN_PACKS: usize = 100;
const LONGEST_TURN: Duration = Duration::from_secs(2);

/// A tenant's packs that still hold erased payloads.
pub struct StalePacks {
    tenant: TenantId,
    /// The last pack that has had its turn. `None` once all have.
    after: Option<Stamp>,
}

impl StalePacks {
    pub fn of(tenant: &TenantId) -> Self {
        Self { tenant: tenant.clone(), after: Some(Stamp::MIN) }
    }

    pub fn has_more(&self) -> bool {
        self.after.is_some()
    }
}

impl Store {
    pub async fn tenants_with_stale_packs(&self) -> Result<Vec<TenantId>> {
        let sql = distinct("tenant", "packs", "stale_since IS NOT NULL", "''");
        let mut db = self.snapshot().await?;
        let rows = db.all(&sql, &[]).await?;
        db.commit().await?;
        Ok(rows.iter().map(|row| row.get(0)).collect())
    }

    /// Takes one turn at scrubbing these packs, unless another process is at them. A pack that fails keeps no other from
    /// its turn, and its error is returned at the end.
    pub async fn scrub_some(&self, stale: &mut StalePacks) -> Result<()> {
        let Some(after) = stale.after.take() else { return Ok(()) };
        let Some(turn) = self.take_turn("pombo.scrubbing", &stale.tenant).await? else { return Ok(()) };
        let sql = "SELECT last FROM packs WHERE stale_since IS NOT NULL AND tenant = $1 AND last > $2
                   ORDER BY last LIMIT $3";
        let rows = self.db().await?.all(sql, &[&stale.tenant, &after, &(TURN_PACKS as i64 + 1)]).await?;
        let began = Instant::now();
        let mut outcome = Ok(());
        for (done, row) in rows.iter().enumerate() {
            if done == TURN_PACKS || (done > 0 && began.elapsed() > LONGEST_TURN) {
                stale.after = Some(rows[done - 1].get(0));
                break;
            }
            match self.scrub_pack(&stale.tenant, row.get(0)).await {
                Err(error) if error.is_outage() => return Err(error),
                scrubbed => outcome = outcome.and(scrubbed),
            }
        }
        outcome.and(turn.commit().await)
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
