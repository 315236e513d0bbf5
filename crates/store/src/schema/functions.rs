//! The files of `functions/`: the statements that every delivery passes through. Each takes a whole group, as one
//! array for each column.
//!
//! They are functions so that Postgres plans them once, also behind a pooler that has no prepared statements. They
//! live in a schema that is named after their text, so they can change freely: during an upgrade, each process calls
//! the ones that it was built with.

use std::sync::LazyLock;

use sha2::{Digest, Sha256};
use tokio_postgres::Row;

use crate::param::Param;
use crate::{Db, Result};

/// How the files name their schema.
const PLACEHOLDER: &str = "functions.";
const SCHEMA_PREFIX: &str = "pombo_functions_";

macro_rules! files {
    ($($name:literal),+) => { concat!($(include_str!(concat!("../../functions/", $name, ".sql"))),+) };
}

const SOURCE: &str = files!(
    "accept",
    "vouch",
    "claim",
    "held_due_at",
    "settle",
    "load_events",
    "held_endpoints",
    "due_rows",
    "due_heads",
    "paces",
    "take",
    "recover",
    "plans"
);

/// The name of the schema that holds this build's functions.
pub static FUNCTIONS: LazyLock<String> =
    LazyLock::new(|| format!("{SCHEMA_PREFIX}{}", hex::encode(&Sha256::digest(SOURCE)[..6])));

impl Db {
    /// Calls a function by the names of its arguments, so that two arrays of one type cannot be swapped.
    pub(crate) async fn call(
        &mut self,
        function: &str,
        arguments: &[(&str, &dyn Param)],
    ) -> Result<Vec<Row>> {
        let named: Vec<_> =
            (1..).zip(arguments).map(|(number, (name, _))| format!("{name} => ${number}")).collect();
        let sql = format!("SELECT * FROM {}.{function}({})", *FUNCTIONS, named.join(", "));
        self.all(&sql, &Vec::from_iter(arguments.iter().map(|(_, value)| *value))).await
    }

    pub(crate) async fn has_functions(&mut self) -> Result<bool> {
        Ok(self.one("SELECT to_regnamespace($1) IS NOT NULL", &[&*FUNCTIONS]).await?.get(0))
    }

    pub(super) async fn install_functions(&mut self) -> Result<()> {
        let schema = &*FUNCTIONS;
        self.script(&format!(
            "CREATE SCHEMA {schema}; {}",
            SOURCE.replace(PLACEHOLDER, &format!("{schema}."))
        ))
        .await
    }

    /// Those of every build.
    pub(super) async fn drop_all_functions(&mut self) -> Result<()> {
        let sql = "SELECT quote_ident(nspname) FROM pg_namespace WHERE starts_with(nspname, $1)";
        for row in self.all(sql, &[&SCHEMA_PREFIX]).await? {
            self.script(&format!("DROP SCHEMA {} CASCADE", row.get::<_, &str>(0))).await?;
        }
        Ok(())
    }
}
