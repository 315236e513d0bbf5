//! The API keys that are confined to a tenant. The operator makes one here for the tenant's own automation.

use pombo_api::{CreatedKey, KeyRole, NewKey};

use crate::form::Form;
use crate::mistake::Mistake;
use crate::templates::data;
use crate::visit::TenantVisit;
use crate::visitor::Reply;

pub async fn list(visit: TenantVisit) -> Reply {
    page(&visit, None, None).await
}

/// Answers with the page and not a redirect, since the key cannot be read again.
pub async fn create(visit: TenantVisit) -> Reply {
    let created = async {
        let name = visit.form.required("name")?;
        let new = NewKey { name, role: KeyRole::Manager, tenant: Some(visit.tenant.to_string()) };
        visit.api().create_key(&visit.who, new).await
    };
    let (created, mistake) = Mistake::split(created.await)?;
    page(&visit, created, mistake).await
}

pub async fn revoke(visit: TenantVisit) -> Reply {
    visit.api().revoke_key(&visit.who, visit.segment("id")).await?;
    visit.redirect_in_tenant("/account/keys?done=key-revoked")
}

async fn page(visit: &TenantVisit, created: Option<CreatedKey>, mistake: Option<Mistake>) -> Reply {
    let page = visit.api().keys(&visit.who, Some(&visit.tenant), &visit.paging()).await?;
    let form = if mistake.is_some() { &visit.form } else { &Form::default() };
    visit.show_form("account/keys", form, mistake, data! { page, created })
}
