//! Finds the objects that the database knows nothing of, since they were written after the backup that it was restored
//! from. No erasure reaches those.
//!
//! Only an operator starts this. To a restored copy that shares its original's prefix by mistake, all of the original's
//! newer packs look like orphans.

use std::collections::HashMap;

use super::names::{folder_of, installation_folder, last_stamp_of};
use crate::{Db, Result, Store};

impl Store {
    /// Counts the orphans, and deletes them if asked to. This is safe while workers pack.
    pub async fn prune_bucket(&self, delete: bool) -> Result<usize> {
        let bucket = self.needed_bucket()?;
        let folder = installation_folder(&self.keyring);
        let mut after = folder.clone();
        let mut found = 0;
        loop {
            let page = bucket.list_after(&folder, &after).await?;
            let Some(last) = page.last() else { return Ok(found) };
            after = last.clone();
            let orphans = self.snapshot().await?.orphans_among(page).await?;
            found += orphans.len();
            if delete {
                bucket.delete(orphans).await?;
            }
        }
    }
}

impl Db {
    /// An object is pending from before its upload until its pack names it, so one statement sees it as either.
    async fn orphans_among(&mut self, mut objects: Vec<String>) -> Result<Vec<String>> {
        let sql = "SELECT ARRAY(SELECT object FROM packs WHERE object IS NOT NULL AND last = ANY ($1)),
                          ARRAY(SELECT name FROM stray_objects WHERE name = ANY ($2))";
        let stamps = Vec::from_iter(objects.iter().filter_map(|name| last_stamp_of(name)));
        let row = self.one(sql, &[&stamps, &objects]).await?;
        let (named, strays): (Vec<&str>, Vec<&str>) = (row.get(0), row.get(1));
        let named: HashMap<&str, &str> = named.into_iter().map(|name| (folder_of(name), name)).collect();
        objects.retain(|name| {
            // A later version than the named one may be all that is left of the pack.
            let is_needed = named.get(folder_of(name)).is_some_and(|named| *named <= name.as_str());
            last_stamp_of(name).is_some() && !is_needed && !strays.contains(&name.as_str())
        });
        Ok(objects)
    }
}
