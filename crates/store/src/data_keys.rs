//! The keys of the keyring: made once, read by every process, and added to when the operator's key is replaced.

use std::time::Duration;

use pombo_core::keyring::{DataKey, HASH_KEY, KeyId};
use pombo_core::{EndpointKey, TenantId, Time};

use crate::param::column;
use crate::{Db, Result, Store};

/// The key that seals now. Null before there is any.
pub(crate) const CURRENT_KEY: &str = "(SELECT max(id) FROM data_keys WHERE used_from <= now())";
pub(crate) const NEWEST_KEY: &str = "(SELECT max(id) FROM data_keys)";

const FIRST_KEY: KeyId = HASH_KEY + 1;
/// Each process looks for a new key every second.
const UNTIL_USED: Duration = Duration::from_secs(10);

impl Store {
    /// Fills the keyring. The first process to ask makes the keys.
    pub async fn load_keys(&self) -> Result<()> {
        if self.db().await?.read_keys().await? {
            return Ok(());
        }
        let mut db = self.begin_schema_change().await?;
        db.script("LOCK TABLE data_keys IN EXCLUSIVE MODE").await?;
        if !db.read_keys().await? {
            db.add_key(HASH_KEY, Time::EPOCH).await?;
            db.add_key(FIRST_KEY, Time::EPOCH).await?;
            db.read_keys().await?;
            db.hash_ordering_keys().await?;
        }
        db.commit().await
    }
}

impl Db {
    /// Returns false if there are no keys yet.
    pub(crate) async fn read_keys(&mut self) -> Result<bool> {
        let rows = self.all(&format!("SELECT id, key, {CURRENT_KEY} AS current FROM data_keys"), &[]).await?;
        for row in &rows {
            self.keyring.add(row.get("id"), &self.vault.open(&TenantId::platform(), row.get("key"))?);
        }
        let Some(any) = rows.first() else { return Ok(false) };
        self.keyring.set_current(any.get("current"));
        Ok(true)
    }

    /// Adds a key if the newest was stored under a previous key of the operator's. Whoever has that one and an old
    /// dump then cannot open later events.
    pub(crate) async fn renew_data_key(&mut self) -> Result<()> {
        let sql = "SELECT id, key FROM data_keys ORDER BY id DESC LIMIT 1";
        let Some(newest) = self.optional(sql, &[]).await? else { return Ok(()) };
        if newest.get::<_, &[u8]>("key").starts_with(self.vault.current_key_id()) {
            return Ok(());
        }
        let used_from = self.now().await? + UNTIL_USED;
        self.add_key(newest.get::<_, KeyId>("id") + 1, used_from).await
    }

    async fn add_key(&mut self, id: KeyId, used_from: Time) -> Result<()> {
        let sql = "INSERT INTO data_keys (id, key, used_from) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        let key = self.vault.seal(&TenantId::platform(), &DataKey::random());
        self.execute(sql, &[&id, &key, &used_from]).await.map(drop)
    }

    /// Release 0.1.0 kept ordering keys as text. Later events of those keys come hashed, and must wait behind them.
    async fn hash_ordering_keys(&mut self) -> Result<()> {
        let sql = "SELECT endpoint, tenant, ordering_key
                   FROM (SELECT DISTINCT endpoint, ordering_key FROM waiting WHERE ordering_key IS NOT NULL) w
                   JOIN endpoints ON key = endpoint";
        let keys = self.all(sql, &[]).await?;
        let sql =
            "UPDATE waiting w SET ordering_key = k.hash FROM unnest($1, $2, $3) k (endpoint, text, hash)
                   WHERE (w.endpoint, w.ordering_key) = (k.endpoint, k.text)";
        for batch in keys.chunks(10_000) {
            let endpoints = column(batch, |row| row.get::<_, EndpointKey>("endpoint"));
            let texts = column(batch, |row| row.get::<_, &str>("ordering_key"));
            let hashes = column(batch, |row| self.hash(row.get("tenant"), row.get("ordering_key")));
            self.execute(sql, &[&endpoints, &texts, &hashes]).await?;
        }
        self.execute("UPDATE paces SET key_cursor = ''", &[]).await.map(drop)
    }

    /// What stands for a subject or an ordering key in a column of text.
    pub(crate) fn hash(&self, owner: &str, label: &str) -> String {
        self.keyring.hash(owner, label).to_string()
    }

    /// The hashes of some labels as one element of a column, for `string_to_array`.
    pub(crate) fn hash_list(&self, owner: &str, labels: &[String]) -> Option<String> {
        (!labels.is_empty()).then(|| column(labels, |label| self.hash(owner, label)).join(","))
    }
}
