//! Deletes a tenant. One transaction ends whatever can act or be sent to, and workers then *purge* its log in batches.
//!
//! Two blank rows stay. The tenant's keeps its version. Each endpoint's, whose id is then empty, lets workers cancel a
//! delivery that was being accepted at that moment, and goes with the retention.

use pombo_core::notice::subject_of_notices;
use pombo_core::{Stamp, TenantId};

use crate::audit::NewAuditEntry;
use crate::parked::Erasing;
use crate::{Db, Result};

const BATCH: u64 = 5000;
/// Each has up to 128 events.
const PACKS_BATCH: u64 = 40;

/// The small tables that have a column `tenant`. Sessions come after keys, which can make them.
const TABLES_BY_TENANT: &[&str] = &[
    "api_keys",
    "portal_sessions",
    "connections",
    "replays",
    "retractions",
    "erasures",
    "imported",
    "idempotent_calls",
    "alert_subscriptions",
    "recipients",
    "audit",
];
/// The tables that have a column `endpoint`. `waiting` is first, since its rows become those of others.
const TABLES_BY_ENDPOINT: &[&str] =
    &["waiting", "deliveries", "attempts", "batches", "endpoint_stats", "paces", "endpoint_revisions"];

impl Db {
    /// Whether the tenant is registered, has been deleted, or has an event or a key.
    pub async fn has_ever_known(&mut self, tenant: &TenantId) -> Result<bool> {
        let sql = "SELECT FROM tenants WHERE id = $1 UNION ALL SELECT FROM api_keys WHERE tenant = $1
                   UNION ALL SELECT FROM parked_messages WHERE tenant = $1
                   UNION ALL (SELECT FROM events WHERE tenant = $1 ORDER BY stamp LIMIT 1)
                   UNION ALL (SELECT FROM packs WHERE tenant = $1 ORDER BY last LIMIT 1) LIMIT 1";
        Ok(self.optional(sql, &[tenant]).await?.is_some())
    }

    /// Also makes a deletion wait until this transaction ends, so that it sees what the transaction adds.
    pub async fn is_purging(&mut self, tenant: &TenantId) -> Result<bool> {
        let sql = "SELECT purging FROM tenants WHERE id = $1 FOR KEY SHARE";
        Ok(self.optional(sql, &[tenant]).await?.is_some_and(|row| row.get(0)))
    }

    /// Belongs in a transaction.
    pub async fn delete_tenant(&mut self, tenant: &TenantId) -> Result<()> {
        self.touch_tenant(tenant).await?;
        self.execute("SELECT FROM tenants WHERE id = $1 FOR UPDATE", &[tenant]).await?;
        self.erase_parked(tenant, Erasing::All).await?;
        // Postgres reads no JSON that has an escaped NUL, as a notice's metadata can.
        let sql = "
            WITH endpoints_ended AS (
                UPDATE endpoints SET id = '', deleted_at = coalesce(deleted_at, now()), credentials = NULL,
                                     pulled = false, pull_token_hash = NULL, uid = NULL
                WHERE tenant = $1
            ), notices_dropped AS (
                DELETE FROM notices WHERE replace(convert_from(data, 'UTF8'), '\\u0000', '\\u0001')::json ->> 'tenant' = $1
            ), keys_forgotten AS (
                DELETE FROM audit
                WHERE tenant IS NULL AND action IN ('key.created', 'key.revoked')
                  AND CASE WHEN starts_with(action, 'key.') THEN convert_from(detail, 'UTF8')::json ->> 'tenant' END = $1
            )
            UPDATE tenants
            SET deleted_at = now(), purging = true, name = NULL, profile = NULL, metadata = NULL, locale = NULL,
                max_endpoints = NULL, event_types = NULL, verify_urls = false, paused = false,
                svix_id = NULL, svix_uid = NULL, svix_throttle_rate = NULL, updated_at = NULL
            WHERE id = $1";
        self.execute(sql, &[tenant]).await?;
        let sql = "SELECT ARRAY(SELECT id FROM replays WHERE tenant = $1)";
        for replay in self.one(sql, &[tenant]).await?.get::<_, Vec<&str>>(0) {
            self.cancel_replay(replay).await?;
        }
        for table in TABLES_BY_TENANT {
            self.execute(&format!("DELETE FROM {table} WHERE tenant = $1"), &[tenant]).await?;
        }
        // A link that was being redeemed has opened a session since.
        self.delete_sessions(tenant, None).await.map(drop)
    }

    /// One batch of a purge that no other worker is at. Returns false if there is none. Belongs in a transaction.
    pub async fn advance_purge(&mut self) -> Result<bool> {
        let sql =
            "SELECT id FROM tenants WHERE purging ORDER BY random() LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED";
        let Some(row) = self.optional(sql, &[]).await? else { return Ok(false) };
        let tenant: &TenantId = &row.get(0);
        self.lock_events_exclusive(tenant).await?;
        self.keep_to_indexes().await?;
        if self.purge_deliveries(tenant).await? && self.purge_events(tenant).await? {
            self.finish_purge(tenant).await?;
        }
        Ok(true)
    }

    /// Returns whether none is left.
    async fn purge_deliveries(&mut self, tenant: &TenantId) -> Result<bool> {
        for table in TABLES_BY_ENDPOINT {
            let rows = format!(
                "SELECT found.* FROM endpoints e,
                 LATERAL (SELECT tableoid, ctid FROM {table} WHERE endpoint = e.key LIMIT {BATCH}) found
                 WHERE e.tenant = $1 LIMIT {BATCH}"
            );
            // Workers move rows meanwhile, so a batch that is not full may not be the last.
            if self.execute(&delete_found(table, &rows), &[tenant]).await? > 0 {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Returns whether none is left.
    async fn purge_events(&mut self, tenant: &TenantId) -> Result<bool> {
        let oldest = |table, key, most| {
            let rows =
                format!("SELECT tableoid, ctid FROM {table} WHERE tenant = $1 ORDER BY {key} LIMIT {most}");
            delete_found(table, &rows)
        };
        let mut ids: Vec<String> = Vec::new();
        let mut objects: Vec<String> = Vec::new();
        let loose = self.all(&(oldest("events", "stamp", BATCH) + " RETURNING id"), &[tenant]).await?;
        ids.extend(loose.iter().map(|row| row.get(0)));
        let packs =
            self.all(&(oldest("packs", "last", PACKS_BATCH) + " RETURNING ids, object"), &[tenant]).await?;
        for pack in &packs {
            ids.extend(pack.get::<_, Vec<String>>(0));
            objects.extend(pack.get::<_, Option<String>>(1));
        }
        self.execute("DELETE FROM event_ids WHERE id = ANY ($2) AND tenant = $1", &[tenant, &ids]).await?;
        self.list_stray_objects(tenant, &objects).await?;
        let types = self.execute(&oldest("pack_types", "type, last", BATCH), &[tenant]).await?;
        let marks = self.execute(&oldest("retracted_events", "stamp", BATCH), &[tenant]).await?;
        Ok([loose.len() as u64, types, marks].iter().all(|rows| *rows < BATCH)
            && (packs.len() as u64) < PACKS_BATCH)
    }

    async fn finish_purge(&mut self, tenant: &TenantId) -> Result<()> {
        self.script("SET LOCAL enable_seqscan = on; SET LOCAL enable_bitmapscan = on").await?;
        for subject in [tenant.as_str(), &subject_of_notices(tenant)] {
            self.queue_erasure(&TenantId::platform(), Some(subject), Stamp(0), Stamp::next()).await?;
        }
        // A call that was under way at the deletion may have left an entry since.
        self.execute("DELETE FROM audit WHERE tenant = $1 AND action <> 'tenant.deleted'", &[tenant]).await?;
        self.execute("UPDATE tenants SET purging = false WHERE id = $1", &[tenant]).await?;
        let entry = NewAuditEntry {
            tenant: Some(tenant),
            actor: "pombo",
            action: "tenant.purged",
            target: None,
            detail: None,
        };
        self.audit(entry).await
    }
}

/// Deletes the rows whose `tableoid` and `ctid` a query finds. A `ctid` alone can be of any partition.
fn delete_found(table: &str, rows: &str) -> String {
    format!(
        "WITH found AS MATERIALIZED ({rows})
         DELETE FROM {table} WHERE ctid = ANY (ARRAY(SELECT ctid FROM found))
                               AND (tableoid, ctid) IN (SELECT * FROM found) IS TRUE"
    )
}
