//! Searches everything that a deployment has stored.

use std::collections::BTreeSet;

use pombo_core::TenantId;
use pombo_core::keyring::Keyring;
use pombo_core::vault::Vault;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Row};

use crate::{Deployment, ENCRYPTION_KEY};

impl Deployment {
    /// The tables in which whoever has a dump can read `marker`, as text or as bytes.
    pub async fn tables_showing(&self, marker: &str) -> Vec<String> {
        let sql = self.sql().await;
        let list = "SELECT format('%I.%I', schemaname, relname) FROM pg_stat_user_tables";
        let mut showing = Vec::new();
        for row in rows(&sql, list).await {
            let table: String = row.get(0);
            let hex: String = marker.bytes().map(|byte| format!("{byte:02x}")).collect();
            let search = format!(
                "SELECT FROM {table} AS whole WHERE strpos(whole::text, convert_from('\\x{hex}', 'UTF8')) > 0
                 OR strpos(whole::text, '{hex}') > 0 LIMIT 1"
            );
            showing.extend(rows(&sql, &search).await.first().map(|_| table));
        }
        showing
    }

    /// The tables in which `marker` can be read, or found by opening what the keyring has sealed.
    pub async fn tables_holding(&self, marker: &str) -> Vec<String> {
        let sql = self.sql().await;
        let keyring = self.keyring().await;
        let owners =
            "SELECT tenant FROM events UNION SELECT tenant FROM packs UNION SELECT tenant FROM endpoints
                      UNION SELECT tenant FROM parked_messages UNION SELECT tenant FROM erasures";
        let owners = rows(&sql, owners).await;
        let holds = |sealed: &Row| {
            let opened = owners.iter().find_map(|owner| {
                let whole = keyring.open(owner.get(0), sealed.get(0)).ok();
                whole.or_else(|| open_pack(&keyring, owner.get(0), sealed.get(0)))
            });
            opened.is_some_and(|plain| String::from_utf8_lossy(&plain).contains(marker))
        };
        let columns = "SELECT format('%I.%I', schemaname, relname), quote_ident(attname)
                       FROM pg_stat_user_tables JOIN pg_attribute ON attrelid = relid
                       WHERE atttypid = 'bytea'::regtype";
        let mut holding = BTreeSet::from_iter(self.tables_showing(marker).await);
        for row in rows(&sql, columns).await {
            let table: String = row.get(0);
            let column: String = row.get(1);
            let values = format!("SELECT {column} FROM {table} WHERE {column} IS NOT NULL");
            if rows(&sql, &values).await.iter().any(holds) {
                holding.insert(table);
            }
        }
        holding.into_iter().collect()
    }

    /// The deployment's data keys, if they are stored under [`ENCRYPTION_KEY`].
    pub async fn keyring(&self) -> Keyring {
        let vault = Vault::new(ENCRYPTION_KEY.parse().unwrap(), Vec::new());
        let keyring = Keyring::default();
        for row in rows(&self.sql().await, "SELECT id, key FROM data_keys").await {
            keyring.add(row.get("id"), &vault.open(&TenantId::platform(), row.get("key")).unwrap());
        }
        keyring
    }
}

/// What the chunks of a pack hold, one after another. `None` if this is no pack of that tenant's.
pub fn open_pack(keyring: &Keyring, tenant: &str, mut chunks: &[u8]) -> Option<Vec<u8>> {
    let mut opened = Vec::new();
    while let Some((length, rest)) = chunks.split_first_chunk() {
        let (chunk, rest) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        opened.extend(keyring.open(tenant, chunk).ok()?);
        chunks = rest;
    }
    Some(opened)
}

async fn rows(sql: &Client, query: &str) -> Vec<Row> {
    match sql.query(query, &[]).await {
        // Retention may drop a partition after it was listed.
        Err(error) if error.code() == Some(&SqlState::UNDEFINED_TABLE) => Vec::new(),
        rows => rows.unwrap(),
    }
}
