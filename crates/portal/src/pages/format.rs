//! "Destination format": the template's editor, and a preview of what it makes of an event.

use minijinja::Value;
use pombo_access::{Need, Problem};
use pombo_api::{EndpointFields, Preview, PreviewRequest};
use pombo_core::Json;
use pombo_store::event_types::Example;

use super::{advanced, samples};
use crate::edits::Edits;
use crate::form::Form;
use crate::json;
use crate::mistake::Mistake;
use crate::templates::data;
use crate::visit::EndpointVisit;
use crate::visitor::Reply;

const EDITS: Edits = Edits(&[
    &["template"],
    &["headers"],
    &["filter"],
    &["rate_limit"],
    &["max_in_flight"],
    &["ordered"],
    &["method"],
    &["encoding"],
    &["redirect_is_success"],
    &["batch.max_events", "batch.max_wait_ms"],
    &[
        "authentication",
        "user",
        "password",
        "oauth2.token_url",
        "oauth2.client_id",
        "oauth2.client_secret",
        "oauth2.scope",
        "oauth2.audience",
    ],
    &["client_certificate.certificate", "client_certificate.private_key"],
    &["ca_certificate"],
]);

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
    EDITS.begin(filled(&visit.endpoint.fields()))
}

fn filled(endpoint: &EndpointFields) -> Form {
    advanced::filled(endpoint).with("template", endpoint.template.as_ref().map(json::indented))
}

pub async fn save(visit: EndpointVisit) -> Reply {
    let mut typed = visit.form.clone();
    let edit = |stored| {
        let form = EDITS.merge(&mut typed, &filled(&stored))?;
        advanced::read(&form, EndpointFields { template: form.json("template")?, ..stored })
    };
    match visit.api().edit_endpoint(&visit.who, &visit.tenant, visit.id(), edit).await {
        Ok(_) => visit.redirect_in_endpoint("/format?done=saved"),
        Err(problem) => show(&visit, typed, Some(Mistake::of(problem)?)).await,
    }
}

async fn show(visit: &EndpointVisit, form: Form, mistake: Option<Mistake>) -> Reply {
    let samples = samples::of_endpoint(visit).await?;
    let sample = form.optional("sample").or_else(|| samples.best());
    let form = form.with("sample", sample);
    // The paths stay on offer while a half-typed template has a mistake.
    let offered =
        Mistake::split(try_out(visit, &Form::default().with("sample", form.optional("sample"))).await)?.0;
    let (tried, preview_mistake) = Mistake::split(try_out(visit, &form).await)?;
    let page = data! {
        samples,
        paths => offered.as_ref().map(paths).unwrap_or_default(),
        preview => tried.as_ref().map(|it| data! { result => it.result.as_str(), matches => it.matches, missing => it.missing_paths }),
        preview_mistake,
    };
    visit.show_form("endpoint/format", &form, mistake, page)
}

async fn try_out(visit: &EndpointVisit, form: &Form) -> Result<Preview, Problem> {
    let mut request = PreviewRequest {
        profile: Some(visit.endpoint.view.profile.clone()),
        // An endpoint with no version gets the oldest, which an empty name stands before.
        version: Some(visit.endpoint.view.version.clone().unwrap_or_default()),
        format: visit.endpoint.view.format,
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
