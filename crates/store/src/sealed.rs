//! The values that are stored under the operator's key: whether the keys open them, and their move to a new key while the fleet runs.

use std::time::Duration;

use pombo_core::Json;
use pombo_core::vault::{KEY_ID_BYTES, WrongKey};

use crate::param::column;
use crate::{Db, Result, Store};

/// Every column that holds sealed values, by table.
const SEALED: [(&str, &str); 5] = [
    ("endpoints", "credentials"),
    ("endpoint_revisions", "url"),
    ("connections", "secret"),
    ("recipients", "contact"),
    ("data_keys", "key"),
];
const BATCH: i64 = 500;
const PAUSE: Duration = Duration::from_millis(20);

impl Store {
    /// Fails unless the vault has the key of every stored secret.
    pub async fn check_keys(&self) -> Result<()> {
        let mut db = self.db().await?;
        for (table, column) in SEALED {
            let sql = format!(
                "SELECT DISTINCT substr({column}, 1, {KEY_ID_BYTES}) FROM {table} WHERE {column} <> ''"
            );
            if !db.all(&sql, &[]).await?.iter().all(|row| db.vault.has_key(row.get(0))) {
                return Err(WrongKey.into());
            }
        }
        Ok(())
    }

    /// Returns how many values it sealed again. No value's meaning changes, so no cache needs to know, and it can
    /// be stopped and run again at any point.
    pub async fn reseal(&self) -> Result<u64> {
        self.db().await?.renew_data_key().await?;
        let mut total = 0;
        for (table, column) in SEALED {
            let is_stale = format!("substr({column}, 1, {KEY_ID_BYTES}) <> $1");
            while self.db().await?.has_stale(table, &is_stale).await? {
                let mut db = self.begin().await?;
                total += db.reseal_batch(table, column, &is_stale).await?;
                db.commit().await?;
                tokio::time::sleep(PAUSE).await;
            }
        }
        Ok(total)
    }
}

impl Db {
    async fn has_stale(&mut self, table: &str, is_stale: &str) -> Result<bool> {
        let sql = format!("SELECT EXISTS (SELECT FROM {table} WHERE {is_stale})");
        Ok(self.one(&sql, &[&self.vault.current_key_id().to_vec()]).await?.get(0))
    }

    /// Leaves a row that someone else has locked for a later batch, so it can take part in no deadlock.
    async fn reseal_batch(&mut self, table: &str, sealed: &str, is_stale: &str) -> Result<u64> {
        let tenant = match table {
            "endpoint_revisions" => "(SELECT tenant FROM endpoints WHERE key = endpoint)",
            "data_keys" => "'_platform'",
            _ => "tenant",
        };
        let sql = format!(
            "SELECT ctid::text, {tenant}, {sealed} FROM {table} WHERE {is_stale}
             LIMIT {BATCH} FOR NO KEY UPDATE SKIP LOCKED"
        );
        let rows = self.all(&sql, &[&self.vault.current_key_id().to_vec()]).await?;
        let values = (rows.iter().map(|row| (row.get(1), row.get(2))))
            .map(|(tenant, old)| Ok(self.vault.seal(&tenant, &self.vault.open::<Json>(&tenant, old)?)))
            .collect::<Result<Vec<_>>>()?;
        let sql = format!(
            "UPDATE {table} t SET {sealed} = new.value FROM unnest($1::tid[], $2) new (place, value)
             WHERE t.ctid = new.place"
        );
        self.execute(&sql, &[&column(&rows, |row| row.get::<_, &str>(0)), &values]).await
    }
}
