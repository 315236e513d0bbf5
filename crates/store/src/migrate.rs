//! Brings the schema up to date, and checks that this process can work with what is stored.

use pombo_core::profile::Profiles;
use pombo_core::vault::{KEY_ID_BYTES, WrongKey};
use pombo_core::{Invalid, Json};

use crate::param::column;
use crate::{Db, Result, Store};

macro_rules! migrations {
    ($($name:literal),+ $(,)?) => { &[$(($name, include_str!(concat!("../../../migrations/", $name, ".sql")))),+] };
}

pub(crate) const MIGRATIONS: &[(&str, &str)] =
    migrations!["0001_endpoints", "0002_log", "0003_access", "0004_delivery_path", "0005_jobs"];

/// Every column that holds sealed values, by table.
pub(crate) const SEALED: [(&str, &str); 3] =
    [("endpoints", "credentials"), ("endpoint_revisions", "url"), ("connections", "secret")];

impl Store {
    /// Safe in parallel: processes take turns under a lock, and each applies what is still missing.
    pub async fn migrate(&self) -> Result<()> {
        let mut db = self.begin().await?;
        db.be_patient();
        db.script(
            "SELECT pg_advisory_xact_lock(hashtext('pombo.migrate'));
             SET LOCAL client_min_messages = warning;
             CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY, at timestamptz NOT NULL DEFAULT now())",
        )
        .await?;
        for (name, sql) in MIGRATIONS {
            if db.execute("INSERT INTO migrations VALUES ($1) ON CONFLICT DO NOTHING", &[name]).await? == 1 {
                db.script(sql).await?;
                tracing::info!(name, "applying a migration");
            }
        }
        db.commit().await
    }

    /// Fails unless the vault has the key of every stored secret.
    pub async fn check_keys(&self) -> Result<()> {
        let mut db = self.db().await?;
        for (table, column) in SEALED {
            let sql = format!(
                "SELECT DISTINCT substr({column}, 1, {KEY_ID_BYTES}) FROM {table} WHERE {column} <> ''"
            );
            if !db.all(&sql, &[]).await?.iter().all(|row| db.vault.has_key(row.get(0))) {
                return Err(WrongKey.into());
            }
        }
        Ok(())
    }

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
