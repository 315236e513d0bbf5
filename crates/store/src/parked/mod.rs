//! Broker messages that have been acked, and are not events.
//!
//! A *rejected* one has a reason, and stays until it is requeued, discarded, erased or expired. A *waiting* one has
//! none, and ingest takes it from here: it was requeued, or its tenant was over its budget of work.

mod erase;
mod message;

use pombo_core::TenantId;
use pombo_core::source::About;

use crate::distinct::distinct;
use crate::param::Param;
use crate::param::column;
use crate::{Db, Result};
use message::{HEAD, WHOLE};

pub use erase::Erasing;
pub use message::{HEAD_BODY_BYTES, MAX_BODY_BYTES, Parked};

#[derive(Clone, Copy, Debug)]
pub struct ParkedCounts {
    pub rejected: i64,
    pub waiting: i64,
}

/// The messages that a requeue or a discard was applied to.
#[derive(serde::Serialize)]
pub struct Affected {
    pub messages: u64,
    /// Of up to twenty of them.
    pub ids: Vec<String>,
}

impl Db {
    /// Keeps the messages in this order. One whose id is there already is left as it is.
    pub async fn park(&mut self, messages: &[(Parked, About)]) -> Result<()> {
        self.expect_to_send(messages.iter().map(|(message, _)| message.body.len()).sum());
        let sql = "
            INSERT INTO parked_messages (id, parked_at, source, size, reason, head, rest, tenant, event_id, subjects)
            SELECT unnest($1), unnest($2), unnest($3), unnest($4), unnest($5), unnest($6), unnest($7), unnest($8),
                   unnest($9), string_to_array(unnest($10), ',')
            ON CONFLICT DO NOTHING";
        let sealed = column(messages, |(message, about)| message.seal(owner(about), &self.keyring));
        let subjects =
            column(messages, |(_, about)| self.hash_list(owner(about), &about.subjects).unwrap_or_default());
        self.execute(
            sql,
            &[
                &column(messages, |(message, _)| &message.id),
                &column(messages, |(message, _)| message.at),
                &column(messages, |(message, _)| &message.source),
                &column(messages, |(message, _)| message.size as i64),
                &column(&sealed, |sealed| &sealed.reason),
                &column(&sealed, |sealed| &sealed.head),
                &column(&sealed, |sealed| &sealed.rest),
                &column(messages, |(_, about)| owner(about)),
                &column(messages, |(_, about)| &about.event_id),
                &subjects,
            ],
        )
        .await
        .map(drop)
    }

    /// Newest first, each with the first [`HEAD_BODY_BYTES`] of its body.
    pub async fn rejected_messages(&mut self, before: Option<String>, limit: i64) -> Result<Vec<Parked>> {
        let sql = format!(
            "SELECT {HEAD} FROM parked_messages WHERE reason IS NOT NULL AND ($1 IS NULL OR id < $1)
             ORDER BY id DESC LIMIT $2"
        );
        self.parked(&sql, &[&before, &limit]).await
    }

    pub async fn rejected_message(&mut self, id: &str) -> Result<Option<Parked>> {
        let sql = format!("SELECT {WHOLE} FROM parked_messages WHERE reason IS NOT NULL AND id = $1");
        Ok(self.parked(&sql, &[&id]).await?.pop())
    }

    /// Has the rejected messages with these ids, or all, wait for ingest. Only those of Pombo's own exchange and of
    /// `sources` can be read again.
    pub async fn requeue_rejected(&mut self, ids: Option<&[String]>, sources: &[String]) -> Result<Affected> {
        let sql = "UPDATE parked_messages SET reason = NULL
                   WHERE reason IS NOT NULL AND ($1 IS NULL OR id = ANY ($1)) AND (source IS NULL OR source = ANY ($2))";
        self.affect(sql, &[&ids, &sources]).await
    }

    /// Deletes the rejected messages with these ids, or all.
    pub async fn discard_rejected(&mut self, ids: Option<&[String]>) -> Result<Affected> {
        let sql = "DELETE FROM parked_messages WHERE reason IS NOT NULL AND ($1 IS NULL OR id = ANY ($1))";
        self.affect(sql, &[&ids]).await
    }

    async fn affect(&mut self, statement: &str, params: &[&dyn Param]) -> Result<Affected> {
        self.take_as_long_as_needed().await?;
        let sql = format!(
            "WITH affected AS ({statement} RETURNING id) SELECT count(*), ARRAY(SELECT id FROM affected LIMIT 20) FROM affected"
        );
        let row = self.one(&sql, params).await?;
        Ok(Affected { messages: row.get::<_, i64>(0).unsigned_abs(), ids: row.get(1) })
    }

    pub async fn count_parked(&mut self) -> Result<ParkedCounts> {
        let sql = "SELECT (SELECT count(*) FROM parked_messages WHERE reason IS NOT NULL),
                          (SELECT count(*) FROM parked_messages WHERE reason IS NULL)";
        let row = self.one(sql, &[]).await?;
        Ok(ParkedCounts { rejected: row.get(0), waiting: row.get(1) })
    }

    /// The tenants that have messages waiting, with `''` for those of no known tenant. It reads one row of each.
    pub async fn tenants_with_waiting_messages(&mut self) -> Result<Vec<String>> {
        let sql = distinct("tenant", "parked_messages", "reason IS NULL", "''");
        Ok(self.all(&sql, &[]).await?.iter().map(|row| row.get(0)).collect())
    }

    /// A tenant's oldest waiting messages: at least one, and no more than these limits allow. Locks the tenant until
    /// the transaction ends, and gives nothing if another transaction has that lock.
    pub async fn lock_waiting_messages(
        &mut self,
        tenant: &str,
        most: i64,
        most_bytes: i64,
    ) -> Result<Vec<Parked>> {
        let sql = "SELECT pg_try_advisory_xact_lock(hashtext('pombo.parked'), hashtext($1))";
        if !self.one(sql, &[&tenant]).await?.get::<_, bool>(0) {
            return Ok(Vec::new());
        }
        // One large message can take minutes to match against the costliest filters.
        self.script("SET LOCAL idle_in_transaction_session_timeout = '30min'").await?;
        // The rows' locks make an erasure wait for the events that they are about to become.
        let sql = format!(
            "SELECT {WHOLE} FROM (
                 SELECT *, sum(bytes) OVER (ORDER BY position) - bytes AS earlier_bytes
                 FROM (SELECT *, size + length(head) AS bytes FROM parked_messages WHERE reason IS NULL AND tenant = $1
                       ORDER BY position LIMIT $2 FOR UPDATE) oldest
             ) summed WHERE earlier_bytes < $3 ORDER BY position"
        );
        self.parked(&sql, &[&tenant, &most, &most_bytes]).await
    }

    /// For waiting messages that have become events.
    pub async fn unpark(&mut self, ids: &[String]) -> Result<()> {
        self.execute("DELETE FROM parked_messages WHERE id = ANY ($1)", &[&ids]).await.map(drop)
    }

    /// Rejects a waiting message, under a new id.
    pub async fn reject_parked(&mut self, tenant: &str, id: &str, new_id: &str, reason: &str) -> Result<()> {
        let sql = "UPDATE parked_messages SET id = $2, reason = $3, parked_at = now() WHERE id = $1";
        let reason = message::seal_reason(reason, tenant, &self.keyring);
        self.execute(sql, &[&id, &new_id, &reason]).await.map(drop)
    }
}

/// The message's tenant, or `''` if that is unknown.
fn owner(about: &About) -> &str {
    about.tenant.as_ref().map_or("", TenantId::as_str)
}
