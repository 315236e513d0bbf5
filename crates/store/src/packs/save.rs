//! Uploads packs, and commits them in the place of what they were made from.
//!
//! Nothing is locked while a pack is made and uploaded. The commit checks that none of its events has been erased or
//! packed meanwhile, and otherwise gives the pack up.

use futures_util::future::try_join_all;
use pombo_core::{Stamp, TenantId};

use super::names::{new_version, pack_folder};
use super::pack::{Home, Pack};
use crate::param::column;
use crate::{Db, Result, Store};

/// Takes the tenant, the first and last stamps, and all the stamps. The range tells Postgres the partition, and is read
/// in one scan.
const AMONG_STAMPS: &str = "tenant = $1 AND stamp BETWEEN $2 AND $3 AND stamp IN (SELECT unnest($4)) IS TRUE";

impl Store {
    /// Saves all of these packs, which are of one tenant and period, or none. Returns whether it did.
    pub(super) async fn save_packs(&self, packs: Vec<Pack>) -> Result<bool> {
        let Some(any) = packs.first() else { return Ok(true) };
        let tenant = &any.tenant;
        let Some(period) = self.db().await?.period_of(any.last()).await? else { return Ok(false) };

        let mut uploads = Vec::new();
        let mut homes = Vec::new();
        let mut superseded = Vec::new();
        for pack in &packs {
            let folder = pack_folder(period.starts, tenant, pack.last(), &self.keyring);
            if let (Some(bucket), Some(_)) = (&self.bucket, pack.replaces) {
                // After a restore, the folder can have versions that the database does not know.
                superseded.extend(bucket.list(&folder).await?);
            }
            let sealed = tokio::task::block_in_place(|| pack.content.seal(tenant, &self.keyring));
            if self.bucket.is_none() || pack.content.payloads.is_empty() {
                homes.push(Home::Row(sealed.bytes));
            } else {
                let name = new_version(&folder);
                homes.push(Home::Object { name: name.clone(), chunk_starts: sealed.chunk_starts });
                uploads.push((name, sealed.bytes));
            }
        }
        let objects = column(&uploads, |(name, _)| name.clone());
        if !objects.is_empty() {
            if !self.announce_uploads(tenant, &packs, &objects).await? {
                return Ok(false);
            }
            let bucket = self.needed_bucket()?;
            let put = async |(name, sealed): (String, Vec<u8>)| bucket.put(&name, sealed.into()).await;
            if let Err(error) = try_join_all(uploads.into_iter().map(put)).await {
                self.db().await?.give_up_pending_objects(&objects).await?;
                return Err(error);
            }
        }

        let mut db = self.begin().await?;
        if db.put_packs_in_place(&packs, &homes, &objects).await? {
            db.list_stray_objects(tenant, &superseded).await?;
            return db.commit().await.map(|()| true);
        }
        db.rollback().await?;
        self.db().await?.list_stray_objects(tenant, &objects).await?;
        Ok(false)
    }

    /// Lists the objects as pending, unless the packs hold something that has been erased since it was read. So an
    /// erasure either prevents an upload, or sees it and is not finished before the object is gone.
    async fn announce_uploads(&self, tenant: &TenantId, packs: &[Pack], objects: &[String]) -> Result<bool> {
        let mut db = self.begin().await?;
        db.keep_to_indexes().await?;
        db.lock_events_shared(tenant).await?;
        if !db.are_still_as_read(tenant, packs).await? {
            return Ok(false);
        }
        db.list_pending_objects(tenant, objects).await?;
        db.commit().await.map(|()| true)
    }
}

impl Db {
    async fn are_still_as_read(&mut self, tenant: &TenantId, packs: &[Pack]) -> Result<bool> {
        for pack in packs.iter().filter(|pack| pack.replaces.is_some()) {
            let sql = "SELECT FROM packs WHERE tenant = $1 AND last = $2 AND revision = $3";
            if self.optional(sql, &[tenant, &pack.last(), &pack.replaces]).await?.is_none() {
                return Ok(false);
            }
        }
        let taken = packs.iter().flat_map(|pack| &pack.taken);
        let whole = Vec::from_iter(taken.filter(|(_, is_erased)| !is_erased).map(|(stamp, _)| *stamp));
        let (Some(first), Some(last)) = (whole.first(), whole.last()) else { return Ok(true) };
        let sql = format!("SELECT count(data) FROM events WHERE {AMONG_STAMPS}");
        Ok(self.one(&sql, &[tenant, first, last, &whole]).await?.get::<_, i64>(0) == whole.len() as i64)
    }

    /// Returns false if something that the packs were made from has changed. Belongs in a transaction.
    async fn put_packs_in_place(
        &mut self,
        packs: &[Pack],
        homes: &[Home],
        objects: &[String],
    ) -> Result<bool> {
        self.keep_to_indexes().await?;
        self.lock_events_exclusive(&packs[0].tenant).await?;
        if !(self.adopt_pending_objects(objects).await? && self.delete_taken_events(packs).await?) {
            return Ok(false);
        }
        for (pack, home) in packs.iter().zip(homes) {
            if !self.make_room_for(pack).await? {
                return Ok(false);
            }
            self.insert_pack(pack, home).await?;
        }
        Ok(true)
    }

    async fn delete_taken_events(&mut self, packs: &[Pack]) -> Result<bool> {
        let taken: Vec<(Stamp, bool)> = packs.iter().flat_map(|pack| pack.taken.iter().copied()).collect();
        let (Some((first, _)), Some((last, _))) = (taken.first(), taken.last()) else { return Ok(true) };
        let sql = format!(
            "WITH deleted AS (DELETE FROM events WHERE {AMONG_STAMPS} RETURNING data IS NULL AS is_erased)
             SELECT count(*), count(*) FILTER (WHERE is_erased) FROM deleted"
        );
        let stamps = column(&taken, |(stamp, _)| *stamp);
        let row = self.one(&sql, &[&packs[0].tenant, first, last, &stamps]).await?;
        let erased = taken.iter().filter(|(_, is_erased)| *is_erased).count();
        Ok(row.get::<_, i64>(0) == taken.len() as i64 && row.get::<_, i64>(1) == erased as i64)
    }

    /// Deletes the pack that this one replaces, or checks that a new one overlaps no other.
    async fn make_room_for(&mut self, pack: &Pack) -> Result<bool> {
        let Some(revision) = pack.replaces else {
            let sql = "SELECT first FROM packs WHERE tenant = $1 AND last >= $2 ORDER BY last LIMIT 1";
            let next = self.optional(sql, &[&pack.tenant, &pack.first()]).await?;
            return Ok(next.is_none_or(|next| next.get::<_, Stamp>(0) > pack.last()));
        };
        let sql = "DELETE FROM packs WHERE tenant = $1 AND last = $2 AND revision = $3 RETURNING object";
        let Some(replaced) = self.optional(sql, &[&pack.tenant, &pack.last(), &revision]).await? else {
            return Ok(false);
        };
        self.list_stray_objects(&pack.tenant, replaced.get::<_, Option<String>>(0).as_slice()).await?;
        Ok(true)
    }
}
