//! The profiles that are in use, and each definition that an attempt has been made with.

use pombo_core::profile::Profiles;
use pombo_core::{Invalid, Json};

use crate::param::column;
use crate::{Db, Result, Store};

impl Store {
    /// Keeps each definition for the log, and returns the names in use. Fails if one of those is unknown.
    pub async fn register_profiles(&self, profiles: &Profiles) -> Result<Vec<String>> {
        let mut db = self.db().await?;
        let in_use = db.profiles_in_use().await?;
        if let Some(name) = in_use.iter().find(|name| profiles.get(name).is_err()) {
            return Err(
                Invalid::new(format!("profiles.{name}"), "is in use, but is not in the settings").into()
            );
        }
        let mut all: Vec<_> = profiles.iter().collect();
        // One order for every process, or two that start together could deadlock.
        all.sort_by_key(|profile| profile.fingerprint);
        db.execute(
            "INSERT INTO profile_revisions SELECT unnest($1), unnest($2) ON CONFLICT DO NOTHING",
            &[
                &column(&all, |profile| profile.fingerprint),
                &column(&all, |profile| Json::of(&profile.definition)),
            ],
        )
        .await?;
        Ok(in_use)
    }
}

impl Db {
    pub async fn profiles_in_use(&mut self) -> Result<Vec<String>> {
        let sql = "SELECT profile FROM endpoints WHERE deleted_at IS NULL
                   UNION SELECT profile FROM tenants WHERE profile IS NOT NULL";
        Ok(self.all(sql, &[]).await?.iter().map(|row| row.get(0)).collect())
    }
}
