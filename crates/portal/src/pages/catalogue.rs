//! The event types, as a reference for whoever writes a receiver.

use minijinja::Value;
use pombo_access::Problem;
use pombo_api::PreviewRequest;
use pombo_core::pattern::Subscription;
use pombo_core::{Invalid, Json, versions};
use pombo_store::event_types::EventType;

use super::labels;
use crate::mistake::Mistake;
use crate::schema;
use crate::templates::data;
use crate::visit::{EndpointVisit, TenantVisit, WHOLE_LIST};
use crate::visitor::Reply;

pub async fn show(visit: TenantVisit) -> Reply {
    let types = types(&visit).await?;
    let chosen = types.iter().find(|known| known.name == visit.query.text("type")).or(types.first());
    let mut example = None;
    if let Some(chosen) = chosen.filter(|chosen| chosen.example.is_some()) {
        example = Some(example_of(&visit, &chosen.name).await?);
    }
    let schema = chosen.and_then(|chosen| chosen.schema.as_ref());
    let page = data! {
        types,
        chosen,
        example,
        versions => versions_of(&visit, chosen).await?,
        rows => schema.map(schema::fields),
        schema => schema.map(Json::as_str),
    };
    visit.show_form("catalogue", &visit.query, None, page)
}

/// Each of a type's versions, newest first, with the type's example as a new endpoint would get it in that version.
async fn versions_of(visit: &TenantVisit, event_type: Option<&EventType>) -> Result<Vec<Value>, Problem> {
    let Some(event_type) = event_type else { return Ok(Vec::new()) };
    let mut names: Vec<_> = event_type.versions.keys().collect();
    names.sort_by(|one, other| versions::compare(other, one));
    let mut shown = Vec::new();
    for name in names {
        let request = PreviewRequest {
            event_type: Some(event_type.name.clone()),
            version: Some(name.clone()),
            ..PreviewRequest::default()
        };
        let (preview, _) = Mistake::split(visit.api().preview(&visit.who, &visit.tenant, request).await)?;
        shown.push(data! { name, example => preview.as_ref().map(|preview| preview.result.as_str()) });
    }
    Ok(shown)
}

/// A type's example in the profile and template of an endpoint that receives it, or else as a new one would.
async fn example_of(visit: &TenantVisit, event_type: &str) -> Result<Value, Problem> {
    let mut endpoints = labels::endpoints(visit).await?;
    endpoints.retain(|endpoint| {
        Subscription::new(endpoint.view.event_types.as_deref()).is_ok_and(|types| types.includes(event_type))
    });
    let chosen = endpoints.iter().find(|it| it.view.id == visit.query.text("endpoint")).or(endpoints.first());
    let request = PreviewRequest {
        event_type: Some(event_type.to_owned()),
        endpoint: chosen.map(|endpoint| endpoint.view.id.clone()),
        ..PreviewRequest::default()
    };
    let (preview, mistake) = Mistake::split(visit.api().preview(&visit.who, &visit.tenant, request).await)?;
    Ok(data! {
        endpoints => endpoints.iter().map(|endpoint| (&endpoint.view.id, &endpoint.label)).collect::<Vec<_>>(),
        label => chosen.map(|endpoint| &endpoint.label),
        body => preview.as_ref().map(|preview| preview.result.as_str()),
        is_filtered_out => preview.as_ref().is_some_and(|preview| !preview.matches),
        mistake,
    })
}

/// Every event type of the tenant's plan, in the order of their names.
pub async fn types(visit: &TenantVisit) -> Result<Vec<EventType>, Problem> {
    let mut types = visit.api().event_types(&visit.who, &WHOLE_LIST).await?.data;
    let plan = visit.plan()?;
    types.retain(|known| plan.allows(&known.name));
    types.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(types)
}

pub fn subscription(visit: &EndpointVisit) -> Result<Subscription, Invalid> {
    Subscription::new(visit.endpoint.view.event_types.as_deref())
}
