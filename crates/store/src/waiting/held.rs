//! Finds held deliveries that are due, and leases them.

use std::time::Duration;

use pombo_core::delivery::{Pacing, RATE_LOOKAHEAD};
use pombo_core::{DeliveryKey, EndpointKey, TenantId};
use tokio_postgres::Row;

use super::row::WaitingRow;
use crate::functions::with_schema;
use crate::param::{column, millis};
use crate::{Db, Result};

/// An endpoint with held deliveries that may go now.
#[derive(Clone, Debug)]
pub struct DueEndpoint {
    pub endpoint: EndpointKey,
    pub tenant: TenantId,
    pub tenant_version: i64,
    /// The endpoint's gate is not open, so its claims are small and its next request waits for each.
    pub is_paced: bool,
}

/// A claim of an endpoint's held deliveries, for up to `most` requests.
#[derive(Clone, Debug)]
pub struct HeldClaim {
    pub endpoint: EndpointKey,
    pub most: u32,
    pub lease: Duration,
    /// `None` if the endpoint's gate is open.
    pub pacing: Option<Pacing>,
}

pub struct ClaimedRow {
    pub row: WaitingRow,
    /// How many of the delivery's scheduled attempts have failed.
    pub failures: usize,
    pub is_manual: bool,
    /// Nobody has checked yet that the endpoint wants the event.
    pub is_unmatched: bool,
    pub tenant_version: i64,
    /// How long the delivery has been due. After a claim that is not paced, pauses are left out.
    pub waited: Duration,
    /// The rows of one batch have the same number.
    pub request: i32,
    /// How long until the rate limit lets its request start.
    pub start_in: Duration,
}

impl Db {
    pub async fn due_endpoints(&mut self) -> Result<Vec<DueEndpoint>> {
        let rows = self.call("due_endpoints", &[]).await?;
        Ok(column(&rows, |row| DueEndpoint {
            endpoint: row.get("endpoint"),
            tenant: row.get("tenant"),
            tenant_version: row.get("version"),
            is_paced: row.get("is_paced"),
        }))
    }

    /// Leases held deliveries, as far as each endpoint's limits allow.
    pub async fn claim_held(&mut self, claims: &[HeldClaim]) -> Result<Vec<ClaimedRow>> {
        let sql = with_schema(
            "SELECT c.endpoint, claimed.*
             FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9, $11, $12) c (
                      endpoint, most, lease_ms, paced, only_manual, ordered, max_in_flight, spacing_ms,
                      probe_interval_ms, batch_size, batch_wait_ms),
                  functions.claim_held(
                      target => c.endpoint, most => c.most, lease_ms => c.lease_ms, paced => c.paced,
                      only_manual => c.only_manual, ordered => c.ordered, max_in_flight => c.max_in_flight,
                      spacing_ms => c.spacing_ms, lookahead_ms => $10,
                      probe_interval_ms => c.probe_interval_ms, batch_size => c.batch_size,
                      batch_wait_ms => c.batch_wait_ms) claimed",
        );
        let limits = column(claims, |claim| claim.pacing.unwrap_or_default());
        let rows = self
            .all(
                &sql,
                &[
                    &column(claims, |claim| claim.endpoint),
                    &column(claims, |claim| claim.most.cast_signed()),
                    &column(claims, |claim| millis(claim.lease)),
                    &column(claims, |claim| claim.pacing.is_some()),
                    &column(&limits, |limit| limit.only_manual),
                    &column(&limits, |limit| limit.ordered),
                    &column(&limits, |limit| limit.max_in_flight.map(u32::cast_signed)),
                    &column(&limits, |limit| limit.rate_limit.map(|rate| 1000.0 / rate)),
                    &column(&limits, |limit| limit.probe_interval.map(millis)),
                    &millis(RATE_LOOKAHEAD),
                    &column(&limits, |limit| limit.batch.map(|batch| batch.max_events.cast_signed())),
                    &column(&limits, |limit| limit.batch.map(|batch| millis(batch.max_wait()))),
                ],
            )
            .await?;
        Ok(column(&rows, claimed_row))
    }

    /// How many of the endpoint's held deliveries are due and have no ordering key, counted up to `most`. Those that
    /// a worker has put off for a moment count too.
    pub async fn count_due(&mut self, endpoint: EndpointKey, most: usize) -> Result<usize> {
        let sql = "SELECT count(*) FROM (
                       SELECT FROM waiting
                       WHERE place = 'held' AND endpoint = $1 AND (ordering_key IS NOT NULL) = false
                         AND due_at <= now() + interval '10 s' AND (due_at <= now() OR generation <> 0)
                       LIMIT $2) due";
        Ok(self.one(sql, &[&endpoint, &(most as i64)]).await?.get::<_, i64>(0) as usize)
    }
}

fn claimed_row(row: &Row) -> ClaimedRow {
    let duration = |name| Duration::try_from_secs_f64(row.get::<_, f64>(name) / 1000.0).unwrap_or_default();
    let delivery = DeliveryKey { endpoint: row.get("endpoint"), stamp: row.get("stamp") };
    ClaimedRow {
        row: WaitingRow { delivery, resend: row.get("resend"), generation: row.get("generation") },
        failures: row.get::<_, i32>("failures") as usize,
        is_manual: row.get("manual"),
        is_unmatched: row.get("unmatched"),
        tenant_version: row.get("version"),
        waited: duration("waited_ms"),
        request: row.get("request"),
        start_in: duration("start_in_ms"),
    }
}
