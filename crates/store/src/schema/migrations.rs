//! The files of `migrations/`, and the table that says which of them a database has had.

use sha2::{Digest, Sha256};

use crate::param::column;
use crate::{Db, Error, Result};

pub(crate) struct Migration {
    pub name: &'static str,
    sql: &'static str,
    /// The previous release can go on running once this is applied, which is what lets an upgrade roll.
    allows_older: bool,
}

macro_rules! migration {
    ($name:literal, allows_older: $allows_older:literal) => {
        Migration {
            name: $name,
            sql: include_str!(concat!("../../../../migrations/", $name, ".sql")),
            allows_older: $allows_older,
        }
    };
}

pub(crate) const MIGRATIONS: &[Migration] = &[
    migration!("0001_endpoints", allows_older: false),
    migration!("0002_log", allows_older: false),
    migration!("0003_access", allows_older: false),
    migration!("0004_delivery_path", allows_older: false),
    migration!("0005_jobs", allows_older: false),
    migration!("0006_fleet_and_parked_messages", allows_older: false),
    migration!("0007_checked_places", allows_older: false),
    migration!("0008_sealed_and_packed_log", allows_older: false),
    migration!("0009_imports", allows_older: false),
    migration!("0010_plans_usage_and_support", allows_older: false),
    migration!("0011_alert_mail", allows_older: false),
    migration!("0012_ways_out", allows_older: false),
    migration!("0013_svix", allows_older: false),
];

impl Migration {
    /// The same for a checkout that has Windows line endings.
    fn checksum(&self) -> String {
        hex::encode(Sha256::digest(self.sql.replace("\r\n", "\n")))
    }
}

/// The error for a database that has these migrations, which this build neither knows nor is allowed by.
pub(crate) fn too_new(names: &[String]) -> Error {
    let names = names.join(", ");
    Error::Unsuitable(format!(
        "the schema is too new for this version of Pombo, which lacks {names}: upgrade it"
    ))
}

impl Db {
    /// In order. Fails if the database has had a migration that this build cannot run on.
    pub(crate) async fn pending_migrations(&mut self) -> Result<Vec<&'static Migration>> {
        let mut pending = Vec::from_iter(MIGRATIONS);
        if !self.one("SELECT to_regclass('migrations') IS NOT NULL", &[]).await?.get::<_, bool>(0) {
            return Ok(pending);
        }
        // Through JSON, since the table of release 0.1.0 lacks these columns.
        let sql = "SELECT name, to_jsonb(m) ->> 'checksum', (to_jsonb(m) -> 'allows_older' = 'true') IS TRUE
                   FROM migrations m ORDER BY name";
        for row in self.all(sql, &[]).await? {
            let name: String = row.get(0);
            let Some(index) = pending.iter().position(|known| known.name == name) else {
                if row.get(2) {
                    continue;
                }
                return Err(too_new(&[name]));
            };
            let checksum = pending.remove(index).checksum();
            if row.get::<_, Option<&str>>(1).is_some_and(|applied| applied != checksum) {
                return Err(Error::Unsuitable(format!(
                    "the checksum of the migration {name} is not that of the one that this database had"
                )));
            }
        }
        Ok(pending)
    }

    pub(super) async fn apply_migration(&mut self, migration: &Migration) -> Result<()> {
        tracing::info!(name = migration.name, "applying a migration");
        self.prepare_migrations_table().await?;
        let sql = "INSERT INTO migrations (name, checksum, allows_older) VALUES ($1, $2, $3)";
        self.execute(sql, &[&migration.name, &migration.checksum(), &migration.allows_older]).await?;
        if !migration.allows_older {
            // An older process then fails at its next statement, before it has even seen this migration.
            self.drop_all_functions().await?;
        }
        self.script(migration.sql).await
    }

    async fn prepare_migrations_table(&mut self) -> Result<()> {
        let sql =
            "SELECT FROM pg_attribute WHERE attrelid = to_regclass('migrations') AND attname = 'checksum'";
        if self.optional(sql, &[]).await?.is_some() {
            return Ok(());
        }
        self.script(
            "CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY, at timestamptz NOT NULL DEFAULT now());
             ALTER TABLE migrations ADD checksum text, ADD allows_older boolean NOT NULL DEFAULT false",
        )
        .await?;
        let sql = "UPDATE migrations m SET checksum = known.checksum
                   FROM unnest($1, $2) known (name, checksum) WHERE known.name = m.name";
        let names = column(MIGRATIONS, |each| each.name);
        self.execute(sql, &[&names, &column(MIGRATIONS, Migration::checksum)]).await.map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_released_migration_has_changed() {
        let released = [
            "0a70946785bbec88",
            "6dff2e5b8d393bea",
            "6bbd91560208a323",
            "93ed202c15067444",
            "e6b4ab76faa0e367",
        ];
        for (migration, start) in MIGRATIONS.iter().zip(released) {
            assert!(migration.checksum().starts_with(start), "{} is released: add another", migration.name);
        }
    }
}
