//! Broker messages that have been acked, and are not events.
//!
//! A *rejected* one has a reason, and stays until it is requeued, discarded, erased or expired. A *waiting* one has
//! none, and ingest takes it from here: it was requeued, or its tenant was over its budget of work.

use pombo_core::source::About;
use pombo_core::{Json, TenantId, Time};
use tokio_postgres::Row;

use crate::param::{column, lines};
use crate::{Db, Result};

/// As much as RabbitMQ 4 takes by default. No event can be made of more than 1 MiB.
pub const MAX_BODY_BYTES: usize = 16 << 20;

pub struct Parked {
    pub id: String,
    pub at: Time,
    /// `None` for one that waits.
    pub reason: Option<String>,
    /// `None` for Pombo's own exchange.
    pub source: Option<String>,
    pub routing_key: String,
    /// As AMQP encodes them.
    pub properties: Vec<u8>,
    /// Of the body as it was published. `body` may be only its start.
    pub size: usize,
    pub body: Vec<u8>,
}

#[derive(Clone, Copy, Debug)]
pub struct ParkedCounts {
    pub rejected: i64,
    pub waiting: i64,
}

/// Which of a tenant's messages an erasure is for.
#[derive(Clone, Copy)]
pub enum Erasing<'a> {
    Event(&'a str),
    Subject(&'a str),
    All,
}

/// What [`parked`] reads, with as much of the body as `$1` says.
const COLUMNS: &str =
    "id, parked_at, reason, source, routing_key, properties, size, substr(body, 1, $1) AS body";

fn parked(row: &Row) -> Parked {
    Parked {
        id: row.get("id"),
        at: row.get("parked_at"),
        reason: row.get("reason"),
        source: row.get("source"),
        routing_key: row.get("routing_key"),
        properties: row.get("properties"),
        size: row.get::<_, i64>("size") as usize,
        body: row.get("body"),
    }
}

/// How a name may stand in a message that is not valid JSON: in either quote, escaped, or in another encoding.
fn spellings(name: &str) -> Vec<Vec<u8>> {
    let json = Json::of(name).into_string();
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(ascii @ ..128) => char::from(ascii).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    let mut all = vec![json.encode_utf16().map(escape).collect::<String>().into_bytes()];
    for text in [json, format!("'{name}'")] {
        all.push(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
        // Latin-1, if the name fits it.
        all.extend(text.chars().map(|each| u8::try_from(each).ok()).collect::<Option<Vec<_>>>());
        all.push(text.into_bytes());
    }
    all.dedup();
    all
}

impl Db {
    /// Keeps the messages in this order. One whose id is there already is left as it is.
    pub async fn park(&mut self, messages: &[(Parked, About)]) -> Result<()> {
        self.expect_to_send(messages.iter().map(|(message, _)| message.body.len()).sum());
        let sql = "
            INSERT INTO parked_messages
                (id, parked_at, reason, source, routing_key, properties, size, body, tenant, event_id, subjects)
            SELECT unnest($1), unnest($2), unnest($3), unnest($4), unnest($5), unnest($6), unnest($7), unnest($8),
                   unnest($9), unnest($10), string_to_array(unnest($11), E'\n')
            ON CONFLICT DO NOTHING";
        self.execute(
            sql,
            &[
                &column(messages, |(message, _)| &message.id),
                &column(messages, |(message, _)| message.at),
                &column(messages, |(message, _)| &message.reason),
                &column(messages, |(message, _)| &message.source),
                &column(messages, |(message, _)| &message.routing_key),
                &column(messages, |(message, _)| &message.properties),
                &column(messages, |(message, _)| message.size as i64),
                &column(messages, |(message, _)| &message.body[..message.body.len().min(MAX_BODY_BYTES)]),
                &column(messages, |(_, about)| about.tenant.as_ref().map_or("", TenantId::as_str)),
                &column(messages, |(_, about)| &about.event_id),
                &column(messages, |(_, about)| lines(&about.subjects).unwrap_or_default()),
            ],
        )
        .await
        .map(drop)
    }

    /// Newest first, each with the start of its body.
    pub async fn rejected_messages(
        &mut self,
        before: Option<String>,
        limit: i64,
        body_bytes: i32,
    ) -> Result<Vec<Parked>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM parked_messages WHERE reason IS NOT NULL AND ($2 IS NULL OR id < $2)
             ORDER BY id DESC LIMIT $3"
        );
        Ok(self.all(&sql, &[&body_bytes, &before, &limit]).await?.iter().map(parked).collect())
    }

    pub async fn rejected_message(&mut self, id: &str) -> Result<Option<Parked>> {
        let sql = format!("SELECT {COLUMNS} FROM parked_messages WHERE reason IS NOT NULL AND id = $2");
        Ok(self.optional(&sql, &[&(MAX_BODY_BYTES as i32), &id]).await?.as_ref().map(parked))
    }

    /// Has the rejected messages with these ids, or all, wait for ingest. Only those of Pombo's own exchange and of
    /// `sources` can be read again. Returns how many there were.
    pub async fn requeue_rejected(&mut self, ids: Option<&[String]>, sources: &[String]) -> Result<u64> {
        self.take_as_long_as_needed().await?;
        let sql = "UPDATE parked_messages SET reason = NULL
                   WHERE reason IS NOT NULL AND ($1 IS NULL OR id = ANY ($1)) AND (source IS NULL OR source = ANY ($2))";
        self.execute(sql, &[&ids, &sources]).await
    }

    /// Deletes the rejected messages with these ids, or all. Returns how many there were.
    pub async fn discard_rejected(&mut self, ids: Option<&[String]>) -> Result<u64> {
        self.take_as_long_as_needed().await?;
        let sql = "DELETE FROM parked_messages WHERE reason IS NOT NULL AND ($1 IS NULL OR id = ANY ($1))";
        self.execute(sql, &[&ids]).await
    }

    /// Deletes what may hold the data that is being erased, and returns how many messages that was. A message is
    /// often parked because it could not be read, so its text is searched too, for the names in quotes.
    pub async fn erase_parked(&mut self, tenant: &TenantId, which: Erasing<'_>) -> Result<u64> {
        self.take_as_long_as_needed().await?;
        let [names_tenant, names_it] = ["$2", "$4"]
            .map(|list| format!("EXISTS (SELECT FROM unnest({list}) text WHERE position(text IN body) > 0)"));
        let (condition, name) = match which {
            Erasing::Event(id) => (format!("event_id = $3 OR event_id IS NULL AND {names_it}"), id),
            Erasing::Subject(subject) => (format!("$3 = ANY (subjects) OR {names_it}"), subject),
            Erasing::All => ("true".to_owned(), ""),
        };
        let sql = format!(
            "DELETE FROM parked_messages WHERE (tenant = $1 OR tenant = '' AND {names_tenant}) AND ({condition})"
        );
        self.execute(&sql, &[tenant, &spellings(tenant.as_str()), &name, &spellings(name)]).await
    }

    /// For the rest of the transaction, since nothing bounds how many messages a faulty publisher has sent.
    async fn take_as_long_as_needed(&mut self) -> Result<()> {
        self.allow_long_statements();
        self.script("SET LOCAL statement_timeout = 0").await
    }

    pub async fn count_parked(&mut self) -> Result<ParkedCounts> {
        let sql = "SELECT (SELECT count(*) FROM parked_messages WHERE reason IS NOT NULL),
                          (SELECT count(*) FROM parked_messages WHERE reason IS NULL)";
        let row = self.one(sql, &[]).await?;
        Ok(ParkedCounts { rejected: row.get(0), waiting: row.get(1) })
    }

    /// The tenants that have messages waiting, with `''` for those of no known tenant. It reads one row of each.
    pub async fn tenants_with_waiting_messages(&mut self) -> Result<Vec<String>> {
        let sql = "
            WITH RECURSIVE found (tenant) AS (
                SELECT min(tenant) FROM parked_messages WHERE reason IS NULL
                UNION ALL
                SELECT (SELECT min(p.tenant) FROM parked_messages p WHERE p.reason IS NULL AND p.tenant > found.tenant)
                FROM found WHERE tenant IS NOT NULL
            )
            SELECT tenant FROM found WHERE tenant IS NOT NULL";
        Ok(self.all(sql, &[]).await?.iter().map(|row| row.get(0)).collect())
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
            "SELECT {COLUMNS} FROM (
                 SELECT *, sum(size + length(properties)) OVER (ORDER BY position) - size - length(properties) AS earlier_bytes
                 FROM (SELECT * FROM parked_messages WHERE reason IS NULL AND tenant = $2
                       ORDER BY position LIMIT $3 FOR UPDATE) oldest
             ) summed WHERE earlier_bytes < $4 ORDER BY position"
        );
        Ok(self
            .all(&sql, &[&(MAX_BODY_BYTES as i32), &tenant, &most, &most_bytes])
            .await?
            .iter()
            .map(parked)
            .collect())
    }

    /// For waiting messages that have become events.
    pub async fn unpark(&mut self, ids: &[String]) -> Result<()> {
        self.execute("DELETE FROM parked_messages WHERE id = ANY ($1)", &[&ids]).await.map(drop)
    }

    /// Rejects a waiting message, under a new id.
    pub async fn reject_parked(&mut self, id: &str, new_id: &str, reason: &str) -> Result<()> {
        let sql = "UPDATE parked_messages SET id = $2, reason = $3, parked_at = now() WHERE id = $1";
        self.execute(sql, &[&id, &new_id, &reason]).await.map(drop)
    }
}
