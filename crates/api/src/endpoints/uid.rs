//! An endpoint's second id, which can change, and which Svix's API takes wherever it takes the first.

use pombo_access::{Need, Principal, Problem};
use pombo_core::endpoint::Record;
use pombo_core::ids::check_name;
use pombo_core::{Fault, Invalid, TenantId};
use pombo_store::Db;

use super::EndpointView;
use crate::Api;
use crate::scope::check_id;

impl Api {
    /// The endpoint that has this id, or else this uid.
    pub async fn endpoint_named(
        &self,
        who: &Principal,
        tenant: &TenantId,
        name: &str,
    ) -> Result<EndpointView, Problem> {
        who.require(Need::Read, Some(tenant))?;
        let found = self.store.db().await?.endpoint_named(tenant, check_id("endpoint", name)?).await?;
        Ok(self.view(who, found.ok_or_else(|| Problem::not_found("endpoint"))?))
    }
}

/// The caller has locked the tenant, so no other endpoint can take the uid meanwhile.
pub(super) async fn check_uid(db: &mut Db, old: Option<&Record>, new: &Record) -> Result<(), Problem> {
    let is_new = |uid: &&String| old.is_none_or(|old| old.settings.uid.as_ref() != Some(uid));
    let Some(uid) = new.settings.uid.as_ref().filter(is_new) else { return Ok(()) };
    check_name("uid", uid)?;
    if db.endpoint_named(&new.tenant, uid).await?.is_some_and(|other| other.record.key != new.key) {
        return Err(Invalid::new("uid", "belongs to another endpoint").because(Fault::Conflict).into());
    }
    Ok(())
}
