//! What each tenant has used each day, for billing.
//!
//! The statements that accept events and log attempts also insert their counts into `usage_increments`, so a count is
//! stored exactly if its work is. Workers then add those to `usage`.

use std::collections::BTreeMap;
use std::time::Duration;

use pombo_core::{TenantId, Time};
use serde::Serialize;
use utoipa::ToSchema;

use crate::param::column;
use crate::{Db, Result};

const SECONDS_A_DAY: i64 = 86_400;
const BATCH: i64 = 20_000;

/// One tenant's day.
#[derive(Serialize, ToSchema)]
pub struct Usage {
    pub tenant: TenantId,
    /// In UTC.
    #[schema(format = Date)]
    pub day: String,
    /// Events that were accepted. Duplicates and test events are not counted.
    pub events: i64,
    /// The deliveries that those events got when they were accepted.
    pub deliveries: i64,
    /// Attempts in the log, with those of retries, resends, replays and tests.
    pub attempts: i64,
}

/// Counts of one kind of thing in a batch, by tenant and day, as the columns that a statement takes.
pub(crate) struct DailyCounts<'a> {
    pub tenants: Vec<&'a TenantId>,
    /// Since the epoch.
    pub days: Vec<i32>,
    pub counts: Vec<i64>,
}

impl<'a> DailyCounts<'a> {
    pub fn of(things: impl IntoIterator<Item = (&'a TenantId, Time)>) -> Self {
        let mut counts = BTreeMap::<_, i64>::new();
        for (tenant, at) in things {
            *counts.entry((tenant, day_of(at))).or_default() += 1;
        }
        Self {
            tenants: counts.keys().map(|(tenant, _)| *tenant).collect(),
            days: counts.keys().map(|(_, day)| *day).collect(),
            counts: counts.into_values().collect(),
        }
    }

    /// The count for each tenant and day of `other`.
    pub fn aligned_with(&self, other: &Self) -> Vec<i64> {
        let mut own = self.tenants.iter().zip(&self.days).zip(&self.counts).peekable();
        let count = |wanted| own.next_if(|(key, _)| *key == wanted).map_or(0, |(_, count)| *count);
        other.tenants.iter().zip(&other.days).map(count).collect()
    }
}

fn day_of(time: Time) -> i32 {
    time.unix_seconds().div_euclid(SECONDS_A_DAY) as i32
}

impl Db {
    /// The days that begin before `until` and end after `since`, newest first and then by tenant. The page starts
    /// after a day and a tenant.
    pub async fn usage(
        &mut self,
        tenant: Option<&TenantId>,
        (since, until): (Time, Time),
        after: Option<(Time, &str)>,
        limit: i64,
    ) -> Result<Vec<Usage>> {
        const IS_WANTED: &str = "
            day BETWEEN date 'epoch' + $2 AND date 'epoch' + least($3, $4) AND ($1 IS NULL OR tenant = $1)
            AND tenant <> '_platform' AND ($4 IS NULL OR day < date 'epoch' + $4 OR tenant > $5)";
        const PAGE: &str = "ORDER BY day DESC, tenant LIMIT $6";
        let sql = format!(
            "SELECT tenant, to_char(day, 'YYYY-MM-DD'), sum(events)::bigint, sum(deliveries)::bigint,
                    sum(attempts)::bigint
             FROM ((SELECT * FROM usage WHERE {IS_WANTED} {PAGE})
                   UNION ALL SELECT * FROM usage_increments WHERE {IS_WANTED}) parts
             GROUP BY day, tenant {PAGE}"
        );
        let first = day_of(since.max(Time::EPOCH));
        let last = day_of(until.max(Time::EPOCH) - Duration::from_nanos(1));
        let (day, name) = after.map(|(day, name)| (day_of(day.max(Time::EPOCH)), name)).unzip();
        let rows = self.all(&sql, &[&tenant, &first, &last, &day, &name, &limit]).await?;
        Ok(column(&rows, |row| Usage {
            tenant: row.get(0),
            day: row.get(1),
            events: row.get(2),
            deliveries: row.get(3),
            attempts: row.get(4),
        }))
    }

    /// Adds every increment to its day. Workers may do this at once: each takes other increments, and locks the days'
    /// rows in the same order.
    pub async fn add_up_usage(&mut self) -> Result<()> {
        let sql = "
            WITH taken AS (
                DELETE FROM usage_increments
                WHERE ctid = ANY (ARRAY(SELECT ctid FROM usage_increments LIMIT $1 FOR UPDATE SKIP LOCKED))
                RETURNING *
            ), added AS (
                INSERT INTO usage AS u
                SELECT day, tenant, sum(events), sum(deliveries), sum(attempts) FROM taken GROUP BY 1, 2 ORDER BY 1, 2
                ON CONFLICT (day, tenant) DO UPDATE
                SET events = u.events + excluded.events, deliveries = u.deliveries + excluded.deliveries,
                    attempts = u.attempts + excluded.attempts
            )
            SELECT count(*) FROM taken";
        while self.one(sql, &[&BATCH]).await?.get::<_, i64>(0) == BATCH {}
        Ok(())
    }
}
