//! A parked message, and its sealed form in a row.

use bytes::Bytes;
use pombo_core::Time;
use pombo_core::keyring::{Compression, Keyring, Unreadable};
use serde::{Deserialize, Serialize};
use tokio_postgres::Row;

use crate::layout::{decode, encode};
use crate::param::Param;
use crate::{Db, Result};

/// A list shows this much of each body, and need not read the rest.
pub const HEAD_BODY_BYTES: usize = 4 << 10;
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

/// The columns that [`Db::parked`] reads, for the start of each body and for the whole of it.
pub(super) const HEAD: &str = "id, parked_at, source, size, tenant, reason, head, NULL::bytea AS rest";
pub(super) const WHOLE: &str = "id, parked_at, source, size, tenant, reason, head, rest";

pub(super) struct SealedMessage {
    pub reason: Option<Vec<u8>>,
    pub head: Vec<u8>,
    pub rest: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
struct Head {
    routing_key: String,
    properties: Bytes,
    body: Bytes,
}

impl Parked {
    pub(super) fn seal(&self, owner: &str, keyring: &Keyring) -> SealedMessage {
        let body = &self.body[..self.body.len().min(MAX_BODY_BYTES)];
        let (start, rest) = body.split_at(body.len().min(HEAD_BODY_BYTES));
        let head = Head {
            routing_key: self.routing_key.clone(),
            properties: Bytes::copy_from_slice(&self.properties),
            body: Bytes::copy_from_slice(start),
        };
        SealedMessage {
            reason: self.reason.as_ref().map(|reason| seal_reason(reason, owner, keyring)),
            head: keyring.seal(owner, &encode(&head, 0), Compression::Quick),
            rest: keyring.seal(owner, rest, Compression::Quick),
        }
    }

    pub(super) fn open(row: &Row, keyring: &Keyring) -> Result<Self, Unreadable> {
        let open = |column| {
            let sealed: Option<&[u8]> = row.get(column);
            sealed.map(|sealed| keyring.open(row.get("tenant"), sealed)).transpose()
        };
        let head: Head = decode(&open("head")?.unwrap_or_default())?;
        Ok(Self {
            id: row.get("id"),
            at: row.get("parked_at"),
            reason: open("reason")?.map(|reason| String::from_utf8_lossy(&reason).into()),
            source: row.get("source"),
            routing_key: head.routing_key,
            properties: head.properties.into(),
            size: row.get::<_, i64>("size") as usize,
            body: [&head.body[..], &open("rest")?.unwrap_or_default()].concat(),
        })
    }
}

/// A reason can quote the message.
pub(super) fn seal_reason(reason: &str, owner: &str, keyring: &Keyring) -> Vec<u8> {
    keyring.seal(owner, reason.as_bytes(), Compression::None)
}

impl Db {
    /// Runs a query for the columns [`HEAD`] or [`WHOLE`].
    pub(super) async fn parked(&mut self, sql: &str, params: &[&dyn Param]) -> Result<Vec<Parked>> {
        let rows = self.all(sql, params).await?;
        rows.iter().map(|row| Ok(Parked::open(row, &self.keyring)?)).collect()
    }

    /// For the rest of the transaction, since nothing bounds how many messages a faulty publisher has sent.
    pub(super) async fn take_as_long_as_needed(&mut self) -> Result<()> {
        self.allow_long_statements();
        self.script("SET LOCAL statement_timeout = 0").await
    }
}
