//! Brings the schema up to date.

use crate::{Result, Store};

macro_rules! migrations {
    ($($name:literal),+ $(,)?) => { &[$(($name, include_str!(concat!("../../../migrations/", $name, ".sql")))),+] };
}

pub(crate) const MIGRATIONS: &[(&str, &str)] =
    migrations!["0001_endpoints", "0002_log", "0003_access", "0004_delivery_path", "0005_jobs"];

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
                tracing::info!(name, "applying a migration");
                db.script(sql).await?;
            }
        }
        db.commit().await
    }
}
