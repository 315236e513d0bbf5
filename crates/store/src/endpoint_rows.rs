//! Turns an endpoint's row into its record.

use pombo_core::endpoint::{Condition, Record};
use pombo_core::{TenantId, json};
use tokio_postgres::Row;

use crate::{Db, Result};

/// What [`Db::record`] reads of `endpoints e`. The cache hashes the same columns to tell whether an endpoint changed.
pub(crate) const ENDPOINT_COLUMNS: &str = "e.key, e.tenant, e.id, e.revision, e.credentials, e.paused, \
    e.disabled_at, e.unverified, e.circuit_opened_at, e.held_until, e.new_secret_last";
/// What [`Db::record`] reads of the endpoint's current row of `endpoint_revisions r`, which never changes.
pub(crate) const REVISION_COLUMNS: &str = "r.url, r.settings";

impl Db {
    pub(crate) fn record(&self, row: &Row) -> Result<Record> {
        let tenant: TenantId = row.get("tenant");
        let credentials =
            row.get::<_, Option<&[u8]>>("credentials").map(|sealed| self.vault.open(&tenant, sealed));
        Ok(Record {
            key: row.get("key"),
            id: row.get("id"),
            revision: row.get("revision"),
            url: self.vault.open(&tenant, row.get("url"))?,
            settings: json::decode(row.get("settings"))?,
            credentials: credentials.transpose()?.unwrap_or_default(),
            condition: Condition {
                paused: row.get("paused"),
                disabled: row.get::<_, Option<pombo_core::Time>>("disabled_at").is_some(),
                unverified: row.get("unverified"),
                circuit_opened_at: row.get("circuit_opened_at"),
                held_until: row.get("held_until"),
                new_secret_last: row.get("new_secret_last"),
            },
            tenant,
        })
    }
}
