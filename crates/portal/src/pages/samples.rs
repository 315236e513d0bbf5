//! The events and examples that an endpoint's template can be tried on.

use pombo_access::Problem;
use pombo_api::{LogFilter, Paging};
use pombo_store::log::EventSummary;
use pombo_store::waiting::test_event_id;
use serde::Serialize;

use super::catalogue;
use crate::visit::EndpointVisit;

const RECENT_EVENTS: Paging = Paging { limit: Some(15), cursor: None };
/// Each takes a search, at every pause in the reader's typing.
const TYPES_SEARCHED: usize = 5;

#[derive(Serialize)]
pub struct Samples {
    /// Newest first.
    events: Vec<EventSummary>,
    /// The names of the event types that have one.
    examples: Vec<String>,
}

impl Samples {
    /// A real event shows what the publisher sends today, which an example may not.
    pub fn best(&self) -> Option<String> {
        let event = self.events.first().map(|event| format!("event {}", event.id));
        event.or_else(|| self.examples.first().map(|name| format!("example {name}")))
    }
}

pub async fn of_endpoint(visit: &EndpointVisit) -> Result<Samples, Problem> {
    let subscription = catalogue::subscription(visit)?;
    let examples = (catalogue::types(visit).await?.into_iter())
        .filter(|known| known.example.is_some() && subscription.includes(&known.name))
        .map(|known| known.name)
        .collect();

    // An endpoint that has had no event yet is offered those that it would have had.
    let own = LogFilter { endpoint: Some(visit.id().to_owned()), ..LogFilter::default() };
    let named = visit.endpoint.view.event_types.iter().flatten().filter(|name| !name.contains('*'));
    let mut searches = vec![own, LogFilter::default()];
    searches.extend(
        named
            .take(TYPES_SEARCHED)
            .map(|name| LogFilter { event_type: Some(name.clone()), ..LogFilter::default() }),
    );
    for search in searches {
        let mut events = visit.api().events(&visit.who, &visit.tenant, &search, &RECENT_EVENTS).await?.data;
        events.retain(|event| {
            !event.erased
                && !event.retracted
                && event.id != test_event_id(event.stamp)
                && subscription.includes(&event.event_type)
        });
        if !events.is_empty() {
            return Ok(Samples { events, examples });
        }
    }
    Ok(Samples { events: Vec::new(), examples })
}
