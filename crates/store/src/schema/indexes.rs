//! Indexes on tables that are already in use. A migration would stop their writers for as long as the build takes,
//! so these are built concurrently, after the start. Queries must be right without them, if slower.

use super::LOCK_BRIEFLY;
use crate::{Db, Result, Store};

pub struct Index {
    pub name: &'static str,
    pub table: &'static str,
    /// What follows the table's name in `CREATE INDEX`.
    pub definition: &'static str,
}

pub const INDEXES: &[Index] =
    &[Index { name: "portal_sessions_of_user", table: "portal_sessions", definition: "(tenant, user_name)" }];

impl Store {
    /// Builds those that are missing, and goes on from where an interrupted build ended. Returns false, at once, if
    /// another process is at it.
    pub async fn build_indexes(&self, indexes: &[Index]) -> Result<bool> {
        // A concurrent build cannot be in a transaction, so another connection holds the lock. An idle transaction
        // has no snapshot that the build would wait for.
        let mut holder = self.begin_schema_change().await?;
        let sql = "SELECT pg_try_advisory_xact_lock(hashtext('pombo.indexes'))";
        if !holder.one(sql, &[]).await?.get::<_, bool>(0) {
            return Ok(false);
        }
        // This also ends the query above, whose snapshot would otherwise last.
        holder.script("SET LOCAL idle_in_transaction_session_timeout = 0").await?;
        for index in indexes {
            let sql = "SELECT relkind = 'p' FROM pg_class WHERE oid = $1::regclass";
            if self.db().await?.one(sql, &[&index.table]).await?.get(0) {
                self.build_partitioned(index).await?;
            } else {
                self.db().await?.build_concurrently(index.name, index.table, index.definition).await?;
            }
        }
        Ok(true)
    }

    /// Postgres builds concurrently only on one partition at a time. Later partitions get the index from their parent.
    async fn build_partitioned(&self, Index { name, table, definition }: &Index) -> Result<()> {
        if self.db().await?.index_validity(name).await?.is_none() {
            self.change_briefly(&format!("CREATE INDEX {name} ON ONLY {table} {definition}")).await?;
        }
        let sql = "SELECT inhrelid::regclass::text FROM pg_inherits WHERE inhparent = $1::regclass
                   EXCEPT SELECT indrelid::regclass::text FROM pg_inherits JOIN pg_index ON indexrelid = inhrelid
                   WHERE inhparent = $2::regclass";
        let partitions = self.db().await?.all(sql, &[table, name]).await?;
        for row in partitions {
            let partition: &str = row.get(0);
            let part = format!("{name}{}", partition.trim_start_matches(table));
            self.db().await?.build_concurrently(&part, partition, definition).await?;
            self.change_briefly(&format!("ALTER INDEX {name} ATTACH PARTITION {part}")).await?;
        }
        Ok(())
    }

    async fn change_briefly(&self, statement: &str) -> Result<()> {
        let mut db = self.begin_schema_change().await?;
        db.script(&format!("{LOCK_BRIEFLY}; {statement}")).await?;
        db.commit().await
    }
}

impl Db {
    /// `None` if there is no such index.
    async fn index_validity(&mut self, name: &str) -> Result<Option<bool>> {
        let sql = "SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass($1)";
        Ok(self.optional(sql, &[&name]).await?.map(|row| row.get(0)))
    }

    async fn build_concurrently(&mut self, name: &str, table: &str, definition: &str) -> Result<()> {
        let validity = self.index_validity(name).await?;
        if validity == Some(true) {
            return Ok(());
        }
        tracing::info!(name, "building an index");
        self.allow_long_statements();
        // Outside a transaction, only the session's own setting can lift the server's limit.
        let is_limited: bool =
            self.one("SELECT current_setting('statement_timeout') <> '0'", &[]).await?.get(0);
        if is_limited {
            self.close_after_use();
            self.script("SET statement_timeout = 0").await?;
        }
        if validity == Some(false) {
            self.script(&format!("DROP INDEX CONCURRENTLY {name}")).await?;
        }
        self.script(&format!("CREATE INDEX CONCURRENTLY {name} ON {table} {definition}")).await?;
        if is_limited {
            // Behind a pooler, the server's session outlives ours.
            self.script("RESET statement_timeout").await?;
        }
        Ok(())
    }
}
