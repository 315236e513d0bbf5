//! The names by which lists refer to endpoints.

use std::collections::{BTreeMap, HashMap};

use pombo_access::Problem;

use crate::standing::Endpoint;
use crate::visit::{TenantVisit, WHOLE_LIST};

/// Every endpoint of the tenant, newest first. Those that would share a label have their id added to it.
pub async fn endpoints(visit: &TenantVisit) -> Result<Vec<Endpoint>, Problem> {
    let page = visit.api().endpoints(&visit.who, Some(&visit.tenant), None, &WHOLE_LIST).await?;
    let mut endpoints = page.map(Endpoint::from).data;
    let mut uses = HashMap::<String, usize>::new();
    for endpoint in &endpoints {
        *uses.entry(endpoint.label.clone()).or_default() += 1;
    }
    for endpoint in endpoints.iter_mut().filter(|endpoint| uses[&endpoint.label] > 1) {
        endpoint.label = format!("{} ({})", endpoint.label, endpoint.view.id);
    }
    Ok(endpoints)
}

/// What to call each of the tenant's endpoints, by its id.
pub async fn of_endpoints(visit: &TenantVisit) -> Result<BTreeMap<String, String>, Problem> {
    Ok(by_id(endpoints(visit).await?))
}

pub fn by_id(endpoints: Vec<Endpoint>) -> BTreeMap<String, String> {
    endpoints.into_iter().map(|endpoint| (endpoint.view.id, endpoint.label)).collect()
}
