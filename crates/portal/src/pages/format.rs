//! "Destination format": the template's editor, and a preview of what it makes of an event.

use minijinja::Value;
use pombo_access::{Need, Problem};
use pombo_api::{EndpointFields, LogFilter, Paging, Preview, PreviewRequest};
use pombo_core::Json;
use pombo_store::event_types::Example;

use super::{advanced, catalogue};
use crate::form::Form;
use crate::json;
use crate::mistake::Mistake;
use crate::templates::data;
use crate::visit::EndpointVisit;
use crate::visitor::Reply;

const RECENT_EVENTS: u32 = 15;

pub async fn edit(visit: EndpointVisit) -> Reply {
    show(&visit, saved(&visit), None).await
}

/// Previews the form, and saves nothing. A viewer's form sends only the sample, which is then tried on what is saved.
pub async fn preview(visit: EndpointVisit) -> Reply {
    let form = match visit.who.may(Need::Manage, Some(&visit.tenant)) {
        true => visit.form.clone(),
        false => saved(&visit).with("sample", visit.form.optional("sample")),
    };
    show(&visit, form, None).await
}

fn saved(visit: &EndpointVisit) -> Form {
    let endpoint = &visit.endpoint.view;
    advanced::filled(endpoint).with("template", endpoint.template.as_ref().map(json::indented))
}

pub async fn save(visit: EndpointVisit) -> Reply {
    let form = &visit.form;
    let edit = |fields| advanced::read(form, EndpointFields { template: form.json("template")?, ..fields });
    match visit.api().edit_endpoint(&visit.who, &visit.tenant, visit.id(), edit).await {
        Ok(_) => visit.redirect_in_endpoint("/format?done=saved"),
        Err(problem) => show(&visit, form.clone(), Some(Mistake::of(problem)?)).await,
    }
}

async fn show(visit: &EndpointVisit, form: Form, mistake: Option<Mistake>) -> Reply {
    let subscription = catalogue::subscription(visit)?;
    let recent = Paging { limit: Some(RECENT_EVENTS), cursor: None };
    let mut events =
        visit.api().events(&visit.who, &visit.tenant, &LogFilter::default(), &recent).await?.data;
    events.retain(|event| !event.erased && subscription.includes(&event.event_type));
    let examples: Vec<_> = (catalogue::types(visit).await?.into_iter())
        .filter(|known| known.example.is_some() && subscription.includes(&known.name))
        .map(|known| known.name)
        .collect();

    let sample = (form.optional("sample"))
        .or_else(|| examples.first().map(|name| format!("example {name}")))
        .or_else(|| events.first().map(|event| format!("event {}", event.id)));
    let form = form.with("sample", sample);
    // The paths stay on offer while a half-typed template has a mistake.
    let offered =
        Mistake::split(try_out(visit, &Form::default().with("sample", form.optional("sample"))).await)?.0;
    let (tried, preview_mistake) = Mistake::split(try_out(visit, &form).await)?;
    let page = data! {
        events,
        examples,
        paths => offered.as_ref().map(paths).unwrap_or_default(),
        preview => tried.as_ref().map(|it| data! { result => it.result.as_str(), matches => it.matches, missing => it.missing_paths }),
        preview_mistake,
    };
    visit.show_form("endpoint/format", &form, mistake, page)
}

async fn try_out(visit: &EndpointVisit, form: &Form) -> Result<Preview, Problem> {
    let mut request = PreviewRequest {
        profile: Some(visit.endpoint.view.profile.clone()),
        template: form.json("template")?,
        filter: form.json("filter")?,
        ..PreviewRequest::default()
    };
    match form.text("sample").split_once(' ') {
        Some(("event", id)) => request.event = Some(id.to_owned()),
        Some((_, name)) => request.event_type = Some(name.to_owned()),
        None => request.sample = Some(Example { data: Json::parse(b"{}")?, context: None }),
    }
    visit.api().preview(&visit.who, &visit.tenant, request).await
}

/// Each path on offer, with the start of its value.
fn paths(preview: &Preview) -> Vec<Value> {
    let body = preview.body.node();
    let with_value = |path: &String| {
        let value = path.split('.').try_fold(&body, |node, name| node.child(name));
        data! { path, value => value.map(|value| format!("{:.60}", value.raw())) }
    };
    preview.paths.iter().map(with_value).collect()
}
