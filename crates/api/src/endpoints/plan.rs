//! Holds an endpoint to its tenant's plan.

use pombo_access::Problem;
use pombo_core::endpoint::Record;
use pombo_core::{Fault, Invalid, challenge};
use pombo_store::Db;

use crate::scope::find_tenant;

pub(crate) const MAX_ENDPOINTS: i64 = 1000;

/// Refuses what a save adds beyond the plan, and marks a new URL as unverified where the plan asks for that. So an
/// endpoint from a larger plan can still be edited.
pub(super) async fn apply_plan(db: &mut Db, old: Option<&Record>, new: &mut Record) -> Result<(), Problem> {
    let tenant = find_tenant(db, &new.tenant).await?;
    let most = tenant.max_endpoints.map_or(MAX_ENDPOINTS, i64::from);
    if old.is_none() && db.endpoint_count(&new.tenant).await? >= most {
        let message = format!("the tenant may have {most} endpoints, which is the limit");
        return Err(Invalid::new("", message).because(Fault::Limit).into());
    }
    let plan = tenant.plan()?;
    let known = old.and_then(|old| old.settings.event_types.as_deref()).unwrap_or_default();
    for (index, name) in new.settings.event_types.iter().flatten().enumerate() {
        if !name.contains('*') && !known.contains(name) {
            plan.check(&format!("event_types[{index}]"), name)?;
        }
    }
    if old.is_none_or(|old| new.is_moved_from(old) || !challenge::applies_to(old)) {
        new.condition.unverified = tenant.verify_urls;
    }
    new.condition.unverified &= challenge::applies_to(new);
    Ok(())
}
