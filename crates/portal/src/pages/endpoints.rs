//! A tenant's endpoints, and how each is doing.

use std::collections::BTreeMap;

use pombo_access::Problem;
use pombo_api::{Delivery, EndpointFields, LogFilter, Paging};
use pombo_core::{Time, challenge};

use super::{deliveries, labels};
use crate::chart::{Chart, Span};
use crate::mistake::Mistake;
use crate::standing::{Endpoint, Standing};
use crate::templates::data;
use crate::visit::{EndpointVisit, TenantVisit};
use crate::visitor::Reply;

pub async fn list(visit: TenantVisit) -> Reply {
    let api = visit.api();
    let who = &visit.who;
    let tenant = &visit.tenant;
    let page = api.endpoints(who, Some(tenant), None, &visit.paging()).await?.map(Endpoint::from);
    let shown: Vec<_> = page.data.iter().map(|endpoint| endpoint.view.key).collect();
    let stats = api.tenant_stats(who, tenant, Some(&shown)).await?.endpoints;
    let tallies: BTreeMap<_, _> = stats.into_iter().map(|each| (each.endpoint_id, each.tally)).collect();
    visit.show("endpoints", data! { page, tallies, labels => labels::of_endpoints(&visit).await? })
}

pub async fn overview(visit: EndpointVisit) -> Reply {
    let api = visit.api();
    let who = &visit.who;
    let tenant = &visit.tenant;
    let now = Time::now();
    let span = Span::choose(visit.query.text("span"), now.since(visit.endpoint.view.created_at));
    let chart = Chart::new(span, api.endpoint_stats(who, tenant, visit.id(), span.query(now)).await?);
    let (page, mistake) =
        Mistake::split(deliveries::search(&visit, Some(visit.id()), &visit.paging()).await)?;
    let mut failure = None;
    if visit.endpoint.view.health.failure_streak > 0 {
        failure = api.latest_failure(who, tenant, visit.id()).await?;
    }
    let page = data! {
        chart,
        spans => Span::ALL,
        page,
        failure,
        challenge => latest_challenge(&visit).await?,
        suggested_types => deliveries::suggested_types(&visit).await?,
    };
    visit.show_form("endpoint/overview", &visit.query, mistake, page)
}

/// `None` once the URL is verified.
async fn latest_challenge(visit: &EndpointVisit) -> Result<Option<Delivery>, Problem> {
    if !visit.endpoint.view.health.unverified {
        return Ok(None);
    }
    let filter = LogFilter {
        endpoint: Some(visit.id().to_owned()),
        event_type: Some(challenge::EVENT_TYPE.to_owned()),
        ..LogFilter::default()
    };
    let latest = Paging { limit: Some(1), cursor: None };
    Ok(visit.api().deliveries(&visit.who, &visit.tenant, &filter, &latest).await?.data.pop())
}

pub async fn verify(visit: EndpointVisit) -> Reply {
    visit.api().send_challenge(&visit.who, &visit.tenant, visit.id()).await?;
    visit.redirect_in_endpoint("?done=challenged")
}

/// Resuming also enables a disabled endpoint.
pub async fn pause(visit: EndpointVisit) -> Reply {
    let paused = visit.form.has("paused");
    let edit = |fields| Ok(EndpointFields { paused: Some(paused), ..fields });
    let endpoint =
        Endpoint::from(visit.api().edit_endpoint(&visit.who, &visit.tenant, visit.id(), edit).await?);
    visit.redirect_in_endpoint(match endpoint.standing {
        _ if paused => "",
        Standing::PausedByPlatform | Standing::Unverified | Standing::RetryAfter | Standing::CircuitOpen => {
            "?done=not-flowing"
        }
        _ => "?done=resumed",
    })
}

pub async fn delete(visit: EndpointVisit) -> Reply {
    visit.api().delete_endpoint(&visit.who, &visit.tenant, visit.id()).await?;
    visit.redirect_in_tenant("?done=endpoint-deleted")
}
