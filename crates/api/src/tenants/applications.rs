//! Tenants under the two names that Svix's API has for an application: an id that is made for it, and a uid that the
//! platform chooses and can change.

use pombo_access::{Code, Need, Principal, Problem};
use pombo_core::ids::check_name;
use pombo_core::{Invalid, TenantId};
use pombo_store::tenants::{Application, StoredTenant};
use pombo_store::{Bookmark, Db};

use crate::scope::find_tenant;
use crate::{Api, TenantFields};

impl Api {
    /// Makes a tenant whose id is the uid, so that both APIs know a customer by one name. Where that cannot be, as while
    /// an earlier tenant of that id is being deleted, it takes the application's id. A name that is in use is a conflict.
    pub async fn create_application(
        &self,
        who: &Principal,
        application: Application,
        fields: TenantFields,
    ) -> Result<StoredTenant, Problem> {
        who.require(Need::Administer, None)?;
        // A tenant that Pombo's own API made has no names of its own, and would pass for a new one below.
        if let Some(uid) = &application.uid
            && self.store.db().await?.tenant_named(uid).await?.is_some()
        {
            return Err(name_is_taken());
        }
        let names = application.uid.iter().chain([&application.id]);
        for tenant in Vec::from_iter(names.filter_map(|name| TenantId::customer(name).ok())) {
            let mut db = match self.begin_change(who, Need::Administer, &tenant).await {
                Err(problem) if problem.code == Code::TenantDeleted => continue,
                began => began?,
            };
            if find_tenant(&mut db, &tenant).await?.svix.is_none() {
                let fields = TenantFields { svix: Some(application), ..fields };
                let stored = self.change_tenant(&mut db, who, &tenant, |_| Ok(fields)).await?;
                db.commit().await?;
                return Ok(stored);
            }
        }
        Err(name_is_taken())
    }

    /// The tenants that come after `place`, oldest first or newest first.
    pub async fn tenants_in_order(
        &self,
        who: &Principal,
        is_oldest_first: bool,
        place: Option<Bookmark>,
        most: i64,
    ) -> Result<Vec<StoredTenant>, Problem> {
        who.require(Need::Read, None)?;
        let mut db = self.store.db().await?;
        Ok(if is_oldest_first {
            db.oldest_tenants(place, most).await?
        } else {
            db.tenants(place, most).await?
        })
    }
}

pub(super) async fn check_application(db: &mut Db, tenant: &StoredTenant) -> Result<(), Problem> {
    let Some(Application { id, uid, throttle_rate }) = &tenant.svix else { return Ok(()) };
    TenantId::customer(tenant.id.as_str())?;
    if throttle_rate.is_some_and(|rate| rate < 1) {
        return Err(Invalid::new("svix.throttle_rate", "must be at least 1").into());
    }
    for (field, name) in [("svix.id", Some(id)), ("svix.uid", uid.as_ref())] {
        let Some(name) = name else { continue };
        check_name(field, name)?;
        if db.tenant_named(name).await?.is_some_and(|other| other.id != tenant.id) {
            return Err(name_is_taken());
        }
    }
    Ok(())
}

pub(super) fn name_is_taken() -> Problem {
    Problem::of(Code::Conflict, "another application has this id or uid")
}
