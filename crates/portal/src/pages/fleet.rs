//! The operator's pages, which span every tenant.

use pombo_api::WhichRejected;
use pombo_core::TenantId;
use pombo_store::endpoints::EndpointState;

use crate::mistake::Mistake;
use crate::standing::Endpoint;
use crate::templates::data;
use crate::visit::{Visit, tenant_path};
use crate::visitor::Reply;

pub async fn overview(visit: Visit) -> Reply {
    let api = visit.api();
    let who = &visit.who;
    let state = if visit.query.has("disabled") { EndpointState::Disabled } else { EndpointState::Failing };
    let page = data! {
        backlog => api.backlog(who).await?,
        is_paused => api.pause_of(who, None).await?.paused,
        page => api.endpoints(who, None, Some(state), &visit.paging()).await?.map(Endpoint::from),
    };
    visit.show("fleet/overview", page)
}

/// The list, or the way into the tenant that the query names.
pub async fn tenants(visit: Visit) -> Reply {
    let page = visit.api().tenants(&visit.who, &visit.paging()).await?;
    let mistake = match visit.query.optional("tenant").as_deref().map(TenantId::any) {
        Some(Ok(tenant)) => return visit.redirect(&tenant_path(&tenant)),
        Some(Err(invalid)) => Some(Mistake::of(invalid.into())?),
        None => None,
    };
    let page = data! {
        page,
        default_profile => visit.api().default_profile,
        is_fleet_paused => visit.api().pause_of(&visit.who, None).await?.paused,
    };
    visit.show_form("fleet/tenants", &visit.query, mistake, page)
}

pub async fn find_id(visit: Visit) -> Reply {
    let page = visit.api().find_id(&visit.who, visit.query.text("q"), &visit.paging()).await?;
    visit.show_form("fleet/search", &visit.query, None, data! { page })
}

pub async fn rejected(visit: Visit) -> Reply {
    let page = visit.api().rejected(&visit.who, &visit.paging()).await?;
    visit.show("fleet/rejected", data! { page })
}

/// The message that the form names, or else all of them.
fn which(visit: &Visit) -> WhichRejected {
    WhichRejected { ids: visit.form.optional("id").map(|id| vec![id]) }
}

pub async fn requeue(visit: Visit) -> Reply {
    let requeued = visit.api().requeue(&visit.who, &which(&visit)).await?.requeued;
    visit.redirect(if requeued > 0 { "/rejected?done=requeued" } else { "/rejected?done=not-requeued" })
}

pub async fn discard(visit: Visit) -> Reply {
    let discarded = visit.api().discard(&visit.who, &which(&visit)).await?.discarded;
    visit.redirect(if discarded > 0 { "/rejected?done=discarded" } else { "/rejected?done=not-discarded" })
}
