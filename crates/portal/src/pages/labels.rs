//! The names by which lists refer to endpoints.

use std::collections::BTreeMap;

use pombo_access::Problem;

use crate::standing::Endpoint;
use crate::visit::{TenantVisit, WHOLE_LIST};

/// What to call each of the tenant's endpoints, by its id.
pub async fn of_endpoints(visit: &TenantVisit) -> Result<BTreeMap<String, String>, Problem> {
    let endpoints = visit.api().endpoints(&visit.who, Some(&visit.tenant), None, &WHOLE_LIST).await?.data;
    Ok(endpoints.into_iter().map(Endpoint::from).map(|endpoint| (endpoint.view.id, endpoint.label)).collect())
}
