//! What an import has to know, and what an export reads.

use std::collections::{HashMap, HashSet};

use pombo_core::TenantId;
use pombo_core::endpoint::Record;
use url::Url;

use crate::endpoint_rows::{ENDPOINT_COLUMNS, REVISION_COLUMNS};
use crate::param::column;
use crate::tenants::{StoredTenant, stored_tenant};
use crate::{Db, Result};

/// An endpoint by its tenant and id, or with an empty id the tenant itself.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Item {
    pub tenant: TenantId,
    pub endpoint: String,
}

/// The endpoints that some tenants have, and which of the tenants are deleted.
#[derive(Default)]
pub struct Existing {
    /// Also of those that are deleted and still in the log.
    pub ids: HashSet<Item>,
    pub urls: HashSet<(TenantId, Url)>,
    pub deleted_tenants: HashSet<TenantId>,
}

impl Db {
    /// Notes that these are imported, and returns those that were not before. Waits for any other import of them.
    pub async fn mark_imported(&mut self, items: &[Item]) -> Result<HashSet<Item>> {
        // One order for every import, or two could deadlock.
        let sql = "INSERT INTO imported SELECT * FROM unnest($1, $2) ORDER BY 1, 2
                   ON CONFLICT DO NOTHING RETURNING tenant, endpoint";
        let rows =
            self.all(sql, &[&column(items, |it| &it.tenant), &column(items, |it| &it.endpoint)]).await?;
        Ok(rows.iter().map(|row| Item { tenant: row.get(0), endpoint: row.get(1) }).collect())
    }

    pub async fn unmark_imported(&mut self, items: &[Item]) -> Result<()> {
        let sql = "DELETE FROM imported WHERE (tenant, endpoint) IN (SELECT * FROM unnest($1, $2))";
        self.execute(sql, &[&column(items, |it| &it.tenant), &column(items, |it| &it.endpoint)])
            .await
            .map(drop)
    }

    pub async fn existing_endpoints(&mut self, tenants: &[&TenantId]) -> Result<Existing> {
        let sql = "SELECT e.tenant, e.id,
                          (SELECT url FROM endpoint_revisions r
                           WHERE (r.endpoint, r.revision) = (e.key, e.revision) AND e.deleted_at IS NULL)
                   FROM endpoints e WHERE e.tenant = ANY($1)";
        let mut existing = Existing::default();
        for row in self.all(sql, &[&tenants]).await? {
            let tenant: TenantId = row.get(0);
            if let Some(sealed) = row.get(2) {
                let url: Option<Url> = self.vault.open(&tenant, sealed)?;
                existing.urls.extend(url.map(|url| (tenant.clone(), url)));
            }
            existing.ids.insert(Item { tenant, endpoint: row.get(1) });
        }
        let sql = "SELECT id FROM tenants WHERE id = ANY($1) AND deleted_at IS NOT NULL";
        existing.deleted_tenants = self.all(sql, &[&tenants]).await?.iter().map(|row| row.get(0)).collect();
        Ok(existing)
    }

    /// Each endpoint, and each tenant that has none, in the order of their ids.
    pub async fn export(
        &mut self,
        (after_tenant, after_id): (&str, &str),
        limit: i64,
    ) -> Result<Vec<(TenantId, Option<Record>)>> {
        // Each `LIMIT` keeps its subquery a lookup by index, however stale an import has left the statistics.
        let sql = format!(
            "SELECT t.id AS owner, e.*
             FROM (SELECT id FROM tenants WHERE id >= $1 ORDER BY id LIMIT $3 + 1) t
             LEFT JOIN LATERAL (
                 SELECT {ENDPOINT_COLUMNS}, {REVISION_COLUMNS}
                 FROM endpoints e, LATERAL (
                     SELECT * FROM endpoint_revisions WHERE (endpoint, revision) = (e.key, e.revision) LIMIT 1
                 ) r
                 WHERE e.tenant = t.id AND e.deleted_at IS NULL AND (t.id > $1 OR e.id > $2)
                 ORDER BY e.id LIMIT $3
             ) e ON true
             WHERE t.id > $1 OR e.id IS NOT NULL
             ORDER BY t.id, e.id LIMIT $3"
        );
        let rows = self.all(&sql, &[&after_tenant, &after_id, &limit]).await?;
        (rows.iter())
            .map(|row| {
                let record = row.get::<_, Option<&str>>("id").map(|_| self.record(row));
                Ok((row.get("owner"), record.transpose()?))
            })
            .collect()
    }

    pub async fn tenants_by_id(&mut self, ids: &[&TenantId]) -> Result<HashMap<TenantId, StoredTenant>> {
        let rows = self.all("SELECT * FROM tenants WHERE id = ANY($1)", &[&ids]).await?;
        Ok(rows.iter().map(stored_tenant).map(|tenant| (tenant.id.clone(), tenant)).collect())
    }

    /// Begins the first step of a transaction whose steps can be undone one by one.
    pub async fn begin_steps(&mut self) -> Result<()> {
        self.script("SAVEPOINT step").await
    }

    /// Keeps the step that is under way, and begins the next.
    pub async fn keep_step(&mut self) -> Result<()> {
        self.script("RELEASE step; SAVEPOINT step").await
    }

    /// Undoes the step that is under way, with its locks, and begins the next.
    pub async fn undo_step(&mut self) -> Result<()> {
        self.measured = None;
        self.script("ROLLBACK TO step").await
    }
}
