//! Who did what, and when.

use std::collections::BTreeMap;

use pombo_core::TenantId;
use pombo_store::audit::AuditEntry;
use serde_json::Value;

use super::labels;
use crate::templates::data;
use crate::visit::{TenantVisit, Visit};
use crate::visitor::Reply;

pub async fn of_tenant(visit: TenantVisit) -> Reply {
    let labels = labels::of_endpoints(&visit).await?;
    show(&visit, Some(&visit.tenant), labels).await
}

pub async fn of_fleet(visit: Visit) -> Reply {
    show(&visit, None, BTreeMap::new()).await
}

async fn show(visit: &Visit, tenant: Option<&TenantId>, labels: BTreeMap<String, String>) -> Reply {
    let with_detail = |entry: AuditEntry| {
        let detail =
            entry.detail.as_ref().and_then(|detail| serde_json::from_str::<Value>(detail.as_str()).ok());
        (entry, detail)
    };
    let page = visit.api().audit_log(&visit.who, tenant, &visit.paging()).await?.map(with_detail);
    visit.show("audit", data! { page, labels })
}
