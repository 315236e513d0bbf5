//! Steps through a tenant's log in either direction, for lists that can be paged both ways.

use pombo_core::{EndpointKey, Stamp, TenantId};

use super::Search;
use crate::functions::with_schema;
use crate::{Db, Result};

/// Which events a walk visits. Each kind has an index of its own.
#[derive(Clone, Copy)]
pub enum Among<'a> {
    /// Those of these types, if any are given. A walk forwards visits the others too.
    Events(Option<&'a [String]>),
    /// Those that have a delivery to the endpoint.
    Deliveries(EndpointKey),
    Waiting(EndpointKey),
    /// Those whose delivery has ended without a success.
    Undelivered(EndpointKey),
    /// Those with an attempt at the endpoint that failed.
    Failures(EndpointKey),
}

#[derive(Clone, Copy)]
pub struct Walk<'a> {
    pub among: Among<'a>,
    /// Both ends are included.
    pub first: Stamp,
    pub last: Stamp,
    /// From `first` towards `last`, and not the other way.
    pub is_forward: bool,
    pub most: i64,
}

impl Db {
    /// The stamps of the walk's next events, in its order.
    pub async fn walk(&mut self, tenant: &TenantId, walk: Walk<'_>) -> Result<Vec<Stamp>> {
        const WAITING: &str = "waiting WHERE resend = 0";
        let Walk { among, first, last, is_forward, most } = walk;
        let (endpoint, tables): (_, &[&str]) = match among {
            Among::Events(_) if is_forward => {
                let sql = "SELECT functions.oldest_events(of_tenant => $1, first_stamp => $2, last_stamp => $3, most => $4)";
                let rows = self.all(&with_schema(sql), &[tenant, &first, &last, &most]).await?;
                return Ok(rows.iter().map(|row| row.get(0)).collect());
            }
            Among::Events(event_types) => {
                let search = Search { event_types, since: Some(first.time()), ..Search::default() };
                let before = Stamp(last.0.saturating_add(1));
                return Ok(self.search_events(tenant, search, Some(before), most).await?.keys);
            }
            Among::Deliveries(endpoint) => (endpoint, &[WAITING, "deliveries WHERE true"]),
            Among::Waiting(endpoint) => (endpoint, &[WAITING]),
            Among::Undelivered(endpoint) => (endpoint, &["deliveries WHERE status <> 'delivered'"]),
            Among::Failures(endpoint) => (endpoint, &["attempts WHERE cause IS NOT NULL"]),
        };
        let order = format!("ORDER BY stamp {} LIMIT $4", if is_forward { "ASC" } else { "DESC" });
        let part = |table| {
            format!(
                "(SELECT DISTINCT stamp FROM {table} AND endpoint = $1 AND stamp BETWEEN $2 AND $3 {order})"
            )
        };
        let sql = format!(
            "SELECT stamp FROM ({}) found {order}",
            Vec::from_iter(tables.iter().map(part)).join(" UNION ")
        );
        Ok(self.all(&sql, &[&endpoint, &first, &last, &most]).await?.iter().map(|row| row.get(0)).collect())
    }
}
