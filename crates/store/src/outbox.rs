//! Takes events from a table in a publisher's own database.
//!
//! There is no cursor: each batch is the lowest rows that are there now, so a row that commits late is not passed over.
//! The batch is deleted in a transaction that commits once Pombo has its events, and that holds a lock meanwhile, so
//! replicas take turns and keep the order.

use pombo_core::source::OutboxSettings;

use crate::{Db, Result, Store};

const FEWEST_ROWS: i64 = 16;
const MOST_ROWS: i64 = 1000;
const BATCH_BYTES: i64 = 2 << 20;

pub struct Outbox {
    database: Store,
    table: String,
}

/// One replica's reading of an outbox.
pub struct OutboxReader {
    database: Store,
    /// As Postgres spells it, and so fit for a statement.
    table: String,
    /// A statement measures each row that it considers, so it considers few while they are large.
    rows: i64,
    uncommitted: Option<Db>,
}

pub struct OutboxRow {
    pub id: String,
    pub event: String,
}

impl Outbox {
    /// Connects to nothing yet.
    pub fn new(store: &Store, settings: &OutboxSettings) -> Result<Self> {
        Ok(Self { database: store.elsewhere(&settings.url)?, table: settings.table.clone() })
    }

    /// Fails unless the table is there, with its columns, and its rows may be read and deleted.
    pub async fn open(&self) -> Result<OutboxReader> {
        let mut db = self.database.db().await?;
        let table: String = db.one("SELECT $1::regclass::text", &[&self.table]).await?.get(0);
        db.execute(&format!("DELETE FROM {table} WHERE false RETURNING position, id, event"), &[]).await?;
        Ok(OutboxReader { database: self.database.clone(), table, rows: FEWEST_ROWS, uncommitted: None })
    }
}

impl OutboxReader {
    /// The next rows, in order. None if the table is empty, or another replica has its turn.
    pub async fn take(&mut self) -> Result<Vec<OutboxRow>> {
        let table = &self.table;
        let mut db = self.database.db().await?;
        if db.optional(&format!("SELECT FROM {table} ORDER BY position LIMIT 1"), &[]).await?.is_none() {
            return Ok(Vec::new());
        }
        // The delete must see what the turn before it has committed, whatever the database's default.
        db.begin("SET TRANSACTION ISOLATION LEVEL READ COMMITTED").await?;
        let sql = "SELECT pg_try_advisory_xact_lock(hashtext('pombo.outbox'), $1::regclass::oid::integer)";
        if !db.one(sql, &[table]).await?.get::<_, bool>(0) {
            return db.rollback().await.map(|()| Vec::new());
        }
        let sql = format!(
            "WITH lowest AS (
                 SELECT position, octet_length(event::text) AS bytes FROM {table} ORDER BY position LIMIT $1
             ), taken AS (
                 DELETE FROM {table} WHERE position = ANY (ARRAY(
                     SELECT position
                     FROM (SELECT position, sum(bytes) OVER (ORDER BY position) - bytes AS before FROM lowest) sized
                     WHERE (before >= $2) IS NOT TRUE))
                 RETURNING position, id, event
             )
             SELECT coalesce(id::text, ''), coalesce(event::text, '') FROM taken ORDER BY position"
        );
        let rows = db.all(&sql, &[&self.rows, &BATCH_BYTES]).await?;
        if rows.is_empty() {
            return db.rollback().await.map(|()| Vec::new());
        }
        self.rows = (4 * rows.len() as i64).clamp(FEWEST_ROWS, MOST_ROWS);
        self.uncommitted = Some(db);
        Ok(rows.iter().map(|row| OutboxRow { id: row.get(0), event: row.get(1) }).collect())
    }

    /// Removes the last batch for good. Dropping the reader puts it back.
    pub async fn commit(&mut self) -> Result<()> {
        match self.uncommitted.take() {
            Some(db) => db.commit().await,
            None => Ok(()),
        }
    }
}
