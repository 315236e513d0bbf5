//! Walks the events that a retraction covers, tenant by tenant, in batches that span many tenants.

use std::collections::BTreeSet;

use pombo_core::pattern::Subscription;
use pombo_core::{Stamp, TenantId};

use crate::distinct::distinct;
use crate::{Db, Result};

const BATCH_EVENTS: usize = 2000;
/// A batch takes a lock for each, and Postgres has room for some thousands in all.
const BATCH_TENANTS: usize = 200;

#[derive(Clone)]
pub struct Scope {
    /// `None` for every customer.
    pub tenant: Option<TenantId>,
    /// A name or a pattern.
    pub event_type: Option<String>,
    pub since: Stamp,
    pub until: Stamp,
}

/// The first event that has not been looked at.
pub(super) struct Position {
    pub tenant: String,
    pub stamp: Stamp,
}

pub(super) struct Covered {
    pub tenant: TenantId,
    pub stamp: Stamp,
    pub id: String,
}

impl Scope {
    pub(super) fn start(&self) -> Position {
        Position {
            tenant: self.tenant.as_ref().map(ToString::to_string).unwrap_or_default(),
            stamp: self.since,
        }
    }
}

impl Db {
    /// The next events that are covered and not yet retracted, by tenant and stamp, and where to go on unless that
    /// was all. Belongs in a transaction.
    pub(super) async fn scan(
        &mut self,
        scope: &Scope,
        from: &Position,
    ) -> Result<(Vec<Covered>, Option<Position>)> {
        self.keep_to_indexes().await?;
        self.script("SET LOCAL enable_sort = off").await?;
        // Bounds that are those of periods leave no row of a partition to pass over.
        let sql = "SELECT coalesce(min(starts), 0), coalesce(max(ends), 0) FROM periods WHERE ends > $1 AND starts < $2";
        let periods = self.one(sql, &[&scope.since, &scope.until]).await?;
        let (starts, ends): (Stamp, Stamp) = (periods.get(0), periods.get(1));
        let tenants = match &scope.tenant {
            Some(tenant) => vec![tenant.clone()],
            None => self.tenants_with_events(&from.tenant, starts, ends).await?,
        };
        let sql = format!(
            "SELECT t.id AS tenant, e.*,
                    EXISTS (SELECT FROM retracted_events r WHERE (r.tenant, r.stamp) = (t.id, e.stamp) OFFSET 0)
             FROM unnest($1) t (id), LATERAL (SELECT CASE t.id WHEN $2 THEN $3 ELSE $4 END) bound (first), LATERAL (
                 (SELECT stamp, id, type FROM events
                  WHERE tenant = t.id AND stamp >= bound.first AND stamp >= $4 AND stamp < $5
                  ORDER BY stamp LIMIT {BATCH_EVENTS})
                 UNION ALL
                 (SELECT e.* FROM packs p, unnest(p.stamps, p.ids, p.types) e (stamp, id, type)
                  WHERE p.tenant = t.id AND p.last >= bound.first AND p.last >= $4 AND p.last < $6 AND p.first < $5
                    AND e.stamp >= bound.first AND e.stamp < $5
                  ORDER BY p.last, e.stamp LIMIT {BATCH_EVENTS})
                 ORDER BY stamp LIMIT {BATCH_EVENTS}) e
             WHERE t.id <> '_platform' LIMIT {BATCH_EVENTS}"
        );
        let rows =
            self.all(&sql, &[&tenants, &from.tenant, &from.stamp, &scope.since, &scope.until, &ends]).await?;

        let next = match (rows.get(BATCH_EVENTS - 1), tenants.get(BATCH_TENANTS - 1)) {
            (Some(last), _) => {
                Some(Position { tenant: last.get(0), stamp: Stamp(last.get::<_, i64>(1) + 1) })
            }
            (None, Some(last)) => Some(Position { tenant: last.to_string(), stamp: scope.until }),
            (None, None) => None,
        };
        let types = Subscription::new(scope.event_type.as_ref().map(std::slice::from_ref))?;
        let covered =
            rows.iter().filter(|row| types.includes(row.get("type")) && !row.get::<_, bool>("exists"));
        Ok((
            covered.map(|row| Covered { tenant: row.get(0), stamp: row.get(1), id: row.get(2) }).collect(),
            next,
        ))
    }

    async fn tenants_with_events(&mut self, from: &str, starts: Stamp, ends: Stamp) -> Result<Vec<TenantId>> {
        let sql = format!(
            "(SELECT * FROM {} loose LIMIT {BATCH_TENANTS}) UNION ALL (SELECT * FROM {} packed LIMIT {BATCH_TENANTS})",
            distinct("tenant", "events", "stamp >= $2 AND stamp < $3", "$1"),
            distinct("tenant", "packs", "last >= $2 AND last < $3", "$1"),
        );
        let rows = self.all(&sql, &[&from, &starts, &ends]).await?;
        Ok(BTreeSet::from_iter(rows.iter().map(|row| row.get(0))).into_iter().take(BATCH_TENANTS).collect())
    }
}
