//! Finds a page of deliveries or events, newest first.
//!
//! Deliveries are indexed by endpoint, so a tenant's list merges the newest rows of each of its endpoints. Only
//! the event knows its type. A search by type and by delivery therefore walks whichever side is sparser and looks
//! each row up in the other, and stops early if the two turn out to have little in common.

use pombo_core::delivery::Status;
use pombo_core::{DeliveryKey, EndpointKey, Stamp, TenantId, Time};

use crate::distinct::distinct;
use crate::functions::with_schema;
use crate::waiting::status::STATUS;
use crate::{Db, Result};

/// About how many rows one search looks up on the other side.
const LOOKUPS: usize = 3000;

#[derive(Clone, Copy, Default)]
pub struct Search<'a> {
    /// The endpoint that has this id, or else the last that had it.
    pub endpoint: Option<&'a str>,
    pub event: Option<&'a str>,
    pub event_types: Option<&'a [String]>,
    pub status: Option<Status>,
    pub since: Option<Time>,
    pub until: Option<Time>,
}

pub struct Found<K> {
    pub keys: Vec<K>,
    /// The search gave up here, and what is older may hold more.
    pub stopped_at: Option<Stamp>,
}

/// The endpoints and the stamps, both ends included, that a search covers.
struct Scope {
    endpoints: Vec<EndpointKey>,
    first: Stamp,
    last: Stamp,
}

impl Db {
    pub async fn search_deliveries(
        &mut self,
        tenant: &TenantId,
        search: Search<'_>,
        before: Option<DeliveryKey>,
        limit: i64,
    ) -> Result<Found<DeliveryKey>> {
        self.merge(tenant, search, before, "", limit).await
    }

    /// With an endpoint or a status, the events that have such a delivery.
    pub async fn search_events(
        &mut self,
        tenant: &TenantId,
        search: Search<'_>,
        before: Option<Stamp>,
        limit: i64,
    ) -> Result<Found<Stamp>> {
        if search.endpoint.is_some() || search.status.is_some() {
            let found = self
                .merge(tenant, search, before.map(DeliveryKey::first_of), "DISTINCT ON (stamp)", limit)
                .await?;
            return Ok(Found {
                keys: found.keys.iter().map(|key| key.stamp).collect(),
                stopped_at: found.stopped_at,
            });
        }
        let Scope { first, last, .. } = self.scope(tenant, search, before).await?;
        let sql = with_schema(&newest_of_types("$2"));
        let last = before.map_or(last, |before| last.min(Stamp(before.0.saturating_sub(1))));
        let rows = self.all(&sql, &[tenant, &limit, &first, &last, &search.event_types]).await?;
        Ok(Found { keys: rows.iter().map(|row| row.get(0)).collect(), stopped_at: None })
    }

    /// The types of the tenant's events that start with `prefix`, in order. Looks at `most` of them.
    pub async fn types_in_log(&mut self, tenant: &TenantId, prefix: &str, most: i64) -> Result<Vec<String>> {
        let of = |table| {
            let types = distinct("type", table, "tenant = $1 AND type < $2 || chr(127)", "$2");
            format!("(SELECT * FROM {types} types LIMIT $3)")
        };
        let sql = format!("{} UNION {} ORDER BY 1 LIMIT $3", of("events"), of("pack_types"));
        Ok(self.all(&sql, &[tenant, &prefix, &most]).await?.iter().map(|row| row.get(0)).collect())
    }

    async fn scope(&mut self, tenant: &TenantId, search: Search<'_>, cursor: Option<Stamp>) -> Result<Scope> {
        let sql = "SELECT ARRAY(SELECT key FROM endpoints WHERE tenant = $1 AND ($2 IS NULL OR id = $2)
                                ORDER BY key DESC LIMIT CASE WHEN $2 IS NOT NULL THEN 1 END),
                          (SELECT min(starts) FROM periods)";
        let row = self.one(sql, &[tenant, &search.endpoint]).await?;
        // Where there is no period or no such event, the first stamp is one that nothing has.
        let oldest = row.get::<_, Option<Stamp>>(1).unwrap_or(Stamp::MAX);
        let event = match search.event {
            Some(id) => Some(self.event_stamp(tenant, id).await?.unwrap_or(Stamp::MAX)),
            None => None,
        };
        let until = search.until.map(|until| Stamp(Stamp::from(until).0.saturating_sub(1)));
        Ok(Scope {
            endpoints: row.get(0),
            first: [search.since.map(Stamp::from), event].into_iter().flatten().fold(oldest, Stamp::max),
            last: [until, event, cursor].into_iter().flatten().fold(Stamp::MAX, Stamp::min),
        })
    }

    async fn merge(
        &mut self,
        tenant: &TenantId,
        search: Search<'_>,
        before: Option<DeliveryKey>,
        distinct: &str,
        limit: i64,
    ) -> Result<Found<DeliveryKey>> {
        let scope = self.scope(tenant, search, before.map(|key| key.stamp)).await?;
        let before = before.unwrap_or(DeliveryKey::first_of(Stamp::MAX));
        let newest = |condition: &str| {
            let condition =
                format!("{condition} AND (stamp < $6 OR e.key < $7) ORDER BY stamp DESC LIMIT $8");
            of_each_endpoint(search.status, &condition)
        };
        let (source, stopped_at) = match search.event_types {
            None => (newest(IN_SCOPE), None),
            Some(_) => match self.reach(tenant, search, &scope, limit).await? {
                (events, deliveries) if events < deliveries => {
                    let of_event = newest(&format!("{IN_SCOPE} AND stamp = typed.at"));
                    let typed = newest_of_types(&format!("greatest($8, {LOOKUPS}) + 1"));
                    (format!("{typed} typed (at), {of_event}"), events)
                }
                (_, deliveries) => {
                    (newest(&format!("{IN_SCOPE} AND {TYPE_OF_DELIVERY} = ANY ($5)")), deliveries)
                }
            },
        };
        let sql =
            format!("SELECT {distinct} stamp, e.key FROM {source} ORDER BY stamp DESC, e.key DESC LIMIT $8");
        let Scope { endpoints, first, last } = &scope;
        let first = stopped_at.unwrap_or(*first);
        let rows = self
            .all(
                &with_schema(&sql),
                &[
                    tenant,
                    endpoints,
                    &first,
                    last,
                    &search.event_types,
                    &before.stamp,
                    &before.endpoint,
                    &limit,
                ],
            )
            .await?;
        let keys = rows.iter().map(|row| DeliveryKey { stamp: row.get(0), endpoint: row.get(1) }).collect();
        Ok(Found { keys, stopped_at })
    }

    /// How far back [`LOOKUPS`] would go among the events of the type, and among the deliveries. `None` is all the way.
    async fn reach(
        &mut self,
        tenant: &TenantId,
        search: Search<'_>,
        scope: &Scope,
        limit: i64,
    ) -> Result<(Option<Stamp>, Option<Stamp>)> {
        const FURTHEST: &str = "ORDER BY stamp DESC OFFSET $6 LIMIT 1";
        let deliveries = of_each_endpoint(search.status, &format!("{IN_SCOPE} {FURTHEST}"));
        let typed = newest_of_types("$6 + 1");
        let sql = with_schema(&format!(
            "SELECT (SELECT stamp FROM {typed} typed {FURTHEST}), (SELECT max(stamp) FROM {deliveries})"
        ));
        let Scope { endpoints, first, last } = scope;
        let share = limit.max((LOOKUPS / endpoints.len().max(1)) as i64);
        let row = self.one(&sql, &[tenant, endpoints, first, last, &search.event_types, &share]).await?;
        Ok((row.get(0), row.get(1)))
    }
}

// These fragments take the tenant, the endpoints, the first and last stamps and the types as $1 to $5.
const IN_SCOPE: &str = "stamp BETWEEN $3 AND $4";
const TYPE_OF_DELIVERY: &str = "coalesce(
    (SELECT type FROM events WHERE tenant = $1 AND stamp = d.stamp),
    (SELECT types[array_position(stamps, d.stamp)] FROM packs WHERE tenant = $1 AND last >= d.stamp
     ORDER BY last LIMIT 1))";

/// A subquery of the stamps of the `most` newest events of the types. A null in their place stands for any type.
fn newest_of_types(most: &str) -> String {
    format!(
        "(SELECT stamp FROM unnest(coalesce($5, '{{NULL}}')) name, functions.newest_events(
              of_tenant => $1, of_type => name, first_stamp => $3, last_stamp => $4, most => {most}) stamp
          ORDER BY stamp DESC LIMIT {most})"
    )
}

/// A `FROM` list of each endpoint `e` with the stamps of its deliveries `d`. `rest` goes on from the `WHERE`.
fn of_each_endpoint(status: Option<Status>, rest: &str) -> String {
    let rows = |table, condition: &str| {
        format!("(SELECT stamp FROM {table} d WHERE endpoint = e.key AND {condition} AND {rest})")
    };
    let stamps = match status.map(|status| (status, <&str>::from(status))) {
        None => format!("({} UNION ALL {})", rows("waiting", "resend = 0"), rows("deliveries", "true")),
        Some((Status::Pending | Status::Retrying | Status::Held, name)) => {
            rows("waiting", &format!("resend = 0 AND {STATUS} = '{name}'"))
        }
        Some((_, name)) => rows("deliveries", &format!("status = '{name}'")),
    };
    format!("unnest($2) e (key), LATERAL {stamps} found")
}
