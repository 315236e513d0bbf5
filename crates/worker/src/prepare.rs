//! Gets a job ready for its request: the gate, the lease and the event. Or else says what becomes of it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use pombo_core::delivery::{Move, Trigger};
use pombo_core::endpoint::{Endpoint, Kind};
use pombo_core::event::Event;
use pombo_core::tenant::Tenant;
use pombo_core::versions::Versioned;
use pombo_core::{Stamp, Time};
use pombo_store::waiting::QueuedClaim;
use tokio::time::sleep_until;

use crate::event_loader::NoEvent;
use crate::job::{Job, Origin};
use crate::scheduler::slots_for;
use crate::services::Services;
use crate::timing::{HURRIED_WAIT, LATE_CLAIM_AFTER, START_WITHIN, lease_for};

/// A delivery whose pack cannot be read stands aside for this long, since its endpoint's new events need no pack.
const HOLD_FOR_PACK: Duration = Duration::from_secs(5);
/// Under a rate limit each try uses up a start. So the hold lasts for this many starts, which is two packs' worth.
const STARTS_PER_HOLD: f64 = 256.0;
const LONGEST_HOLD: Duration = Duration::from_mins(10);

/// This worker's right to send a delivery.
pub struct Right {
    /// Sending must begin by then. Later, the delivery may have been canceled, or be another worker's.
    start_by: Instant,
    /// How many of the delivery's scheduled attempts have failed.
    pub failures: usize,
    /// For a first attempt that skipped its claim: how long its request may take before it claims after all.
    pub late_claim_after: Option<Duration>,
}

/// Everything that a request needs.
pub struct Ready {
    tenant: Arc<Tenant>,
    pub endpoint: Arc<Endpoint>,
    stamp: Stamp,
    pub event: Arc<Event>,
    pub trigger: Trigger,
    pub right: Right,
}

/// Why a job is not sent.
pub enum NotSent {
    /// The delivery is another worker's, or this worker cannot read what it needs. The row is left as it is, and the
    /// sweeper finds it if it turns out to be nobody's.
    Abandon,
    Move(Move),
    /// The event's pack could not be read. The delivery stands aside for `hold`, if it can.
    PackUnread {
        message: String,
        hold: Option<Duration>,
    },
}

impl Ready {
    pub fn versioned(&self) -> Versioned<'_> {
        self.tenant.versioned(&self.endpoint, self.stamp, &self.event)
    }
}

pub async fn prepare(services: &Services, job: &mut Job) -> Result<Ready, NotSent> {
    if let Origin::Leased(leased) = &job.origin
        && leased.start_at > Instant::now()
    {
        sleep_until(leased.start_at.into()).await;
    }

    let (mut tenant, mut endpoint, mut trigger) = check_gate(services, job).await?;
    let (right, event) = match existing_right(job) {
        Some(right) => (right, services.events.load(job).await),
        None => {
            let loading = services.events.load(job);
            let (right, event) = tokio::join!(claim(services, job, &endpoint), loading);
            let right = right.ok_or(NotSent::Abandon)?;
            // The claim may have shown a newer version of the tenant.
            (tenant, endpoint, trigger) = check_gate(services, job).await?;
            (right, event)
        }
    };
    let event = match event {
        Ok(event) => event,
        Err(NoEvent::Gone) => return Err(NotSent::Move(Move::Cancel)),
        Err(NoEvent::Unread) => return Err(NotSent::Abandon),
        Err(NoEvent::PackUnread(message)) => {
            return Err(NotSent::PackUnread { message, hold: hold_for_pack(job, &endpoint) });
        }
    };

    let stamp = job.row.delivery.stamp;
    if let Some(kind) =
        tenant.withholds(&endpoint, tenant.versioned(&endpoint, stamp, &event), job.is_unmatched())
    {
        return Err(NotSent::Move(kind));
    }
    if slots_for(job.bytes_for(&tenant, &endpoint)) > slots_for(job.reserved_bytes) {
        // The job got its slots before its endpoint's template was known. It gets more when it is claimed again.
        return Err(NotSent::Move(Move::Hold));
    }
    if Instant::now() > right.start_by {
        // This worker has stalled or was frozen.
        return Err(NotSent::Move(Move::Hold));
    }
    Ok(Ready { tenant, endpoint, stamp, event, trigger, right })
}

/// Finds the job's tenant and endpoint, and what an attempt would be for if its gate admits the job.
async fn check_gate(
    services: &Services,
    job: &Job,
) -> Result<(Arc<Tenant>, Arc<Endpoint>, Trigger), NotSent> {
    let tenant = services.tenant_cache.tenant(&job.tenant, job.tenant_version).await.map_err(|error| {
        tracing::warn!(%error, tenant = %job.tenant, "could not load a tenant; the sweeper will recover its job");
        NotSent::Abandon
    })?;
    let Some(endpoint) = tenant.endpoint(job.endpoint()) else {
        let is_deleted = !tenant.unusable.contains(&job.endpoint());
        return Err(NotSent::Move(if is_deleted { Move::Cancel } else { Move::Hold }));
    };
    // The endpoint has changed since the job was claimed.
    let settings = &endpoint.record.settings;
    if settings.kind == Kind::Pull || settings.batch.is_some() != job.batch().is_some() {
        return Err(NotSent::Move(Move::Hold));
    }
    match tenant.gate(endpoint, Time::now()).admit(job.is_manual(), job.is_paced()) {
        Some(trigger) => Ok((tenant.clone(), endpoint.clone(), trigger)),
        None => Err(NotSent::Move(Move::Hold)),
    }
}

/// The right that a job arrived with. `None` if it has to claim its row.
fn existing_right(job: &Job) -> Option<Right> {
    match &job.origin {
        Origin::Leased(leased) => Some(Right {
            start_by: leased.claimed_at + START_WITHIN,
            failures: leased.failures,
            late_claim_after: None,
        }),
        Origin::Queued(queued) => {
            let start_by = queued.skip_claim_until.filter(|until| *until > Instant::now())?;
            let late_claim_after = if queued.is_hurried { HURRIED_WAIT } else { LATE_CLAIM_AFTER };
            Some(Right { start_by, failures: 0, late_claim_after: Some(late_claim_after) })
        }
    }
}

/// Leases a queued job's row. `None` if someone else has moved the row. Either way the job's message is done with.
pub async fn claim(services: &Services, job: &mut Job, endpoint: &Endpoint) -> Option<Right> {
    let claim = QueuedClaim { tenant: job.tenant.clone(), row: job.row, lease: lease_for(endpoint) };
    let lease = services.claimer.claim(claim).await;
    job.release_receipt();
    let lease = lease?;
    job.row = job.row.after_move();
    job.tenant_version = lease.claimed.tenant_version;
    Some(Right {
        start_by: lease.began + START_WITHIN,
        failures: lease.claimed.failures,
        late_claim_after: None,
    })
}

/// `None` for a manual delivery, since only its due time takes it through a closed gate.
fn hold_for_pack(job: &Job, endpoint: &Endpoint) -> Option<Duration> {
    let seconds = endpoint.record.settings.rate().map_or(0.0, |rate| STARTS_PER_HOLD / rate);
    let seconds = seconds.clamp(HOLD_FOR_PACK.as_secs_f64(), LONGEST_HOLD.as_secs_f64());
    (!job.is_manual()).then(|| Duration::from_secs_f64(seconds))
}
