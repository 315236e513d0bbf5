//! A tenant's events, and for one of them, what became of it at each endpoint.

use axum::http::StatusCode;
use axum::response::IntoResponse;
use pombo_access::Problem;
use pombo_api::{EventPage, Paging};
use pombo_core::Json;

use super::{deliveries, labels};
use crate::mistake::Mistake;
use crate::templates::data;
use crate::visit::TenantVisit;
use crate::visitor::Reply;

/// The id is in the query and not the path, since it is the publisher's, and a browser would tidy `..` away.
pub async fn find(visit: TenantVisit) -> Reply {
    let Some(id) = visit.query.optional("id") else { return list(&visit).await };
    match visit.api().event(&visit.who, &visit.tenant, &id).await {
        Ok(event) => {
            let page = data! {
                event,
                payload => event.event.data.as_ref().map(Json::as_str),
                context => event.event.context.as_ref().map(Json::as_str),
                labels => labels::of_endpoints(&visit).await?,
            };
            visit.show("event", page)
        }
        Err(problem) if problem.status == StatusCode::NOT_FOUND => {
            Ok((StatusCode::NOT_FOUND, list(&visit).await?).into_response())
        }
        Err(problem) => Err(problem),
    }
}

async fn list(visit: &TenantVisit) -> Reply {
    let (page, mistake) = Mistake::split(search(visit, &visit.paging()).await)?;
    let suggested_types = deliveries::suggested_types(visit).await?;
    visit.show_form("events", &visit.query, mistake, data! { page, suggested_types })
}

/// The events that the query's filters leave, and that have its text if it has one.
pub async fn search(visit: &TenantVisit, paging: &Paging) -> Result<EventPage, Problem> {
    let filter = deliveries::filter(&visit.query)?;
    visit.api().list_or_search_events(&visit.who, &visit.tenant, visit.query.text("q"), &filter, paging).await
}
