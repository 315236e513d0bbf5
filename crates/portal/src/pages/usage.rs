//! What was used each day: by one tenant, beside its plan, or by them all.

use pombo_access::{Need, Problem};
use pombo_api::{Page, Paging, UsageQuery};
use pombo_core::TenantId;
use pombo_store::usage::Usage;

use crate::mistake::Mistake;
use crate::templates::data;
use crate::visit::{TenantVisit, Visit};
use crate::visitor::Reply;

pub async fn of_tenant(visit: TenantVisit) -> Reply {
    show(&visit, Some(&visit.tenant)).await
}

pub async fn of_fleet(visit: Visit) -> Reply {
    visit.who.require(Need::Read, None)?;
    show(&visit, None).await
}

async fn show(visit: &Visit, tenant: Option<&TenantId>) -> Reply {
    let (page, mistake) = Mistake::split(days(visit, tenant, &visit.paging()).await)?;
    visit.show_form("usage", &visit.query, mistake, data! { page })
}

/// The days that the query asks for. Unlike the API's `until`, the page's is the last day that counts.
pub async fn days(visit: &Visit, tenant: Option<&TenantId>, paging: &Paging) -> Result<Page<Usage>, Problem> {
    let query = UsageQuery {
        since: visit.query.optional("since"),
        until: visit.query.optional("until").map(|day| format!("{day}T23:59:59Z")),
        tenant: tenant.map(TenantId::to_string).or_else(|| visit.query.optional("tenant")),
    };
    visit.api().usage(&visit.who, &query, paging).await
}
