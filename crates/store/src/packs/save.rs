//! Uploads packs, and commits them in the place of what they were made from.
//!
//! Nothing is locked while a pack is made and uploaded. The commit checks that none of its events has been erased or
//! packed meanwhile, and otherwise gives the pack up.

use futures_util::future::try_join_all;
use pombo_core::Stamp;

use super::pack::{Home, Pack};
use crate::param::column;
use crate::{Db, Result, Store};

impl Store {
    /// Saves all of these packs, which are of one tenant and period, or none. Returns whether it did.
    pub(super) async fn save_packs(&self, packs: Vec<Pack>) -> Result<bool> {
        let Some(any) = packs.first() else { return Ok(true) };
        let tenant = &any.tenant;
        let Some(period) = self.db().await?.period_of(any.last()).await? else { return Ok(false) };

        let mut uploads = Vec::new();
        let mut homes = Vec::new();
        for pack in &packs {
            let sealed = tokio::task::block_in_place(|| pack.content.seal(tenant, &self.keyring));
            match self.bucket.as_ref().filter(|_| !pack.content.payloads.is_empty()) {
                Some(bucket) => {
                    let name = self.new_object_name(period.starts, tenant, pack.last());
                    homes.push(Home::Object(name.clone()));
                    uploads.push((bucket, name, sealed));
                }
                None => homes.push(Home::Row(sealed)),
            }
        }
        let objects = Vec::from_iter(uploads.iter().map(|(_, name, _)| name.clone()));
        if !objects.is_empty() {
            self.db().await?.list_pending_objects(tenant, &objects).await?;
            let put = uploads
                .into_iter()
                .map(|(bucket, name, sealed)| async move { bucket.put(&name, sealed.into()).await });
            try_join_all(put).await?;
        }

        let mut db = self.begin().await?;
        if db.put_packs_in_place(&packs, &homes, &objects).await? {
            return db.commit().await.map(|()| true);
        }
        db.rollback().await?;
        self.db().await?.list_stray_objects(tenant, &objects).await?;
        Ok(false)
    }
}

impl Db {
    /// Returns false if something that the packs were made from has changed. Belongs in a transaction.
    async fn put_packs_in_place(
        &mut self,
        packs: &[Pack],
        homes: &[Home],
        objects: &[String],
    ) -> Result<bool> {
        self.keep_to_indexes().await?;
        self.lock_events(&packs[0].tenant).await?;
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
        // The range tells Postgres the partition.
        let sql = "
            WITH deleted AS (
                DELETE FROM events WHERE tenant = $1 AND stamp BETWEEN $2 AND $3 AND stamp IN (SELECT unnest($4)) IS TRUE
                RETURNING data IS NULL AS is_erased
            )
            SELECT count(*), count(*) FILTER (WHERE is_erased) FROM deleted";
        let stamps = column(&taken, |(stamp, _)| *stamp);
        let row = self.one(sql, &[&packs[0].tenant, first, last, &stamps]).await?;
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
