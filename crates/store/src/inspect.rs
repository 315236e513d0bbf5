//! Looks at the server and the schema as they are, and changes nothing.

use crate::{Db, Result};

pub struct Inspection {
    pub major_version: i32,
    pub is_read_only: bool,
    /// A commit is on disk before it is answered.
    pub is_durable: bool,
    pub may_create: bool,
}

impl Db {
    pub async fn inspect(&mut self) -> Result<Inspection> {
        let sql = "
            SELECT current_setting('server_version_num')::integer / 10000,
                   current_setting('transaction_read_only')::boolean,
                   current_setting('fsync')::boolean AND current_setting('synchronous_commit') <> 'off',
                   coalesce(has_schema_privilege(current_schema(), 'CREATE'), false)
                       AND has_database_privilege(current_database(), 'CREATE')";
        let server = self.one(sql, &[]).await?;
        Ok(Inspection {
            major_version: server.get(0),
            is_read_only: server.get(1),
            is_durable: server.get(2),
            may_create: server.get(3),
        })
    }

    /// The names of the migrations that are still to be applied. Fails, as a start would, if this build cannot run
    /// on the database.
    pub async fn inspect_schema(&mut self) -> Result<Vec<&'static str>> {
        self.check_encoding().await?;
        Ok(self.pending_migrations().await?.iter().map(|migration| migration.name).collect())
    }
}
