//! Erases payloads and responses. An event's id stays, so that a redelivery does not bring the event back.
//!
//! An erasure goes in batches of one transaction each. The first is made when it is asked for, and if anything is
//! left a row in `erasures` commits with it, for the workers to finish.

use pombo_core::{EndpointKey, Stamp, TenantId};

use crate::functions::with_schema;
use crate::{Db, Result};

const BATCH: usize = 500;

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

impl Db {
    /// Starts on the tenant's events so far: those that name the subject, or all. Belongs in a transaction.
    pub async fn start_erasure(&mut self, tenant: &TenantId, subject: Option<&str>) -> Result<Erased> {
        // Not the clock, which may be behind that of the process that accepted the latest event.
        let sql = "SELECT coalesce(max(stamp), 0) FROM events WHERE tenant = $1";
        let last = self.one(sql, &[tenant]).await?.get(0);
        let erasure =
            Erasure { tenant: tenant.clone(), subject: subject.map(str::to_owned), first: Stamp(0), last };
        let (events, next) = self.erase_batch(&erasure).await?;
        if let Some(first) = next {
            let sql = "INSERT INTO erasures (tenant, subject, first, last) VALUES ($1, $2, $3, $4)";
            self.execute(sql, &[tenant, &subject, &first, &last]).await?;
        }
        Ok(Erased { events, finished: next.is_none() })
    }

    /// One batch of the erasure that has waited longest. Returns false if none is free. Belongs in a transaction.
    pub async fn advance_erasure(&mut self) -> Result<bool> {
        let sql = "SELECT * FROM erasures ORDER BY moved_at LIMIT 1 FOR UPDATE SKIP LOCKED";
        let Some(row) = self.optional(sql, &[]).await? else { return Ok(false) };
        let key: i64 = row.get("key");
        let erasure = Erasure {
            tenant: row.get("tenant"),
            subject: row.get("subject"),
            first: row.get("first"),
            last: row.get("last"),
        };
        match self.erase_batch(&erasure).await? {
            (_, Some(first)) => {
                let sql = "UPDATE erasures SET first = $2, moved_at = now() WHERE key = $1";
                self.execute(sql, &[&key, &first]).await?
            }
            (_, None) => self.execute("DELETE FROM erasures WHERE key = $1", &[&key]).await?,
        };
        Ok(true)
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
        let sql = format!(
            "SELECT stamp FROM events
             WHERE tenant = $1 AND stamp BETWEEN $2 AND $3 AND ($4 IS NULL OR subjects @> ARRAY[$4])
             ORDER BY stamp LIMIT {BATCH}"
        );
        let rows = self.all(&sql, &[tenant, first, last, subject]).await?;
        let stamps: Vec<Stamp> = rows.iter().map(|row| row.get(0)).collect();
        let next = stamps.get(BATCH - 1).map(|latest| Stamp(latest.0 + 1));
        Ok((self.erase_events(tenant, &stamps).await?, next))
    }

    /// An ordered endpoint remembers the key that it looked at last, and a key can name a person. Belongs in a
    /// transaction.
    pub(crate) async fn forget_key_cursors(&mut self, tenant: Option<&TenantId>) -> Result<()> {
        // The lock on each endpoint waits out a turn that is replacing its pace.
        let sql = "SELECT key FROM endpoints
                   WHERE ($1 IS NULL OR tenant = $1) AND EXISTS (SELECT FROM paces WHERE endpoint = key AND key_cursor <> '')
                   ORDER BY key FOR NO KEY UPDATE";
        let keys: Vec<EndpointKey> = self.all(sql, &[&tenant]).await?.iter().map(|row| row.get(0)).collect();
        self.execute("UPDATE paces SET key_cursor = '' WHERE endpoint = ANY ($1)", &[&keys]).await.map(drop)
    }

    /// Erases events, and returns how many of them had not been erased before. Belongs in a transaction.
    ///
    /// The order matters, and each step is a statement of its own so that it sees what the one before waited for.
    /// The lock keeps out resends and replays. Canceling waits for any worker that is recording a response, and
    /// makes every later one drop its own. Only then can the responses be removed for good.
    pub async fn erase_events(&mut self, tenant: &TenantId, stamps: &[Stamp]) -> Result<u64> {
        const EVENTS: &str = "tenant = $1 AND stamp = ANY ($2) AND data IS NOT NULL";
        self.script("SET LOCAL jit = off").await?;
        let sql = format!("SELECT FROM events WHERE {EVENTS} ORDER BY stamp FOR UPDATE");
        self.execute(&sql, &[tenant, &stamps]).await?;

        let sql = "SELECT ARRAY(SELECT key FROM endpoints WHERE tenant = $1)";
        let endpoints: Vec<EndpointKey> = self.one(sql, &[tenant]).await?.get(0);
        self.cancel_events(&endpoints, stamps).await?;

        self.forget_key_cursors(Some(tenant)).await?;

        let sql = "UPDATE attempts
             SET response = NULL, signature = '',
                 error = CASE WHEN NOT functions.quotes_receiver(cause => cause) THEN error END
             WHERE endpoint = ANY ($1) AND stamp = ANY ($2)";
        self.execute(&with_schema(sql), &[&endpoints, &stamps]).await?;
        let sql = format!(
            "UPDATE events SET data = NULL, context = NULL, subjects = NULL, ordering_key = NULL WHERE {EVENTS}"
        );
        self.execute(&sql, &[tenant, &stamps]).await
    }
}
