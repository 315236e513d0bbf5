//! Deletes from the bucket the objects that no pack names, and the folders of dropped periods.
//!
//! An object is listed as pending before its upload. Either its pack commits and takes it off the list, or a deleter
//! marks it as no longer pending. Both lock its row, so only one of the two happens.

use pombo_core::TenantId;

use super::names::{LAST_STAMP_OF_NAME, period_folder};
use crate::periods::Period;
use crate::{Db, Result, Store};

/// Longer than an upload and its commit take.
const PENDING_FOR: &str = "interval '30 s'";
/// How long a deleter has for what it has taken, before another tries.
const TRY_AGAIN_AFTER: &str = "interval '5 s'";
const BATCH: i64 = 1000;

impl Store {
    /// Deletes one batch, of this tenant's objects or of everything. Returns whether there was any.
    pub async fn delete_strays(&self, tenant: Option<&TenantId>) -> Result<bool> {
        let Some(bucket) = &self.bucket else { return Ok(false) };
        // A pending version of a stale pack waits for the pack to be scrubbed. If the database is from a backup, that
        // version may have committed since, and be the only one left.
        let sql = format!(
            "UPDATE stray_objects SET is_pending = false, delete_at = now() + {TRY_AGAIN_AFTER}
             WHERE name = ANY (ARRAY(
                 SELECT name FROM stray_objects s
                 WHERE delete_at <= now() AND ($1 IS NULL OR tenant = $1) AND NOT (is_pending AND EXISTS (
                     SELECT FROM packs
                     WHERE tenant = s.tenant AND last = {LAST_STAMP_OF_NAME} AND stale_since IS NOT NULL OFFSET 0))
                 ORDER BY delete_at LIMIT $2 FOR UPDATE SKIP LOCKED))
             RETURNING name, tenant IS NULL AS is_folder"
        );
        let mut db = self.begin().await?;
        db.keep_to_indexes().await?;
        let rows = db.all(&sql, &[&tenant, &BATCH]).await?;
        db.commit().await?;
        if rows.is_empty() {
            return Ok(false);
        }
        let mut objects: Vec<String> = Vec::new();
        let mut done: Vec<String> = Vec::new();
        let mut unfinished_folders: Vec<String> = Vec::new();
        for row in &rows {
            let name: String = row.get("name");
            if !row.get::<_, bool>("is_folder") {
                objects.push(name.clone());
                done.push(name);
                continue;
            }
            // A folder goes a page at a time, so that an erasure's objects never wait long behind one.
            let page = bucket.list(&name).await?;
            if page.is_empty() {
                done.push(name)
            } else {
                unfinished_folders.push(name)
            }
            objects.extend(page);
        }
        bucket.delete(objects).await?;
        let sql = "WITH deleted AS (DELETE FROM stray_objects WHERE name = ANY ($1))
                   UPDATE stray_objects SET delete_at = now() WHERE name = ANY ($2)";
        self.db().await?.execute(sql, &[&done, &unfinished_folders]).await?;
        Ok(true)
    }
}

impl Db {
    pub(super) async fn list_pending_objects(&mut self, tenant: &TenantId, names: &[String]) -> Result<()> {
        let sql = format!(
            "INSERT INTO stray_objects (name, tenant, delete_at, is_pending)
             SELECT unnest($2), $1, now() + {PENDING_FOR}, true"
        );
        self.execute(&sql, &[tenant, &names]).await.map(drop)
    }

    /// Takes uploaded objects off the list, for their packs. Returns false if a deleter has taken any of them.
    pub(super) async fn adopt_pending_objects(&mut self, names: &[String]) -> Result<bool> {
        let sql = "DELETE FROM stray_objects WHERE name = ANY ($1) AND is_pending";
        Ok(names.is_empty() || self.execute(sql, &[&names]).await? == names.len() as u64)
    }

    /// For objects whose upload failed. They keep their time to be deleted, since such an upload may still arrive.
    pub(super) async fn give_up_pending_objects(&mut self, names: &[String]) -> Result<()> {
        self.execute("UPDATE stray_objects SET is_pending = false WHERE name = ANY ($1)", &[&names])
            .await
            .map(drop)
    }

    /// Has these objects deleted at once.
    pub(crate) async fn list_stray_objects(&mut self, tenant: &TenantId, names: &[String]) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        let sql = "INSERT INTO stray_objects (name, tenant) SELECT unnest($2), $1
                   ON CONFLICT (name) DO UPDATE SET delete_at = now(), is_pending = false";
        self.execute(sql, &[tenant, &names]).await.map(drop)
    }

    /// Has a period's folder deleted, with whatever is in it. A process that has no bucket yet does so only if another
    /// has put one of the period's packs there.
    pub(crate) async fn list_stray_folder(&mut self, period: Period, has_bucket: bool) -> Result<()> {
        let sql = "INSERT INTO stray_objects (name) SELECT $1
                   WHERE $2 OR EXISTS (SELECT FROM packs WHERE object IS NOT NULL AND last >= $3 AND last < $4)
                   ON CONFLICT DO NOTHING";
        let folder = period_folder(period.starts, &self.keyring);
        self.execute(sql, &[&folder, &has_bucket, &period.starts, &period.ends]).await.map(drop)
    }
}
