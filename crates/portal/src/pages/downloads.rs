//! The lists as CSV files. Each takes the filters of its page, and has the columns that the API gives.

use std::sync::Arc;

use pombo_access::Problem;
use pombo_api::{Page, Paging, csv_of};
use serde::Serialize;

use super::{deliveries, events, usage};
use crate::language::Language;
use crate::visit::{TenantVisit, Visit};
use crate::visitor::Reply;

pub async fn endpoints(visit: TenantVisit) -> Reply {
    download("endpoints", visit, |visit, paging| async move {
        visit.api().endpoints(&visit.who, Some(&visit.tenant), None, &paging).await
    })
    .await
}

pub async fn deliveries(visit: TenantVisit) -> Reply {
    download(
        "deliveries",
        visit,
        |visit, paging| async move { deliveries::search(&visit, None, &paging).await },
    )
    .await
}

pub async fn events(visit: TenantVisit) -> Reply {
    download("events", visit, |visit, paging| async move {
        events::search(&visit, &paging).await.map(|found| Page { data: found.data, next: found.next })
    })
    .await
}

pub async fn tenant_usage(visit: TenantVisit) -> Reply {
    download("usage", visit, |visit, paging| async move {
        usage::days(&visit, Some(&visit.tenant), &paging).await
    })
    .await
}

pub async fn fleet_usage(visit: Visit) -> Reply {
    download("usage", visit, |visit, paging| async move { usage::days(&visit, None, &paging).await }).await
}

pub async fn tenant_audit(visit: TenantVisit) -> Reply {
    download("audit", visit, |visit, paging| async move {
        visit.api().audit_log(&visit.who, Some(&visit.tenant), &paging).await
    })
    .await
}

pub async fn fleet_audit(visit: Visit) -> Reply {
    download(
        "audit",
        visit,
        |visit, paging| async move { visit.api().audit_log(&visit.who, None, &paging).await },
    )
    .await
}

pub async fn tenants(visit: Visit) -> Reply {
    download("tenants", visit, |visit, paging| async move { visit.api().tenants(&visit.who, &paging).await })
        .await
}

/// The file is still being read when the handler has returned, so each page's read shares the visit.
async fn download<V, T, F>(name: &str, visit: V, read: fn(Arc<V>, Paging) -> F) -> Reply
where
    V: AsRef<Visit> + Send + Sync + 'static,
    T: Serialize + Send + 'static,
    F: Future<Output = Result<Page<T>, Problem>> + Send + 'static,
{
    let visit = Arc::new(visit);
    // Excel splits a line by the list separator of its user's region.
    let separator = match (*visit).as_ref().language {
        Language::English => b',',
        Language::Portuguese => b';',
    };
    csv_of(name, separator, move |paging| read(visit.clone(), paging)).await
}
