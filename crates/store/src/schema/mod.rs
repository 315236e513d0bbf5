//! What is stored, and how it changes while the fleet runs.
//!
//! - [`migrations`] change tables. Each runs once, and never changes after its release.
//! - [`functions`] are code. Each build installs its own, beside those of the builds that are still running.
//! - [`indexes`] on tables that are already in use are built in the background, without stopping writes.

mod functions;
mod indexes;
pub(crate) mod migrations;

pub use crate::functions::FUNCTIONS;
pub use indexes::{INDEXES, Index};

use crate::{Db, Error, Result, Store};

/// Every query on a table queues behind a change that waits for its lock, so the wait is brief and is tried again.
const LOCK_BRIEFLY: &str = "SET LOCAL lock_timeout = '100ms'";

impl Store {
    /// Applies the missing migrations and installs this build's functions. Safe in parallel: processes take turns.
    pub async fn migrate(&self) -> Result<()> {
        let mut waits = pombo_tasks::backoff();
        loop {
            match self.take_schema_step().await {
                Ok(true) => {}
                Ok(false) => return Ok(()),
                Err(error) if error.is_lock_timeout() || error.is_deadlock() => {
                    tracing::warn!("a migration waits for a table that is in use, such as by a dump");
                    tokio::time::sleep(waits.next().unwrap_or_default()).await;
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// Makes the next change, in a transaction of its own. Returns false if none is left.
    async fn take_schema_step(&self) -> Result<bool> {
        let mut db = self.begin_schema_change().await?;
        db.check_encoding().await?;
        db.script("SELECT pg_advisory_xact_lock(hashtext('pombo.migrate'))").await?;
        db.script(LOCK_BRIEFLY).await?;
        if let Some(migration) = db.pending_migrations().await?.first() {
            db.apply_migration(migration).await?;
        } else if !db.has_functions().await? {
            db.install_functions().await?;
        } else {
            return Ok(false);
        }
        db.commit().await.map(|()| true)
    }

    pub(crate) async fn begin_schema_change(&self) -> Result<Db> {
        let mut db = self.db().await?;
        db.allow_long_statements();
        db.begin("SET LOCAL statement_timeout = 0; SET LOCAL client_min_messages = warning").await?;
        Ok(db)
    }
}

impl Db {
    /// In any other encoding, Postgres refuses some of the text that publishers and receivers may send.
    pub(crate) async fn check_encoding(&mut self) -> Result<()> {
        let encoding: String = self.one("SELECT current_setting('server_encoding')", &[]).await?.get(0);
        // SQL_ASCII stores whatever bytes it is given.
        if matches!(encoding.as_str(), "UTF8" | "SQL_ASCII") {
            return Ok(());
        }
        Err(Error::Unsuitable(format!(
            "the database's encoding is {encoding}, and must be UTF8: create one with ENCODING 'UTF8', and restore a \
             dump into it"
        )))
    }
}
