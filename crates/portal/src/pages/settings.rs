//! The form that makes an endpoint and later edits it: its URL, description, events, alerts and metadata.

use pombo_access::{Need, Problem};
use pombo_api::{EndpointFields, EndpointView};
use pombo_core::Invalid;
use pombo_core::endpoint::Kind;
use pombo_signature::Scheme;
use pombo_store::event_types::EventType;

use super::way::{self, masked_user};
use super::{catalogue, labels};
use crate::edits::Edits;
use crate::escape::encoded;
use crate::form::Form;
use crate::json;
use crate::mistake::Mistake;
use crate::templates::data;
use crate::visit::{EndpointVisit, TenantVisit};
use crate::visitor::Reply;

const EDITS: Edits = Edits(&[
    way::FIELDS,
    &["version"],
    &["description"],
    &["events", "ticked", "event_types"],
    &["channels"],
    &["alert_emails"],
    &["metadata"],
]);

pub async fn blank(visit: TenantVisit) -> Reply {
    visit.who.require(Need::Manage, Some(&visit.tenant))?;
    let types = catalogue::types(&visit).await?;
    let form = Form::default().with("events", Some(if types.is_empty() { "all" } else { "chosen" }));
    let count = labels::endpoints(&visit).await?.len();
    let most = visit.stored.as_ref().and_then(|tenant| usize::try_from(tenant.max_endpoints?).ok());
    show_new(&visit, &form, None, &types, most.is_some_and(|most| count >= most))
}

fn show_new(
    visit: &TenantVisit,
    form: &Form,
    mistake: Option<Mistake>,
    types: &[EventType],
    is_full: bool,
) -> Reply {
    let is_signed = !matches!(visit.tenant_profile()?.scheme(), Scheme::Unsigned);
    visit.show_form("new_endpoint", form, mistake, data! { types, is_full, is_signed })
}

pub async fn create(visit: TenantVisit) -> Reply {
    visit.who.require(Need::Manage, Some(&visit.tenant))?;
    let created = match read(&visit.form, EndpointFields::default()) {
        Ok(fields) => visit.api().create_endpoint(&visit.who, &visit.tenant, fields).await,
        Err(invalid) => Err(Problem::from(invalid)),
    };
    match created {
        Ok(endpoint) => {
            let query =
                match (visit.api().profiles.get(&endpoint.profile)?.scheme(), endpoint.health.unverified) {
                    _ if endpoint.kind == Kind::Pull => "reveal=1&done=created-pull",
                    (Scheme::Unsigned, true) => "done=created-unverified",
                    (Scheme::Unsigned, false) => "done=created-unsigned",
                    (_, true) => "reveal=1&done=created-unverified",
                    (_, false) => "reveal=1&done=created",
                };
            visit.redirect_in_tenant(&format!("/endpoints/{}/secret?{query}", encoded(&endpoint.id)))
        }
        Err(problem) => {
            let mistake = Mistake::of(problem)?;
            show_new(&visit, &visit.form, Some(mistake), &catalogue::types(&visit).await?, false)
        }
    }
}

pub async fn edit(visit: EndpointVisit) -> Reply {
    let types = catalogue::types(&visit).await?;
    show(&visit, &EDITS.begin(filled(&visit.endpoint.fields(), &types)), None, &types).await
}

pub async fn save(visit: EndpointVisit) -> Reply {
    let types = catalogue::types(&visit).await?;
    let mut typed = visit.form.clone();
    let edit = |stored| read(&EDITS.merge(&mut typed, &filled(&stored, &types))?, stored);
    let Err(problem) = visit.api().edit_endpoint(&visit.who, &visit.tenant, visit.id(), edit).await else {
        return visit.redirect_in_endpoint("?done=saved");
    };
    let mut mistake = Mistake::of(problem)?;
    if mistake.translation == Some("moved") && !way::FIELDS.contains(&mistake.field.as_str()) {
        // The API blames a credential, which is on another page.
        mistake.field = "url".to_owned();
    }
    show(&visit, &typed, Some(mistake), &types).await
}

async fn show(visit: &EndpointVisit, form: &Form, mistake: Option<Mistake>, types: &[EventType]) -> Reply {
    let EndpointView { kind, url, headers, oauth2, client_certificate, .. } = &visit.endpoint.view;
    let has_credentials = !headers.is_empty()
        || oauth2.is_some()
        || client_certificate.is_some()
        || (*kind == Kind::Http && way::has_user(url.as_deref()));
    let versions = visit.api().version_names(&visit.who).await?;
    let recipients = visit.api().alert_emails(&visit.who, &visit.tenant, visit.id()).await?;
    visit.show_form(
        "endpoint/settings",
        form,
        mistake,
        data! { types, has_credentials, recipients, versions },
    )
}

fn filled(endpoint: &EndpointFields, catalogue: &[EventType]) -> Form {
    let (mut ticked, others): (Vec<_>, Vec<_>) = (endpoint.event_types.iter().flatten().map(String::as_str))
        .partition(|name| catalogue.iter().any(|known| known.name == *name));
    // As a browser sends them back: in the catalogue's order, and each once.
    ticked.sort_unstable();
    ticked.dedup();
    way::filled(endpoint)
        .with("version", endpoint.version.as_ref())
        .with("description", endpoint.description.as_ref())
        .with("events", Some(if endpoint.event_types.is_some() { "chosen" } else { "all" }))
        .with("ticked", Some(ticked.join("\n")))
        .with("event_types", Some(others.join(", ")))
        .with("channels", endpoint.channels.as_ref().map(|names| names.join(", ")))
        .with("alert_emails", endpoint.alert_emails.as_ref().map(|addresses| addresses.join(", ")))
        .with("metadata", endpoint.metadata.as_ref().map(json::indented))
}

fn read(form: &Form, fields: EndpointFields) -> Result<EndpointFields, Invalid> {
    let mut fields = way::read(form, fields)?;
    fields.version = form.optional("version");
    fields.description = form.optional("description");
    fields.channels = Some(form.list("channels")).filter(|names| !names.is_empty());
    fields.alert_emails = Some(form.list("alert_emails"));
    fields.metadata = form.edited_json("metadata", fields.metadata)?;
    let chosen = form.text("ticked").lines().map(str::to_owned).chain(form.list("event_types"));
    fields.event_types = (form.text("events") != "all").then(|| chosen.collect());
    if form.has("forget_credentials") {
        let url = fields.url.map(|url| url.replacen(&masked_user(), "//", 1));
        fields = EndpointFields { url, headers: None, oauth2: None, client_certificate: None, ..fields };
    }
    Ok(fields)
}
