//! Tenants. A tenant needs no registration, which only gives it a name, a profile and a plan.

mod applications;
mod fields;
mod routes;

use std::sync::Arc;

use pombo_access::{Need, Principal, Problem};
use pombo_core::profile::Profile;
use pombo_core::tenant::Plan;
use pombo_core::{Invalid, Json, TenantId};
use pombo_store::tenants::StoredTenant;
use pombo_store::{Bookmark, Db};
use serde_json::json;

use crate::audit::audit;
use crate::connections::MAX_CONNECTIONS;
use crate::fields::differences;
use crate::scope::find_tenant;
use crate::{Api, Page, Paging};

use applications::{check_application, name_is_taken};

pub use fields::TenantFields;
pub(crate) use routes::routes;

impl Api {
    /// Lets `edit` change the tenant's present fields, with no other change in between. Creates a tenant that is new.
    pub async fn edit_tenant(
        &self,
        who: &Principal,
        tenant: &TenantId,
        edit: impl FnOnce(TenantFields) -> Result<TenantFields, Invalid>,
    ) -> Result<StoredTenant, Problem> {
        let mut db = self.begin_change(who, Need::Administer, tenant).await?;
        let before = find_tenant(&mut db, tenant).await?.updated_at;
        let stored = self.change_tenant(&mut db, who, tenant, edit).await?;
        db.commit().await?;
        if stored.updated_at != before {
            self.store.raise_directory_version().await;
        }
        Ok(stored)
    }

    /// Like [`Self::edit_tenant`], in a change that has begun.
    pub(crate) async fn change_tenant(
        &self,
        db: &mut Db,
        who: &Principal,
        tenant: &TenantId,
        edit: impl FnOnce(TenantFields) -> Result<TenantFields, Invalid>,
    ) -> Result<StoredTenant, Problem> {
        let old = find_tenant(db, tenant).await?;
        let before = TenantFields::of(&old);
        let new = edit(before.clone())?.onto(old)?;
        if new.profile != before.profile {
            let profile = self.profiles.get(new.profile.as_ref().unwrap_or(&self.default_profile))?;
            check_connections(db, tenant, profile).await?;
        }
        if new.svix != before.svix {
            // A name reaches beyond its tenant.
            who.require(Need::Administer, None)?;
            check_application(db, &new).await?;
        }

        let after = TenantFields::of(&new);
        let changed = differences(&before, &after);
        if !changed.is_empty() {
            db.update_tenant(&new)
                .await
                .map_err(|error| if error.is_duplicate() { name_is_taken() } else { error.into() })?;
            let mut detail = json!(TenantFields { metadata: None, ..after });
            detail["changed"] = changed.into();
            audit(db, who, Some(tenant), "tenant.updated", None, Some(Json::of(&detail))).await?;
            return find_tenant(db, tenant).await;
        }
        Ok(new)
    }

    /// Ends the tenant's keys, sessions and endpoints at once, and leaves its log for workers to remove.
    pub async fn delete_tenant(&self, who: &Principal, tenant: &TenantId) -> Result<(), Problem> {
        // A key of the tenant's own would delete itself.
        who.require(Need::Administer, None)?;
        TenantId::customer(tenant.as_str())?;
        let _turn = self.turns.take(tenant.as_str()).await?;
        let mut db = self.store.begin().await?;
        if !db.has_ever_known(tenant).await? {
            return Err(Problem::not_found("tenant"));
        }
        db.delete_tenant(tenant).await?;
        audit(&mut db, who, Some(tenant), "tenant.deleted", None, None).await?;
        db.commit().await?;
        self.store.raise_directory_version().await;
        Ok(())
    }

    pub async fn tenant(&self, who: &Principal, tenant: &TenantId) -> Result<StoredTenant, Problem> {
        who.require(Need::Read, Some(tenant))?;
        find_tenant(&mut self.store.db().await?, tenant).await
    }

    pub async fn tenants(&self, who: &Principal, paging: &Paging) -> Result<Page<StoredTenant>, Problem> {
        who.require(Need::Read, None)?;
        let found = self.store.db().await?.tenants(paging.after()?, paging.rows()?).await?;
        Ok(paging
            .page(found, |tenant| Bookmark { created_at: tenant.created_at, name: tenant.id.to_string() }))
    }

    /// The profile of the tenant's new endpoints, and of its connections.
    pub(crate) async fn tenant_profile(
        &self,
        db: &mut Db,
        tenant: &TenantId,
    ) -> Result<&Arc<Profile>, Problem> {
        self.tenant_profile_or(db, tenant, &self.default_profile).await
    }

    pub(crate) async fn tenant_profile_or(
        &self,
        db: &mut Db,
        tenant: &TenantId,
        default: &str,
    ) -> Result<&Arc<Profile>, Problem> {
        let own = db.tenant(tenant).await?.and_then(|stored| stored.profile);
        Ok(self.profiles.get(own.as_deref().unwrap_or(default))?)
    }
}

/// A connection has no profile of its own, so its secret must suit the tenant's.
async fn check_connections(db: &mut Db, tenant: &TenantId, profile: &Profile) -> Result<(), Problem> {
    for connection in db.connections(tenant, None, MAX_CONNECTIONS).await? {
        profile.inbound_key(&connection.secret).map_err(|error| {
            Invalid::new("profile", format!("does not suit the connection {}: {error}", connection.id))
        })?;
    }
    Ok(())
}

pub(crate) async fn plan_of(db: &mut Db, tenant: &TenantId) -> Result<Plan, Problem> {
    Ok(db.tenant(tenant).await?.map(|stored| stored.plan()).transpose()?.unwrap_or_default())
}

/// The event types that `who` may see. The platform sees all.
pub(crate) async fn visible_types(db: &mut Db, who: &Principal) -> Result<Plan, Problem> {
    match who.tenant.as_ref().filter(|_| who.is_customer()) {
        Some(tenant) => plan_of(db, tenant).await,
        None => Ok(Plan::default()),
    }
}
