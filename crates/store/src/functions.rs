//! The files of `functions/`: the rules that several queries share, and the statements that every delivery passes
//! through. A statement takes a whole batch, as one array for each column.
//!
//! They are functions so that Postgres plans them once, also behind a pooler that has no prepared statements. They
//! live in a schema that is named after their text, so they can change freely: during an upgrade, each process calls
//! the ones that it was built with.

use std::sync::LazyLock;

use sha2::{Digest, Sha256};

/// How the files name their schema.
const PLACEHOLDER: &str = "functions.";
pub(crate) const SCHEMA_PREFIX: &str = "pombo_functions_";

macro_rules! files {
    ($($name:literal),+) => { concat!($(include_str!(concat!("../functions/", $name, ".sql"))),+) };
}

const SOURCE: &str = files!(
    "rules/due_at",
    "rules/endpoint_gates",
    "rules/rate_limit",
    "rules/tenant_version",
    "accept/find_conflicts",
    "accept/accept",
    "accept/replaceable_events",
    "claim/check_unclaimed",
    "claim/claim_queued",
    "claim/due_endpoints",
    "claim/paces",
    "claim/pick",
    "claim/pick_first_of_each_key",
    "claim/pick_due",
    "claim/rows_for_batches",
    "claim/claim_held",
    "record/end_deliveries",
    "record/postpone_deliveries",
    "record/record_moves",
    "events/load_events",
    "events/list_events",
    "errands",
    "sweep",
    "plans"
);

/// The name of the schema that holds this build's functions.
pub static FUNCTIONS: LazyLock<String> =
    LazyLock::new(|| format!("{SCHEMA_PREFIX}{}", hex::encode(&Sha256::digest(SOURCE)[..6])));

/// The statements that create the schema and its functions.
pub(crate) fn definitions() -> String {
    format!("CREATE SCHEMA {}; {}", *FUNCTIONS, with_schema(SOURCE))
}

/// Puts this build's schema in the place of `functions.`, so that a query can call a function as the files do.
pub(crate) fn with_schema(sql: &str) -> String {
    sql.replace(PLACEHOLDER, &format!("{}.", *FUNCTIONS))
}
