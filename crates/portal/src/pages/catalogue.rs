//! The event types, as a reference for whoever writes a receiver.

use pombo_access::Problem;
use pombo_api::PreviewRequest;
use pombo_core::pattern::Subscription;
use pombo_core::{Invalid, Json};
use pombo_store::event_types::EventType;

use crate::schema;
use crate::templates::data;
use crate::visit::{EndpointVisit, TenantVisit, WHOLE_LIST};
use crate::visitor::Reply;

pub async fn show(visit: TenantVisit) -> Reply {
    let types = types(&visit).await?;
    let chosen = types.iter().find(|known| known.name == visit.query.text("type")).or(types.first());
    let mut example = None;
    if let Some(chosen) = chosen.filter(|chosen| chosen.example.is_some()) {
        let request = PreviewRequest { event_type: Some(chosen.name.clone()), ..PreviewRequest::default() };
        example = Some(visit.api().preview(&visit.who, &visit.tenant, request).await?.body.into_string());
    }
    let schema = chosen.and_then(|chosen| chosen.schema.as_ref());
    let page = data! {
        types,
        chosen,
        example,
        fields => schema.map(schema::fields),
        schema => schema.map(Json::as_str),
    };
    visit.show("catalogue", page)
}

/// Every event type, in the order of their names.
pub async fn types(visit: &TenantVisit) -> Result<Vec<EventType>, Problem> {
    let mut types = visit.api().event_types(&visit.who, &WHOLE_LIST).await?.data;
    types.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(types)
}

pub fn subscription(visit: &EndpointVisit) -> Result<Subscription, Invalid> {
    Subscription::new(visit.endpoint.view.event_types.as_deref())
}
