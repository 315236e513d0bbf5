//! One attempt at one delivery: make sure of it, send, and decide what follows.

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pombo_core::delivery::{Cause, Gate, HoldReason, Step, Trigger, next_step};
use pombo_core::endpoint::Endpoint;
use pombo_core::event::Event;
use pombo_core::notice::Exhausted;
use pombo_core::tenant::Tenant;
use pombo_core::{Json, Time};
use pombo_store::health::Change;
use pombo_store::waiting::{Attempt, Backlogged};

use crate::Services;
use crate::dispatcher::{Permit, Signal};
use crate::freshness::LEASE_AFTER;
use crate::job::{Job, Origin, START_WITHIN, lease_for, request_bytes};
use crate::ledger::NoEvent;
use crate::scheduler::{Feedback, slots_for};
use crate::send::Sent;

/// While its queue is crowded, a fresh job gives its message back sooner.
const CROWDED_LEASE_AFTER: Duration = Duration::from_millis(20);

/// A job that is cleared to go.
struct Cleared {
    endpoint: Arc<Endpoint>,
    event: Arc<Event>,
    trigger: Trigger,
    failures: usize,
    /// `None` if it is leased already.
    lease_after: Option<Duration>,
}

/// Why a job is not sent.
enum Halt {
    /// Its delivery is someone else's, or this worker cannot read what it needs. If it is no one's, the sweeper finds it.
    Forget,
    Settle(Step),
}

pub async fn run(services: Arc<Services>, mut job: Job, mut permit: Permit) {
    let (step, attempts, notice) = match clear(&services, &mut job).await {
        Ok(cleared) => attempt(&services, &mut job, &cleared, &mut permit.feedback).await,
        Err(Halt::Settle(step)) => (step, Vec::new(), None),
        Err(Halt::Forget) => return,
    };
    // Recording a paced job makes room in its endpoint's limits, or lets the next event of its key go.
    let next = job.is_paced().then(|| {
        let backlog = Backlogged {
            endpoint: job.ticket.delivery.endpoint,
            tenant: job.tenant.clone(),
            version: job.version,
        };
        (permit.signals.clone(), Signal::Backlogs(vec![backlog]))
    });
    drop(permit);
    let recorded = services.ledger.settle(job, step, attempts, notice);
    if let Some((signals, signal)) = next {
        recorded.await;
        signals.send(signal).ok();
    }
}

async fn clear(services: &Services, job: &mut Job) -> Result<Cleared, Halt> {
    if let Origin::Held { start_at, is_paced: true, .. } = job.origin
        && start_at > Instant::now()
    {
        tokio::time::sleep_until(start_at.into()).await;
    }
    let (mut endpoint, mut trigger) = check_gate(&*tenant(services, job).await?, job)?;
    let (event, failures, start_by, lease_after) = match job.origin {
        Origin::Held { leased_at, failures, .. } => {
            (services.ledger.event(job).await, failures, leased_at + START_WITHIN, None)
        }
        Origin::Queue { fresh_until: Some(start_by), is_crowded, .. } if start_by > Instant::now() => {
            let wait = if is_crowded { CROWDED_LEASE_AFTER } else { LEASE_AFTER };
            (services.ledger.event(job).await, 0, start_by, Some(wait))
        }
        Origin::Queue { .. } => {
            let claim = services.ledger.claim(job.ticket, lease_for(&endpoint));
            let (claim, event) = tokio::join!(claim, services.ledger.event(job));
            let (claimed, leased_at) = claim.ok_or(Halt::Forget)?;
            job.ticket = job.ticket.next();
            job.version = claimed.version;
            job.release_receipt();
            (endpoint, trigger) = check_gate(&*tenant(services, job).await?, job)?;
            (event, claimed.failures, leased_at + START_WITHIN, None)
        }
    };
    let event = event.map_err(|absence| match absence {
        NoEvent::Gone => Halt::Settle(Step::Cancel),
        NoEvent::Unread => Halt::Forget,
    })?;
    if matches!(job.origin, Origin::Held { is_unmatched: true, .. })
        && !endpoint.format.wants(&job.tenant, &event)
    {
        return Err(Halt::Settle(Step::Skip));
    }
    // The job got its slots before its endpoint's template was known. It gets more when it is taken again.
    if slots_for(request_bytes(Some(&endpoint), job.bytes)) > slots_for(job.reserved_bytes) {
        return Err(Halt::Settle(Step::Hold));
    }
    // After a stall or a freeze, the delivery may have changed hands.
    if Instant::now() > start_by {
        return Err(Halt::Settle(Step::Hold));
    }
    Ok(Cleared { endpoint, event, trigger, failures, lease_after })
}

async fn tenant(services: &Services, job: &Job) -> Result<Arc<Tenant>, Halt> {
    services.tenant_cache.tenant(&job.tenant, job.version).await.map_err(|error| {
        tracing::warn!(%error, tenant = %job.tenant, "could not load a tenant; the sweeper will recover its job");
        Halt::Forget
    })
}

fn check_gate(tenant: &Tenant, job: &Job) -> Result<(Arc<Endpoint>, Trigger), Halt> {
    let key = job.ticket.delivery.endpoint;
    let if_missing = if tenant.unusable.contains(&key) { Step::Hold } else { Step::Cancel };
    let endpoint = tenant.endpoint(key).ok_or(Halt::Settle(if_missing))?;
    let trigger = match (tenant.gate(endpoint, Time::now()), job.is_paced()) {
        (Gate::Open, _) | (_, true) if job.is_manual() => Trigger::Manual,
        (Gate::Paced(HoldReason::CircuitOpen), true) => Trigger::Probe,
        (Gate::Open, _) | (Gate::Paced(_), true) => Trigger::Schedule,
        (Gate::Closed(_), _) | (Gate::Paced(_), false) => return Err(Halt::Settle(Step::Hold)),
    };
    Ok((endpoint.clone(), trigger))
}

async fn attempt(
    services: &Services,
    job: &mut Job,
    cleared: &Cleared,
    feedback: &mut Feedback,
) -> (Step, Vec<Attempt>, Option<Json>) {
    let Cleared { endpoint, event, trigger, failures, .. } = cleared;
    if let Some(lag) = lag(job).filter(|_| *failures == 0) {
        services.metrics.lag.observe(lag.as_secs_f64());
    }
    let sent = send(services, job, cleared).await;
    let Some(last) = sent.attempts.last().filter(|_| !sent.is_our_fault) else {
        // The pause keeps the job from coming straight back to the same fault.
        tokio::time::sleep(Duration::from_secs(1)).await;
        return (Step::Hold, sent.attempts, None);
    };
    let cause = last.failure.as_ref().map(|(cause, _)| *cause);
    let timed_out = cause == Some(Cause::Timeout);
    *feedback = Feedback { answered_in: Some(last.duration), timed_out };

    let mut step = next_step(*trigger, cause.is_none(), *failures, &endpoint.profile().retry);
    let changes = services.health.changes(endpoint, &sent, last);
    if changes.contains(&Change::DisableAsGone) && *trigger != Trigger::Manual {
        // Like the endpoint's other events, it goes out when the endpoint is enabled again.
        step = Step::Hold;
    }
    let is_exhausted = step == Step::Exhaust && *trigger == Trigger::Schedule;
    services.health.count(endpoint, &sent.attempts, is_exhausted);
    sent.attempts.iter().for_each(|attempt| services.metrics.count(attempt));
    sent.attempts.iter().for_each(|attempt| trace(job, cleared, attempt));
    log(job, cleared, last, step);
    // Before the slot is given up, so that the job which takes it sees the change.
    services.health.apply(endpoint, changes).await;

    let notice = (is_exhausted && !job.tenant.is_platform()).then(|| {
        Json::of(&Exhausted {
            tenant: &job.tenant,
            endpoint_id: &endpoint.record.id,
            delivery_id: job.ticket.delivery.to_string(),
            event_id: &event.id,
            event_type: &event.event_type,
            status_code: last.status_code,
            cause,
        })
    });
    (step, sent.attempts, notice)
}

/// From acceptance to now, leaving out deliberate holds.
fn lag(job: &Job) -> Option<Duration> {
    match job.origin {
        Origin::Queue { .. } => Some(Time::now().since(job.ticket.delivery.stamp.time())),
        Origin::Held { is_paced: false, is_manual: false, waited, leased_at, .. } => {
            Some(waited + leased_at.elapsed())
        }
        Origin::Held { .. } => None,
    }
}

async fn send(services: &Services, job: &mut Job, cleared: &Cleared) -> Sent {
    let Cleared { endpoint, event, trigger, failures, lease_after } = cleared;
    let mut sending = pin!(services.sender.send(endpoint, event, *trigger, *failures));
    let Some(lease_after) = lease_after else { return sending.await };
    if let Ok(sent) = tokio::time::timeout(*lease_after, &mut sending).await {
        return sent;
    }
    let lease = async {
        if services.ledger.claim(job.ticket, lease_for(endpoint)).await.is_some() {
            job.ticket = job.ticket.next();
        }
        job.release_receipt();
    };
    tokio::join!(sending, lease).0
}

fn trace(
    job: &Job,
    &Cleared { ref endpoint, ref event, trigger, failures, .. }: &Cleared,
    attempt: &Attempt,
) {
    let &Attempt { at, duration, status_code, ref failure, .. } = attempt;
    let delivery = job.ticket.delivery;
    let cause = failure.as_ref().map(|(cause, _)| *cause);
    pombo_traces::Attempt { event, endpoint, delivery, trigger, failures, at, duration, status_code, cause }
        .trace();
}

/// A success is left to the database unless it is asked for, since there can be many thousands a second.
fn log(job: &Job, Cleared { endpoint, event, trigger, .. }: &Cleared, attempt: &Attempt, step: Step) {
    macro_rules! line {
        ($level:ident, $message:literal) => {
            tracing::$level!(
                tenant = %job.tenant,
                endpoint = endpoint.record.id,
                event = event.id,
                delivery = %job.ticket.delivery,
                trigger = <&str>::from(trigger),
                status = attempt.status_code,
                cause = attempt.failure.as_ref().map(|(cause, _)| <&str>::from(cause)),
                duration_ms = attempt.duration.as_millis() as u64,
                next = ?step,
                $message
            )
        };
    }
    if attempt.failure.is_none() { line!(debug, "delivered") } else { line!(info, "an attempt failed") }
}
