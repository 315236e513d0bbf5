//! How much configuration a tenant may have. Every process that serves the tenant holds all of it in memory.

use pombo_access::Problem;
use pombo_core::endpoint::Record;
use pombo_core::{Fault, Invalid, Json};
use pombo_store::Db;

pub(crate) const MAX_CONFIGURATION_BYTES: i64 = 16 << 20;

/// Runs after the write of `new`, in its transaction. A tenant that is past the budget can make any change that does
/// not grow an endpoint.
pub(super) async fn check_budget(db: &mut Db, old: Option<&Record>, new: &Record) -> Result<(), Problem> {
    if old.is_some_and(|old| size(new) <= size(old))
        || db.configuration_bytes(&new.tenant).await? <= MAX_CONFIGURATION_BYTES
    {
        return Ok(());
    }
    let message = format!(
        "the settings of the tenant's endpoints may take {} MiB together, and this would pass that; \
         shorten a template, a filter or a list of event types, or delete an endpoint",
        MAX_CONFIGURATION_BYTES >> 20
    );
    Err(Invalid::new("", message).because(Fault::Limit).into())
}

/// An endpoint's size in the budget. It leaves out the signing secrets, so that a leaked secret can always be replaced.
fn size(record: &Record) -> usize {
    let mut credentials = record.credentials.clone();
    credentials.secret.clear();
    credentials.end_overlap();
    Json::of(&(&record.url, &record.settings, credentials)).as_str().len()
}
