//! Moves waiting deliveries between their places. Each move is guarded by the row's generation.

use std::collections::HashMap;
use std::time::Duration;

use pombo_core::delivery::{Cause, Place, Step, Trigger};
use pombo_core::{DeliveryKey, EndpointKey, Json, TenantId, Time};
use tokio_postgres::Row;

use crate::param::{column, millis};
use crate::schema::FUNCTIONS;
use crate::{Db, Result};

/// The right to move a waiting row, for as long as no one else has moved it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket {
    pub delivery: DeliveryKey,
    /// Zero for the delivery itself.
    pub resend: i32,
    pub generation: i32,
}

impl Ticket {
    /// The ticket that a successful move leaves its mover with.
    pub fn next(self) -> Self {
        Self { generation: self.generation + 1, ..self }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Claimed {
    pub failures: usize,
    /// The tenant's.
    pub version: i64,
}

pub struct Attempt {
    pub at: Time,
    pub trigger: Trigger,
    pub profile: i64,
    pub revision: i32,
    pub signature: String,
    pub duration: Duration,
    pub status_code: Option<u16>,
    pub failure: Option<(Cause, String)>,
    pub response: Option<Vec<u8>>,
    pub truncated: bool,
}

pub struct Move {
    pub ticket: Ticket,
    pub step: Step,
    /// Where a retry waits. Other steps ignore it.
    pub retry_place: Place,
    /// The requests that led to the step. They are logged even if the move comes too late.
    pub attempts: Vec<Attempt>,
    /// The data of a `pombo.delivery.exhausted`, raised if the move takes effect.
    pub notice: Option<Json>,
}

/// An endpoint with held rows that may go now.
#[derive(Clone, Debug)]
pub struct Backlogged {
    pub endpoint: EndpointKey,
    pub tenant: TenantId,
    pub version: i64,
}

/// A request for an endpoint's held rows. The fields are those of `functions/take.sql`.
#[derive(Clone, Debug)]
pub struct Ask {
    pub endpoint: EndpointKey,
    pub room: u32,
    pub lease: Duration,
    pub paced: bool,
    pub closed: bool,
    pub ordered: bool,
    pub max_in_flight: Option<u32>,
    pub rate_limit: Option<f64>,
    pub probe_every: Option<Duration>,
}

impl Ask {
    /// For an endpoint with no limits of its own.
    pub fn open(endpoint: EndpointKey, room: u32, lease: Duration) -> Self {
        let max_in_flight = None;
        let rate_limit = None;
        let probe_every = None;
        Self {
            endpoint,
            room,
            lease,
            paced: false,
            closed: false,
            ordered: false,
            max_in_flight,
            rate_limit,
            probe_every,
        }
    }
}

pub struct Taken {
    pub ticket: Ticket,
    pub failures: usize,
    pub manual: bool,
    /// Nobody has checked yet that the endpoint wants the event.
    pub unmatched: bool,
    /// The tenant's.
    pub version: i64,
    /// How long it was due, pauses aside.
    pub waited: Duration,
    /// How long until the rate limit lets it start.
    pub wait: Duration,
}

impl Db {
    /// For each first attempt whose row is untouched and younger than `within`, gives its tenant's version.
    pub async fn vouch(
        &mut self,
        jobs: &[(&TenantId, DeliveryKey)],
        within: Duration,
    ) -> Result<Vec<Option<i64>>> {
        let mut tenants = column(jobs, |(tenant, _)| *tenant);
        tenants.sort_unstable();
        tenants.dedup();
        let endpoints = column(jobs, |(_, key)| key.endpoint);
        let stamps = column(jobs, |(_, key)| key.stamp);
        let rows = self
            .call(
                "vouch",
                &[
                    ("v_endpoint", &endpoints),
                    ("v_stamp", &stamps),
                    ("within_ms", &millis(within)),
                    ("v_tenant", &tenants),
                ],
            )
            .await?;
        let row = &rows[0];
        let versions: Vec<i64> = row.get("versions");
        let mut vouched = column(jobs, |(tenant, _)| tenants.binary_search(tenant).ok().map(|n| versions[n]));
        for n in row.get::<_, Vec<i64>>("doubtful") {
            vouched[n as usize - 1] = None;
        }
        Ok(vouched)
    }

    /// Leases rows for the given time. A claim that came too late gets `None`.
    pub async fn claim(&mut self, claims: &[(Ticket, Duration)]) -> Result<Vec<Option<Claimed>>> {
        let rows = self
            .call(
                "claim",
                &[
                    ("c_endpoint", &column(claims, |(ticket, _)| ticket.delivery.endpoint)),
                    ("c_stamp", &column(claims, |(ticket, _)| ticket.delivery.stamp)),
                    ("c_resend", &column(claims, |(ticket, _)| ticket.resend)),
                    ("c_generation", &column(claims, |(ticket, _)| ticket.generation)),
                    ("c_lease_ms", &column(claims, |(_, lease)| millis(*lease))),
                ],
            )
            .await?;
        let mut won = vec![None; claims.len()];
        let (claimed, versions) =
            rows.split_at(rows.partition_point(|row| row.get::<_, Option<i64>>(0).is_some()));
        let versions: HashMap<i64, i64> = versions.iter().map(|row| (row.get(2), row.get(3))).collect();
        for row in claimed {
            let version = versions.get(&row.get(2)).copied().unwrap_or_default();
            won[row.get::<_, i64>(0) as usize - 1] =
                Some(Claimed { failures: row.get::<_, i32>(1) as usize, version });
        }
        Ok(won)
    }

    /// Makes the moves and logs their attempts, all or none. Returns whether each move took effect.
    pub async fn settle(&mut self, moves: &[&Move]) -> Result<Vec<bool>> {
        let attempts: Vec<(i64, &Attempt)> = (1..)
            .zip(moves)
            .flat_map(|(n, each)| each.attempts.iter().map(move |attempt| (n, attempt)))
            .collect();
        let duration_ms = |attempt: &Attempt| i32::try_from(millis(attempt.duration)).unwrap_or(i32::MAX);
        let rows = self
            .call(
                "settle",
                &[
                    ("m_endpoint", &column(moves, |each| each.ticket.delivery.endpoint)),
                    ("m_stamp", &column(moves, |each| each.ticket.delivery.stamp)),
                    ("m_resend", &column(moves, |each| each.ticket.resend)),
                    ("m_generation", &column(moves, |each| each.ticket.generation)),
                    ("m_step", &column(moves, |each| step_name(each.step))),
                    ("m_delay_ms", &column(moves, |each| each.step.delay().map(millis))),
                    ("m_place", &column(moves, |each| each.step.delay().map(|_| each.retry_place))),
                    ("m_notice", &column(moves, |each| &each.notice)),
                    ("a_move", &column(&attempts, |(n, _)| *n)),
                    ("a_at", &column(&attempts, |(_, each)| each.at)),
                    ("a_profile", &column(&attempts, |(_, each)| each.profile)),
                    ("a_revision", &column(&attempts, |(_, each)| each.revision)),
                    ("a_duration_ms", &column(&attempts, |(_, each)| duration_ms(each))),
                    ("a_status_code", &column(&attempts, |(_, each)| each.status_code.map(u16::cast_signed))),
                    ("a_truncated", &column(&attempts, |(_, each)| each.truncated)),
                    ("a_trigger", &column(&attempts, |(_, each)| each.trigger)),
                    ("a_signature", &column(&attempts, |(_, each)| &each.signature)),
                    (
                        "a_cause",
                        &column(&attempts, |(_, each)| each.failure.as_ref().map(|(cause, _)| *cause)),
                    ),
                    (
                        "a_error",
                        &column(&attempts, |(_, each)| each.failure.as_ref().map(|(_, error)| error)),
                    ),
                    ("a_response", &column(&attempts, |(_, each)| &each.response)),
                ],
            )
            .await?;
        self.observed.note_write();
        let mut won = vec![false; moves.len()];
        for n in rows[0].get::<_, Vec<i64>>(0) {
            won[n as usize - 1] = true;
        }
        Ok(won)
    }

    /// Whether a move whose attempt clashed with a logged one has been made already. If its row still waits at the
    /// ticket's generation, the logged attempt is another's.
    pub async fn is_settled(&mut self, Ticket { delivery, resend, generation }: &Ticket) -> Result<bool> {
        let sql = "SELECT FROM waiting WHERE (endpoint, stamp, resend, generation) = ($1, $2, $3, $4)";
        Ok(self.optional(sql, &[&delivery.endpoint, &delivery.stamp, resend, generation]).await?.is_none())
    }

    pub async fn backlogged(&mut self) -> Result<Vec<Backlogged>> {
        let rows = self.call("held_endpoints", &[]).await?;
        Ok(rows
            .iter()
            .map(|row| Backlogged { endpoint: row.get(0), tenant: row.get(1), version: row.get(2) })
            .collect())
    }

    /// Leases held rows, as far as each endpoint's limits allow.
    pub async fn take(&mut self, asks: &[Ask]) -> Result<Vec<Taken>> {
        let sql = format!(
            "SELECT a.endpoint, taken.*
             FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9)
                  a (endpoint, room, lease_ms, paced, closed, ordered, max_in_flight, spacing_ms, probe_ms),
                  {}.take(target => a.endpoint, room => a.room, lease_ms => a.lease_ms, paced => a.paced,
                          closed => a.closed, ordered => a.ordered, max_in_flight => a.max_in_flight,
                          spacing_ms => a.spacing_ms, probe_ms => a.probe_ms) taken",
            *FUNCTIONS
        );
        let rows = self
            .all(
                &sql,
                &[
                    &column(asks, |ask| ask.endpoint),
                    &column(asks, |ask| ask.room.cast_signed()),
                    &column(asks, |ask| millis(ask.lease)),
                    &column(asks, |ask| ask.paced),
                    &column(asks, |ask| ask.closed),
                    &column(asks, |ask| ask.ordered),
                    &column(asks, |ask| ask.max_in_flight.map(u32::cast_signed)),
                    &column(asks, |ask| ask.rate_limit.map(|rate| 1000.0 / rate)),
                    &column(asks, |ask| ask.probe_every.map(millis)),
                ],
            )
            .await?;
        Ok(rows.iter().map(Taken::from_row).collect())
    }

    /// Holds up to `most` rows whose jobs should have left a work queue before `due_before`. Returns how many.
    pub async fn recover_queued(&mut self, queue: Place, due_before: Time, most: i32) -> Result<i64> {
        let rows = self
            .call("recover", &[("lost_from", &queue), ("due_before", &due_before), ("most", &most)])
            .await?;
        Ok(rows[0].get(0))
    }

    /// The same for rows whose lease has run out.
    pub async fn recover_leased(&mut self, most: i32) -> Result<i64> {
        let sql = format!(
            "SELECT sum({}.recover(lost_from => place, due_before => now(), most => $1))::bigint
             FROM unnest('{{leased,paced}}'::text[]) place",
            *FUNCTIONS
        );
        Ok(self.one(&sql, &[&most]).await?.get(0))
    }

    /// Every delivery leaves a dead row here, and autovacuum comes by only once a minute.
    pub async fn vacuum_waiting(&mut self) -> Result<()> {
        let sql = "SELECT pg_stat_get_dead_tuples('waiting'::regclass)
                          > 100000 + pg_stat_get_live_tuples('waiting'::regclass) / 2";
        if self.one(sql, &[]).await?.get(0) {
            self.be_patient();
            self.script("VACUUM (SKIP_LOCKED) waiting").await?;
        }
        Ok(())
    }
}

impl Taken {
    fn from_row(row: &Row) -> Self {
        let duration =
            |name| Duration::try_from_secs_f64(row.get::<_, f64>(name) / 1000.0).unwrap_or_default();
        let delivery = DeliveryKey { endpoint: row.get("endpoint"), stamp: row.get("stamp") };
        Self {
            ticket: Ticket { delivery, resend: row.get("resend"), generation: row.get("generation") },
            failures: row.get::<_, i32>("failures") as usize,
            manual: row.get("manual"),
            unmatched: row.get("unmatched"),
            version: row.get("version"),
            waited: duration("waited_ms"),
            wait: duration("wait_ms"),
        }
    }
}

fn step_name(step: Step) -> &'static str {
    match step {
        Step::Deliver => "delivered",
        Step::Retry(_) => "retry",
        Step::Exhaust => "exhausted",
        Step::Hold => "hold",
        Step::Cancel => "canceled",
        Step::Skip => "skip",
    }
}
