//! Looks at the server and the schema as they are, and changes nothing.

use crate::migrate::MIGRATIONS;
use crate::{Db, Result};

pub struct Inspection {
    pub major_version: i32,
    pub is_read_only: bool,
    /// A commit is on disk before it is answered.
    pub is_durable: bool,
    pub may_create: bool,
    pub pending_migrations: Vec<&'static str>,
    /// Applied by a later version of Pombo.
    pub unknown_migrations: Vec<String>,
}

impl Db {
    pub async fn inspect(&mut self) -> Result<Inspection> {
        let sql = "
            SELECT current_setting('server_version_num')::integer / 10000,
                   current_setting('transaction_read_only')::boolean,
                   current_setting('fsync')::boolean AND current_setting('synchronous_commit') <> 'off',
                   coalesce(has_schema_privilege(current_schema(), 'CREATE'), false),
                   to_regclass('migrations') IS NOT NULL";
        let server = self.one(sql, &[]).await?;
        let applied =
            if server.get(4) { self.all("SELECT name FROM migrations", &[]).await? } else { Vec::new() };
        let applied: Vec<String> = applied.iter().map(|row| row.get(0)).collect();
        let known = || MIGRATIONS.iter().map(|(name, _)| *name);
        Ok(Inspection {
            major_version: server.get(0),
            is_read_only: server.get(1),
            is_durable: server.get(2),
            may_create: server.get(3),
            pending_migrations: known().filter(|name| applied.iter().all(|done| done != name)).collect(),
            unknown_migrations: applied.into_iter().filter(|done| known().all(|name| name != done)).collect(),
        })
    }
}
