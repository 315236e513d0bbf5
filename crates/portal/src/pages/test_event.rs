//! Sends a test event, and shows what the receiver made of it.

use std::collections::BTreeSet;

use pombo_access::Problem;
use pombo_api::TestEvent;

use super::{catalogue, deliveries};
use crate::form::Form;
use crate::templates::data;
use crate::visit::EndpointVisit;
use crate::visitor::Reply;

/// The type of a test event, for an endpoint that subscribes to no type whose name is known.
const PLAIN_TYPE: &str = "webhook.test";

pub async fn show(visit: EndpointVisit) -> Reply {
    let mut tested = None;
    let mut is_erased = false;
    if let Some(id) = visit.query.optional("delivery") {
        let found = visit.api().delivery(&visit.who, &visit.tenant, &id).await?;
        is_erased = deliveries::is_erased(&visit, &found.delivery).await?;
        tested = Some(found);
    }
    let form = Form::default().with("type", tested.as_ref().map(|tested| &tested.delivery.event_type));
    visit.show_form("endpoint/test", &form, None, data! { tested, is_erased, types => types(&visit).await? })
}

pub async fn send(visit: EndpointVisit) -> Reply {
    let test = TestEvent { event_type: visit.form.required("type")? };
    let delivery = visit.api().send_test(&visit.who, &visit.tenant, visit.id(), &test).await?;
    visit.redirect_in_endpoint(&format!("/test?delivery={}", delivery.id))
}

/// The types that are worth testing this endpoint with.
pub async fn types(visit: &EndpointVisit) -> Result<BTreeSet<String>, Problem> {
    let subscription = catalogue::subscription(visit)?;
    let known = catalogue::types(visit).await?.into_iter().map(|known| known.name);
    let named = visit.endpoint.view.event_types.iter().flatten().filter(|name| !name.contains('*')).cloned();
    let plan = visit.plan()?;
    let mut types: BTreeSet<_> = known.filter(|name| subscription.includes(name)).chain(named).collect();
    types.retain(|name| plan.allows(name));
    if types.is_empty() {
        // A test must be within the plan too, so `order.*` there is tried as `order.test`.
        let planned = visit.stored.iter().flat_map(|tenant| tenant.event_types.iter().flatten());
        let mut made_up =
            [PLAIN_TYPE.to_owned()].into_iter().chain(planned.map(|name| name.replace('*', "test")));
        types.extend(made_up.find(|name| plan.allows(name)));
    }
    Ok(types)
}
