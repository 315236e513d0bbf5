//! Erases payloads and responses. An event's id stays, so that a redelivery does not bring the event back.
//!
//! An erasure goes in batches of one transaction each. The first is made when it is asked for, and if anything is
//! left a row in `erasures` commits with it, for the workers to finish. A packed event is only marked here, and
//! its pack is then [scrubbed](crate::packs).

use std::time::Duration;

use pombo_core::keyring::{Compression, Unreadable, is_sealed};
use pombo_core::{EndpointKey, Stamp, TenantId};
use tokio::sync::Semaphore;
use tokio_postgres::Row;

use crate::functions::with_schema;
use crate::packs::StalePacks;
use crate::{Db, Result, Store};

const BATCH: usize = 500;
/// A scrub keeps a connection while it waits for the bucket, and needs a second. Few requests may do that at once.
static SCRUBS: Semaphore = Semaphore::const_new(2);

struct Erasure {
    tenant: TenantId,
    subject: Option<String>,
    first: Stamp,
    last: Stamp,
}

/// What the first batch did.
pub struct Erased {
    pub events: u64,
    pub finished: bool,
}

impl Store {
    /// Removes from packs and from the bucket what has been erased of the tenant so far. Returns false if that takes
    /// longer than `patience`, or fails. Workers then go on with it.
    pub async fn remove_erased_remains(&self, tenant: &TenantId, patience: Duration) -> bool {
        const LOOK_EVERY: Duration = Duration::from_millis(50);
        let remove = async {
            let erased_by = self.db().await?.now().await?;
            let mut pause = Duration::ZERO;
            while self.db().await?.has_erased_remains(tenant, erased_by).await? {
                // A worker may be at the same packs and objects.
                tokio::time::sleep(std::mem::replace(&mut pause, LOOK_EVERY)).await;
                let _turn = SCRUBS.acquire().await;
                let scrubbed = self.scrub_some(&mut StalePacks::of(tenant)).await;
                self.delete_strays(Some(tenant)).await?;
                scrubbed?;
            }
            Result::<()>::Ok(())
        };
        match tokio::time::timeout(patience, remove).await {
            Ok(Ok(())) => return true,
            Ok(Err(error)) => tracing::warn!(%error, "could not finish an erasure; workers will"),
            Err(_) => {}
        }
        false
    }
}

impl Db {
    /// Starts on the tenant's events so far: those that name the subject, or all. Belongs in a transaction.
    pub async fn start_erasure(&mut self, tenant: &TenantId, subject: Option<&str>) -> Result<Erased> {
        // Not the clock, which may be behind that of the process that accepted the latest event.
        let sql = "SELECT greatest(0, (SELECT max(stamp) FROM events WHERE tenant = $1),
                                   (SELECT max(last) FROM packs WHERE tenant = $1))";
        let last = self.one(sql, &[tenant]).await?.get(0);
        let erasure =
            Erasure { tenant: tenant.clone(), subject: subject.map(str::to_owned), first: Stamp(0), last };
        let (events, next) = self.erase_batch(&erasure).await?;
        if let Some(first) = next {
            self.queue_erasure(tenant, subject, first, last).await?;
        }
        Ok(Erased { events, finished: next.is_none() })
    }

    /// Leaves to workers the events from `first` to `last`.
    pub(crate) async fn queue_erasure(
        &mut self,
        tenant: &TenantId,
        subject: Option<&str>,
        first: Stamp,
        last: Stamp,
    ) -> Result<()> {
        let sql = "INSERT INTO erasures (tenant, subject, first, last) VALUES ($1, $2, $3, $4)";
        let subject =
            subject.map(|text| self.keyring.seal(tenant.as_str(), text.as_bytes(), Compression::None));
        self.execute(sql, &[tenant, &subject, &first, &last]).await.map(drop)
    }

    /// One batch of the erasure that has waited longest. Returns false if none is free. Belongs in a transaction.
    pub async fn advance_erasure(&mut self) -> Result<bool> {
        let sql = "SELECT * FROM erasures ORDER BY moved_at LIMIT 1 FOR UPDATE SKIP LOCKED";
        let Some(row) = self.optional(sql, &[]).await? else { return Ok(false) };
        let key: i64 = row.get("key");
        let tenant = row.get("tenant");
        let subject = row.get::<_, Option<_>>("subject").map(|stored| self.open_subject(&tenant, stored));
        let erasure =
            Erasure { tenant, subject: subject.transpose()?, first: row.get("first"), last: row.get("last") };
        match self.erase_batch(&erasure).await? {
            (_, Some(first)) => {
                let sql = "UPDATE erasures SET first = $2, moved_at = now() WHERE key = $1";
                self.execute(sql, &[&key, &first]).await?
            }
            (_, None) => self.execute("DELETE FROM erasures WHERE key = $1", &[&key]).await?,
        };
        Ok(true)
    }

    /// Release 0.1.0 left a subject as text.
    fn open_subject(&self, tenant: &TenantId, stored: &[u8]) -> Result<String, Unreadable> {
        let text =
            if is_sealed(stored) { self.keyring.open(tenant.as_str(), stored)? } else { stored.to_vec() };
        String::from_utf8(text).map_err(|_| Unreadable)
    }

    /// Returns how many events the batch erased, and the stamp to go on from if some are left.
    async fn erase_batch(&mut self, erasure: &Erasure) -> Result<(u64, Option<Stamp>)> {
        let Erasure { tenant, subject, first, last } = erasure;
        if subject.is_none() {
            // What could still be sent goes first, wherever it lies among the tenant's events.
            let sql = format!(
                "SELECT w.stamp FROM endpoints e, LATERAL (
                     SELECT stamp FROM waiting WHERE endpoint = e.key AND stamp <= $2 ORDER BY stamp LIMIT {BATCH}) w
                 WHERE e.tenant = $1 LIMIT {BATCH}"
            );
            let waiting: Vec<Stamp> =
                self.all(&sql, &[tenant, last]).await?.iter().map(|row| row.get(0)).collect();
            if waiting.len() == BATCH {
                return Ok((self.erase_events(tenant, &waiting).await?, Some(*first)));
            }
        }
        let rows = match subject {
            Some(subject) => self.events_about(erasure, subject).await?,
            None => {
                let sql = with_schema(
                    "SELECT functions.oldest_events(of_tenant => $1, first_stamp => $2, last_stamp => $3, most => $4)",
                );
                self.all(&sql, &[tenant, first, last, &(BATCH as i64)]).await?
            }
        };
        let stamps: Vec<Stamp> = rows.iter().map(|row| row.get(0)).collect();
        let next = stamps.get(BATCH - 1).map(|latest| Stamp(latest.0 + 1));
        Ok((self.erase_events(tenant, &stamps).await?, next))
    }

    /// The stamps of the erasure's next batch. Release 0.1.0 stored subjects as text, and not as hashes.
    ///
    /// Each pack that is read has a match, though the first one's may lie before the batch.
    async fn events_about(&mut self, erasure: &Erasure, subject: &str) -> Result<Vec<Row>> {
        let sql = format!(
            "SELECT stamp FROM events WHERE tenant = $1 AND stamp BETWEEN $2 AND $3 AND subjects && ARRAY[$4::text, $5]
             UNION
             SELECT s.stamp FROM (
                 SELECT subjects, subject_stamps FROM packs
                 WHERE tenant = $1 AND last >= $2 AND subjects <> '{{}}' AND subjects @> ARRAY[$4]
                 ORDER BY last LIMIT {BATCH} + 1) p,
             unnest(p.subjects, p.subject_stamps) s (hash, stamp)
             WHERE s.hash = $4 AND s.stamp BETWEEN $2 AND $3
             ORDER BY stamp LIMIT {BATCH}"
        );
        let Erasure { tenant, first, last, .. } = erasure;
        let hash = self.keyring.hash(tenant.as_str(), subject);
        self.script("SET LOCAL jit = off").await?;
        self.all(&sql, &[tenant, first, last, &hash, &subject]).await
    }

    /// Erases events, and returns how many of them had not been erased before. Belongs in a transaction.
    ///
    /// The order matters, and each step is a statement of its own so that it sees what the one before waited for.
    /// The lock keeps out resends, replays and packing. Canceling waits for any worker that is recording a response,
    /// and makes every later one drop its own. Only then can the responses be removed for good.
    pub async fn erase_events(&mut self, tenant: &TenantId, stamps: &[Stamp]) -> Result<u64> {
        self.script("SET LOCAL jit = off").await?;
        self.lock_events_exclusive(tenant).await?;

        let sql = "SELECT ARRAY(SELECT key FROM endpoints WHERE tenant = $1)";
        let endpoints: Vec<EndpointKey> = self.one(sql, &[tenant]).await?.get(0);
        self.cancel_events(&endpoints, stamps).await?;

        // Release 0.1.0 kept a response, and the error that quotes a redirect, as they came.
        let sql = "
            WITH successes AS (
                UPDATE deliveries SET reply = NULL, signature = ''
                WHERE endpoint = ANY ($1) AND stamp = ANY ($2) AND at IS NOT NULL
            )
            UPDATE attempts
            SET reply = NULL, signature = '', response = NULL, error = CASE WHEN cause <> 'redirect' THEN error END
            WHERE endpoint = ANY ($1) AND stamp = ANY ($2)";
        self.execute(sql, &[&endpoints, &stamps]).await?;
        self.erase_from_batches(&endpoints, stamps).await?;

        let sql =
            "UPDATE events SET data = NULL, size = NULL, subjects = NULL, context = NULL, ordering_key = NULL
                   WHERE tenant = $1 AND stamp = ANY ($2) AND data IS NOT NULL";
        let loose = self.execute(sql, &[tenant, &stamps]).await?;
        Ok(loose + self.mark_erased(tenant, stamps).await?)
    }
}
