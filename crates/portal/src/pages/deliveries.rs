//! Deliveries: the list, and one with its attempts.

use std::collections::BTreeSet;

use axum::http::StatusCode;
use pombo_access::Problem;
use pombo_api::{Delivery, LogFilter, Page, Paging, Request};
use pombo_core::Invalid;

use super::labels;
use crate::curl;
use crate::form::Form;
use crate::mistake::Mistake;
use crate::standing::Endpoint;
use crate::templates::data;
use crate::visit::TenantVisit;
use crate::visitor::Reply;

pub async fn list(visit: TenantVisit) -> Reply {
    let (page, mistake) = Mistake::split(search(&visit, None, &visit.paging()).await)?;
    let endpoints = labels::endpoints(&visit).await?;
    // The id of a deleted endpoint can be given to another, but not its key.
    let is_orphan = |it: &&Delivery| endpoints.iter().all(|endpoint| endpoint.view.key != it.key.endpoint);
    let orphans: Vec<_> =
        page.iter().flat_map(|page| &page.data).filter(is_orphan).map(|it| it.id.clone()).collect();
    let suggested_types = suggested_types(&visit).await?;
    let page = data! { page, orphans, suggested_types, labels => labels::by_id(endpoints) };
    visit.show_form("deliveries", &visit.query, mistake, page)
}

/// What the query asks for, of one endpoint's deliveries or of them all.
pub async fn search(
    visit: &TenantVisit,
    endpoint: Option<&str>,
    paging: &Paging,
) -> Result<Page<Delivery>, Problem> {
    let mut filter = filter(&visit.query)?;
    filter.endpoint = endpoint.map(str::to_owned).or(filter.endpoint);
    visit.api().deliveries(&visit.who, &visit.tenant, &filter, paging).await
}

/// The types in the log, and a pattern for each family of them.
pub async fn suggested_types(visit: &TenantVisit) -> Result<BTreeSet<String>, Problem> {
    let types = visit.api().types_in_log(&visit.who, &visit.tenant).await?;
    let patterns = types.iter().filter_map(|name| Some(format!("{}.*", name.split_once('.')?.0)));
    Ok(patterns.chain(types.iter().cloned()).collect())
}

pub fn filter(query: &Form) -> Result<LogFilter, Invalid> {
    Ok(LogFilter {
        event: None,
        id: None,
        event_type: query.optional("type"),
        endpoint: query.optional("endpoint"),
        status: query.choice("status")?,
        since: query.time("since")?,
        until: query.time("until")?,
    })
}

pub async fn show(visit: TenantVisit) -> Reply {
    page(&visit, None).await
}

/// A delivery's page, with a curl line that is signed now.
pub async fn show_signed(visit: TenantVisit) -> Reply {
    let signed = visit.api().signed_request(&visit.who, &visit.tenant, visit.segment("id")).await?;
    page(&visit, Some(signed)).await
}

pub async fn resend(visit: TenantVisit) -> Reply {
    let delivery = visit.api().resend(&visit.who, &visit.tenant, visit.segment("id")).await?;
    visit.redirect_in_tenant(&format!("/deliveries/{}?done=resent", delivery.id))
}

pub async fn cancel(visit: TenantVisit) -> Reply {
    let delivery = visit.api().cancel_delivery(&visit.who, &visit.tenant, visit.segment("id")).await?;
    visit.redirect_in_tenant(&format!("/deliveries/{}?done=canceled", delivery.id))
}

async fn page(visit: &TenantVisit, signed: Option<Request>) -> Reply {
    let api = visit.api();
    let who = &visit.who;
    let tenant = &visit.tenant;
    let delivery = api.delivery(who, tenant, visit.segment("id")).await?;
    let endpoint = match api.endpoint(who, tenant, &delivery.delivery.endpoint_id).await {
        // The id of a deleted endpoint can be given to another.
        Ok(view) => (view.key == delivery.delivery.key.endpoint).then(|| Endpoint::from(view)),
        Err(problem) if problem.status == StatusCode::NOT_FOUND => None,
        Err(problem) => return Err(problem),
    };
    let as_sent = delivery.attempts.last().and_then(|attempt| attempt.request.as_ref());
    let curl = signed.as_ref().or(as_sent).and_then(curl::command);
    let is_erased = is_erased(visit, &delivery.delivery).await?;
    visit.show("delivery", data! { delivery, endpoint, curl, is_erased, is_signed => signed.is_some() })
}

/// Asks the list of events, which unlike an event's own call reads no payload.
pub async fn is_erased(visit: &TenantVisit, delivery: &Delivery) -> Result<bool, Problem> {
    let filter = LogFilter { event: Some(delivery.event_id.clone()), ..LogFilter::default() };
    let events = visit.api().events(&visit.who, &visit.tenant, &filter, &Paging::default()).await?.data;
    Ok(events.iter().any(|event| event.stamp == delivery.key.stamp && event.erased))
}
