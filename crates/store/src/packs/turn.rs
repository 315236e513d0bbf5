//! Keeps two processes from doing the same work on one tenant's packs. That only saves work: a pack commits safely
//! without it.

use pombo_core::TenantId;

use crate::{Db, Result, Store};

impl Store {
    /// A transaction, for as long as which this work is ours. `None` if it is another process's now.
    pub(super) async fn take_turn(&self, work: &str, tenant: &TenantId) -> Result<Option<Db>> {
        let mut turn = self.begin().await?;
        let sql = "SELECT pg_try_advisory_xact_lock(hashtext($1), hashtext($2))";
        if !turn.one(sql, &[&work, tenant]).await?.get::<_, bool>(0) {
            return Ok(None);
        }
        // This also ends the query above, whose snapshot would otherwise last.
        turn.script("SET LOCAL idle_in_transaction_session_timeout = '40s'").await?;
        Ok(Some(turn))
    }
}
