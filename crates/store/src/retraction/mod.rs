//! Retractions, which stop what a faulty publisher sent.
//!
//! Each batch marks its events and cancels their deliveries in one transaction. A marked event keeps its payload, so
//! that people can see what was wrong. It also keeps its id, so that a redelivery is a duplicate, until an event with
//! other data takes that.

mod scan;

use std::time::{Duration, Instant};

use pombo_core::{Stamp, TenantId, Time, ids};
use serde::Serialize;
use tokio_postgres::Row;
use utoipa::ToSchema;

use crate::param::column;
use crate::{Db, Result, Store};
use scan::{Covered, Position};

pub use scan::Scope;

/// A job that stops events, whose deliveries are canceled and can no longer be resent or replayed.
#[derive(Serialize, ToSchema)]
pub struct Retraction {
    pub id: String,
    pub status: RetractionStatus,
    /// Null for every tenant.
    pub tenant: Option<TenantId>,
    /// Null for every type.
    #[serde(rename = "type")]
    pub event_type: Option<String>,
    pub since: Time,
    pub until: Time,
    /// How many events it has retracted, whether or not they had been delivered.
    pub events: i64,
    /// How many of their deliveries were still waiting, and are canceled.
    pub deliveries: i64,
    pub created_at: Time,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RetractionStatus {
    Running,
    Done,
}

/// What a retraction would stop.
#[derive(Serialize, ToSchema)]
pub struct RetractionEstimate {
    pub events: u64,
    pub tenants: u64,
    /// If false, the count ran out of time, and there may be more.
    pub complete: bool,
}

impl Store {
    pub async fn estimate_retraction(&self, scope: &Scope, patience: Duration) -> Result<RetractionEstimate> {
        let began = Instant::now();
        let mut events = 0;
        let mut tenants = Vec::new();
        let mut position = Some(scope.start());
        while let Some(from) = position.as_ref().filter(|_| began.elapsed() < patience) {
            let mut db = self.snapshot().await?;
            let (covered, next) = db.scan(scope, from).await?;
            db.commit().await?;
            events += covered.len() as u64;
            tenants.extend(covered.into_iter().map(|event| event.tenant));
            tenants.dedup();
            position = next;
        }
        Ok(RetractionEstimate { events, tenants: tenants.len() as u64, complete: position.is_none() })
    }
}

impl Db {
    /// Returns its id.
    pub async fn start_retraction(&mut self, scope: &Scope) -> Result<String> {
        let sql = "INSERT INTO retractions (id, tenant, type, since, until, next_tenant, next_stamp)
                   VALUES ($1, $2, $3, $4, $5, $6, $4)";
        let id = ids::generate("rtr");
        let Scope { tenant, event_type, since, until } = scope;
        self.execute(sql, &[&id, tenant, event_type, since, until, &scope.start().tenant]).await?;
        Ok(id)
    }

    /// One batch of this retraction, or of any. Returns false if it is done, or if someone else is at it. Belongs in a
    /// transaction.
    pub async fn advance_retraction(&mut self, id: Option<&str>) -> Result<bool> {
        let sql = "SELECT * FROM retractions WHERE next_tenant IS NOT NULL AND ($1 IS NULL OR id = $1)
                   ORDER BY random() LIMIT 1 FOR UPDATE SKIP LOCKED";
        let Some(row) = self.optional(sql, &[&id]).await? else { return Ok(false) };
        let scope = Scope {
            tenant: row.get("tenant"),
            event_type: row.get("type"),
            since: row.get("since"),
            until: row.get("until"),
        };
        let from = Position { tenant: row.get("next_tenant"), stamp: row.get("next_stamp") };
        let (covered, next) = self.scan(&scope, &from).await?;
        let (events, deliveries) = if covered.is_empty() { (0, 0) } else { self.retract(&covered).await? };
        let sql = "UPDATE retractions
                   SET next_tenant = $2, next_stamp = coalesce($3, until), events = events + $4, deliveries = deliveries + $5
                   WHERE id = $1";
        let (tenant, stamp) = next.map(|next| (next.tenant, next.stamp)).unzip();
        self.execute(sql, &[&row.get::<_, &str>("id"), &tenant, &stamp, &events, &deliveries]).await?;
        Ok(true)
    }

    /// Returns how many events it marked, and how many deliveries it canceled. The locks wait for any resend or replay
    /// that has not seen the marks.
    async fn retract(&mut self, events: &[Covered]) -> Result<(i64, i64)> {
        let mut tenants = column(events, |event| &event.tenant);
        let stamps = column(events, |event| event.stamp);
        let sql = "INSERT INTO retracted_events (tenant, stamp, id) SELECT * FROM unnest($1, $2, $3) ON CONFLICT DO NOTHING";
        let owners = tenants.clone();
        tenants.dedup();
        self.lock_events_of_all(&tenants).await?;
        let marked = self.execute(sql, &[&owners, &stamps, &column(events, |event| &event.id)]).await?;
        let (canceled, leases) = self.cancel_events_of_tenants(&owners, &stamps).await?;
        let sql = "UPDATE retracted_events r SET in_flight_until = l.ends
                   FROM (SELECT tenant, stamp, max(ends) AS ends FROM unnest($1, $2, $3) l (tenant, stamp, ends) GROUP BY 1, 2) l
                   WHERE r.tenant = ANY (ARRAY[l.tenant]) AND r.stamp = l.stamp";
        let ends = column(&leases, |(.., ends)| *ends);
        self.execute(
            sql,
            &[&column(&leases, |(tenant, ..)| tenant), &column(&leases, |(_, stamp, _)| *stamp), &ends],
        )
        .await?;
        Ok((marked as i64, canceled))
    }

    /// Newest first. With `id`, only that one. Without a tenant, the fleet's and every tenant's.
    pub async fn retractions(
        &mut self,
        tenant: Option<&TenantId>,
        id: Option<&str>,
        before: Option<&str>,
        limit: i64,
    ) -> Result<Vec<Retraction>> {
        let sql = "SELECT * FROM retractions
                   WHERE ($1 IS NULL OR tenant = $1) AND ($2 IS NULL OR id = $2) AND ($3 IS NULL OR id < $3)
                   ORDER BY id DESC LIMIT $4";
        Ok(column(&self.all(sql, &[&tenant, &id, &before, &limit]).await?, retraction))
    }

    /// Those of these events that are retracted and were delivered nowhere, and so may give their ids to corrections.
    pub async fn replaceable_events(&mut self, events: &[(TenantId, Stamp)]) -> Result<Vec<Stamp>> {
        let rows = self
            .call(
                "replaceable_events",
                &[
                    ("e_tenant", &column(events, |(tenant, _)| tenant)),
                    ("e_stamp", &column(events, |(_, stamp)| *stamp)),
                ],
            )
            .await?;
        Ok(column(&rows, |row| row.get(0)))
    }

    /// The retracted events that have or had this id.
    pub async fn retracted_namesakes(&mut self, tenant: &TenantId, id: &str) -> Result<Vec<Stamp>> {
        let sql = "SELECT ARRAY(SELECT stamp FROM retracted_events WHERE tenant = $1 AND id = $2)";
        Ok(self.one(sql, &[tenant, &id]).await?.get(0))
    }
}

fn retraction(row: &Row) -> Retraction {
    let is_done = row.get::<_, Option<&str>>("next_tenant").is_none();
    Retraction {
        id: row.get("id"),
        status: if is_done { RetractionStatus::Done } else { RetractionStatus::Running },
        tenant: row.get("tenant"),
        event_type: row.get("type"),
        since: row.get::<_, Stamp>("since").time(),
        until: row.get::<_, Stamp>("until").time(),
        events: row.get("events"),
        deliveries: row.get("deliveries"),
        created_at: row.get("created_at"),
    }
}
