//! Clears away the rows that have ended.

use crate::{Db, Result};

impl Db {
    /// Every delivery leaves a dead row in `waiting`, and autovacuum comes by only once a minute.
    pub async fn vacuum_waiting(&mut self) -> Result<()> {
        let sql = "SELECT pg_stat_get_dead_tuples('waiting'::regclass)
                          > 100000 + pg_stat_get_live_tuples('waiting'::regclass) / 2";
        if self.one(sql, &[]).await?.get(0) {
            self.allow_long_statements();
            self.script("VACUUM (SKIP_LOCKED) waiting").await?;
        }
        Ok(())
    }
}
