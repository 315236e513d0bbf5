//! Installs and removes the SQL functions of [`crate::functions`].

use crate::functions::{FUNCTIONS, SCHEMA_PREFIX, definitions};
use crate::{Db, Result};

impl Db {
    pub(crate) async fn has_functions(&mut self) -> Result<bool> {
        Ok(self.one("SELECT to_regnamespace($1) IS NOT NULL", &[&*FUNCTIONS]).await?.get(0))
    }

    pub(super) async fn install_functions(&mut self) -> Result<()> {
        self.script(&definitions()).await
    }

    /// Drops the functions of every build.
    pub(super) async fn drop_all_functions(&mut self) -> Result<()> {
        let sql = "SELECT quote_ident(nspname) FROM pg_namespace WHERE starts_with(nspname, $1)";
        for row in self.all(sql, &[&SCHEMA_PREFIX]).await? {
            self.script(&format!("DROP SCHEMA {} CASCADE", row.get::<_, &str>(0))).await?;
        }
        Ok(())
    }
}
