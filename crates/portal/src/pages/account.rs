//! What the operator decides about a tenant: its name, its plan and its deletion.

use pombo_access::Need;
use pombo_api::TenantFields;
use pombo_core::Invalid;

use crate::edits::Edits;
use crate::form::Form;
use crate::json;
use crate::mistake::Mistake;
use crate::templates::data;
use crate::visit::TenantVisit;
use crate::visitor::Reply;

const EDITS: Edits = Edits(&[
    &["name"],
    &["locale"],
    &["max_endpoints"],
    &["events", "event_types"],
    &["verify_urls"],
    &["metadata"],
]);

pub async fn edit(visit: TenantVisit) -> Reply {
    visit.who.require(Need::Read, None)?;
    let stored = visit.stored.as_ref().map(TenantFields::of).unwrap_or_default();
    visit.show_form("account/plan", &EDITS.begin(filled(&stored)), None, data! {})
}

pub async fn save(visit: TenantVisit) -> Reply {
    visit.who.require(Need::Administer, None)?;
    let mut typed = visit.form.clone();
    let edit = |stored| read(&EDITS.merge(&mut typed, &filled(&stored))?, stored);
    match visit.api().edit_tenant(&visit.who, &visit.tenant, edit).await {
        Ok(_) => visit.redirect_in_tenant("/account?done=account-saved"),
        Err(problem) => visit.show_form("account/plan", &typed, Some(Mistake::of(problem)?), data! {}),
    }
}

fn filled(tenant: &TenantFields) -> Form {
    Form::default()
        .with("name", tenant.name.as_ref())
        .with("locale", tenant.locale.as_ref())
        .with("max_endpoints", tenant.max_endpoints)
        .with("events", Some(if tenant.event_types.is_some() { "chosen" } else { "all" }))
        .with("event_types", tenant.event_types.as_ref().map(|names| names.join(", ")))
        .with("verify_urls", tenant.verify_urls.unwrap_or_default().then_some("on"))
        .with("metadata", tenant.metadata.as_ref().map(json::indented))
}

fn read(form: &Form, stored: TenantFields) -> Result<TenantFields, Invalid> {
    Ok(TenantFields {
        name: form.optional("name"),
        locale: form.optional("locale"),
        max_endpoints: form.number("max_endpoints")?,
        event_types: (form.text("events") == "chosen").then(|| form.list("event_types")),
        verify_urls: Some(form.has("verify_urls")),
        metadata: form.edited_json("metadata", stored.metadata)?,
        ..stored
    })
}

pub async fn ask_to_delete(visit: TenantVisit) -> Reply {
    visit.who.require(Need::Administer, None)?;
    question(&visit, None)
}

pub async fn delete(visit: TenantVisit) -> Reply {
    visit.who.require(Need::Administer, None)?;
    if visit.form.text("id") != visit.tenant.as_str() {
        return question(&visit, Some(Mistake::of(Invalid::new("id", "is not this tenant's id").into())?));
    }
    visit.api().delete_tenant(&visit.who, &visit.tenant).await?;
    visit.redirect("/tenants?done=tenant-deleted")
}

fn question(visit: &TenantVisit, mistake: Option<Mistake>) -> Reply {
    visit.show_form("account/delete", &visit.form, mistake, data! { id => visit.tenant })
}
