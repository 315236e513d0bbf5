//! Endpoints: where a tenant's events go.
//!
//! Every change takes one path. It locks the tenant, lays the caller's fields over the stored record, checks the
//! result, and stores it with its entry in the audit log.

mod budget;
mod check;
mod fields;
mod paths;
mod plan;
mod pull_token;
mod report;
mod routes;
mod secret;
mod transfer;
mod uid;
mod version;
mod view;

use pombo_access::{Need, Principal, Problem};
use pombo_core::endpoint::{Condition, Credentials, Kind, Record, Settings};
use pombo_core::ids::{self, check_name};
use pombo_core::{EndpointKey, Invalid, TenantId};
use pombo_store::Db;
use pombo_store::endpoints::EndpointState;

use crate::change::Change;
use crate::scope::{find_endpoint, find_stored_endpoint};
use crate::{Api, Page, Paging};
use budget::check_budget;
use plan::apply_plan;
use report::{Happened, changed_fields, report};
use uid::check_uid;
use version::pin_version;

pub(crate) use budget::MAX_CONFIGURATION_BYTES;
pub(crate) use check::{MAX_ALERT_EMAILS, MAX_OAUTH2_BYTES};
pub use fields::EndpointFields;
pub(crate) use plan::MAX_ENDPOINTS;
pub use pull_token::PullToken;
pub(crate) use routes::routes;
pub use secret::{EndpointSecret, Rotation};
pub use view::{EndpointView, Health};

const CANCEL_BATCH: i64 = 5000;
const CANCEL_BATCHES: usize = 20;

/// The credentials that a save has made, and that its reply shows.
#[derive(Default)]
struct Issued {
    secret: Option<String>,
    pull_token: Option<String>,
}

impl Api {
    pub async fn create_endpoint(
        &self,
        who: &Principal,
        tenant: &TenantId,
        fields: EndpointFields,
    ) -> Result<EndpointView, Problem> {
        self.put_endpoint(who, tenant, &ids::generate("ep"), fields).await
    }

    /// Creates or replaces an endpoint. The reply has the secret only if the endpoint is new.
    pub async fn put_endpoint(
        &self,
        who: &Principal,
        tenant: &TenantId,
        id: &str,
        fields: EndpointFields,
    ) -> Result<EndpointView, Problem> {
        let mut db = self.begin_change(who, Need::Manage, tenant).await?;
        check_name("id", id)?;
        let issued = match db.endpoint(tenant, id).await? {
            Some(stored) => self.replace(&mut db, who, &stored.record, fields).await?,
            None => self.insert(&mut db, who, tenant, id, fields).await?,
        };
        self.commit_and_show(db, who, tenant, id, issued).await
    }

    /// Lets `edit` change the endpoint's present fields, with no other change in between.
    pub async fn edit_endpoint(
        &self,
        who: &Principal,
        tenant: &TenantId,
        id: &str,
        edit: impl FnOnce(EndpointFields) -> Result<EndpointFields, Invalid>,
    ) -> Result<EndpointView, Problem> {
        let mut db = self.begin_change(who, Need::Manage, tenant).await?;
        let old = find_endpoint(&mut db, tenant, id).await?;
        let issued = self.replace(&mut db, who, &old, edit(EndpointFields::of(&old))?).await?;
        self.commit_and_show(db, who, tenant, id, issued).await
    }

    pub async fn endpoint(
        &self,
        who: &Principal,
        tenant: &TenantId,
        id: &str,
    ) -> Result<EndpointView, Problem> {
        who.require(Need::Read, Some(tenant))?;
        Ok(self.view(who, find_stored_endpoint(&mut self.store.db().await?, tenant, id).await?))
    }

    /// One tenant's endpoints, or with `None` every tenant's, each with its backlog.
    pub async fn endpoints(
        &self,
        who: &Principal,
        tenant: Option<&TenantId>,
        state: Option<EndpointState>,
        paging: &Paging,
    ) -> Result<Page<EndpointView>, Problem> {
        who.require(Need::Read, tenant)?;
        let mut db = self.store.db().await?;
        let found = db.endpoints(tenant, state, paging.after()?, paging.rows()?).await?;
        let mut page = paging.page(found, |stored| stored.record.key.0).map(|stored| self.view(who, stored));
        if tenant.is_none() {
            let keys: Vec<_> = page.data.iter().map(|endpoint| endpoint.key).collect();
            for (endpoint, backlog) in page.data.iter_mut().zip(db.backlogs(&keys).await?) {
                endpoint.backlog = Some(backlog);
            }
        }
        Ok(page)
    }

    /// Wipes the endpoint's credentials, and cancels what waits for it. Workers cancel whatever this leaves.
    pub async fn delete_endpoint(&self, who: &Principal, tenant: &TenantId, id: &str) -> Result<(), Problem> {
        let mut db = self.begin_change(who, Need::Manage, tenant).await?;
        let record = find_endpoint(&mut db, tenant, id).await?;
        let key = record.key;
        db.delete_endpoint(key).await?;
        report(&mut db, who, &record, Happened::Deleted).await?;
        let _turn = db.commit_and_keep_turn().await?;

        let mut db = self.store.db().await?;
        for _ in 0..CANCEL_BATCHES {
            if db.cancel_backlog(key, CANCEL_BATCH).await? < CANCEL_BATCH {
                break;
            }
        }
        Ok(())
    }

    async fn insert(
        &self,
        db: &mut Db,
        who: &Principal,
        tenant: &TenantId,
        id: &str,
        fields: EndpointFields,
    ) -> Result<Issued, Problem> {
        let profile = match &fields.profile {
            Some(name) => {
                who.require(Need::Administer, Some(tenant))?;
                self.profiles.get(name)?
            }
            None => {
                self.tenant_profile_or(db, tenant, fields.default_profile.unwrap_or(&self.default_profile))
                    .await?
            }
        };
        let blank = Record {
            key: EndpointKey(0),
            tenant: tenant.clone(),
            id: id.to_owned(),
            revision: 0,
            url: None,
            settings: Settings { profile: profile.name.clone(), ..Settings::default() },
            credentials: Credentials { secret: profile.new_secret(), ..Credentials::default() },
            condition: Condition::default(),
        };
        let mut record = fields.onto(&blank)?;
        self.check_endpoint(None, &record)?;
        check_uid(db, None, &record).await?;
        apply_plan(db, None, &mut record).await?;
        pin_version(db, None, &mut record).await?;
        record.key = db.insert_endpoint(&record).await?;
        report(db, who, &record, Happened::Created).await?;
        let pull_token = self.after_save(db, who, None, &record).await?;
        Ok(Issued { secret: Some(record.credentials.secret), pull_token })
    }

    async fn replace(
        &self,
        db: &mut Db,
        who: &Principal,
        old: &Record,
        fields: EndpointFields,
    ) -> Result<Issued, Problem> {
        let mut new = fields.onto(old)?;
        if new.settings.profile != old.settings.profile {
            who.require(Need::Administer, Some(&old.tenant))?;
        }
        self.check_endpoint(Some(old), &new)?;
        check_uid(db, Some(old), &new).await?;
        apply_plan(db, Some(old), &mut new).await?;
        pin_version(db, Some(old), &mut new).await?;
        let changed = changed_fields(old, &new);
        if changed.is_empty() {
            return Ok(Issued::default());
        }
        db.update_endpoint(old, &new).await?;
        report(db, who, &new, Happened::Updated(&changed)).await?;
        Ok(Issued { secret: None, pull_token: self.after_save(db, who, Some(old), &new).await? })
    }

    /// What follows the write of `new`, in its transaction. Returns the token of an endpoint that is pulled from now on.
    async fn after_save(
        &self,
        db: &mut Db,
        who: &Principal,
        old: Option<&Record>,
        new: &Record,
    ) -> Result<Option<String>, Problem> {
        check_budget(db, old, new).await?;
        if new.condition.unverified
            && old.is_none_or(|old| new.is_moved_from(old) || !old.condition.unverified)
        {
            self.queue_challenge(db, new).await?;
        }
        self.save_alert_emails(db, who, old, new).await?;
        let is_pulled = |record: &Record| record.settings.kind == Kind::Pull;
        if is_pulled(new) && !old.is_some_and(is_pulled) {
            return pull_token::issue(db, new).await.map(Some);
        }
        Ok(None)
    }

    async fn commit_and_show(
        &self,
        mut db: Change,
        who: &Principal,
        tenant: &TenantId,
        id: &str,
        Issued { secret, pull_token }: Issued,
    ) -> Result<EndpointView, Problem> {
        let stored = find_stored_endpoint(&mut db, tenant, id).await?;
        db.commit().await?;
        Ok(EndpointView { secret, pull_token, ..self.view(who, stored) })
    }
}
