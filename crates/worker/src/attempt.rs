//! What happens to one job, from the moment that the scheduler starts it until its move is known.

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pombo_core::delivery::{Attempt, Cause, Move, Outcome, Trigger};
use pombo_core::endpoint::Endpoint;
use pombo_core::event::Event;
use pombo_core::health::Change;
use pombo_core::notice::Exhausted;
use pombo_core::tenant::Tenant;
use pombo_core::{Json, Time, challenge};
use pombo_store::waiting::QueuedClaim;
use tokio::time::{sleep, sleep_until, timeout};

use crate::destination::{OwnFault, Sent};
use crate::dial::Fault;
use crate::event_loader::NoEvent;
use crate::job::{Job, Origin};
use crate::recorder::Conclusion;
use crate::scheduler::{Feedback, slots_for};
use crate::services::Services;
use crate::timing::{HURRIED_WAIT, LATE_CLAIM_AFTER, START_WITHIN, lease_for};

/// Keeps a job that met a fault on our side from coming straight back to the same fault.
const PAUSE_AFTER_OWN_FAULT: Duration = Duration::from_secs(1);
/// A delivery whose pack cannot be read stands aside for this long, since its endpoint's new events need no pack.
const HOLD_FOR_PACK: Duration = Duration::from_secs(5);
/// Under a rate limit each try uses up a start. So the hold lasts for this many starts, which is two packs' worth.
const STARTS_PER_HOLD: f64 = 256.0;
const LONGEST_HOLD: Duration = Duration::from_mins(10);

/// This worker's right to send a delivery.
struct Right {
    /// Sending must begin by then. Later, the delivery may have been canceled, or be another worker's.
    start_by: Instant,
    /// How many of the delivery's scheduled attempts have failed.
    failures: usize,
    /// For a first attempt that skipped its claim: how long its request may take before it claims after all.
    late_claim_after: Option<Duration>,
}

/// Everything that a request needs.
struct Ready {
    endpoint: Arc<Endpoint>,
    event: Arc<Event>,
    trigger: Trigger,
    right: Right,
}

/// Why a job is not sent.
enum NotSent {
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

/// Returns what to record. `None` if there is nothing.
pub async fn run(services: &Services, job: &mut Job) -> Option<Conclusion> {
    let ready = match prepare(services, job).await {
        Ok(ready) => ready,
        Err(NotSent::Move(kind)) => return Some(Conclusion::without_attempt(kind)),
        Err(NotSent::PackUnread { message, hold }) => {
            return Some(put_off(services, OwnFault { fault: Fault::Pack, message }, hold, Vec::new()).await);
        }
        Err(NotSent::Abandon) => return None,
    };
    if let Some(lag) = lag(job, &ready) {
        services.metrics.lag.observe(lag.as_secs_f64());
    }
    let Sent { mut attempts, outcome, new_secret_last } = send(services, job, &ready).await;
    let mut outcome = match outcome {
        Ok(outcome) => outcome,
        Err(fault) => return Some(put_off(services, fault, None, attempts).await),
    };

    let Ready { endpoint, trigger, right, .. } = &ready;
    if endpoint.record.condition.unverified && outcome == Outcome::Accepted {
        outcome = verify(services, endpoint, &mut attempts).await;
    }
    let kind = Move::after(outcome, *trigger, right.failures, &endpoint.profile().retry);
    let is_exhausted = kind == Move::Exhaust && *trigger == Trigger::Schedule;
    report(services, job, &ready, &attempts, kind);
    services.health.tally(endpoint, &attempts, is_exhausted);
    // The job keeps its slots until the cache has any change to the endpoint, so the job that gets them sees it.
    services.health.react(endpoint, outcome, new_secret_last).await;

    let notice = if is_exhausted { exhausted_notice(job, &ready, &attempts) } else { None };
    let feedback = attempts.last().map(|last| Feedback { outcome, duration: last.duration });
    Some(Conclusion { kind, feedback, attempts, notice })
}

async fn prepare(services: &Services, job: &mut Job) -> Result<Ready, NotSent> {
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

    // The plan or the URL has changed since the delivery was made. Only a manual one passes an unverified URL's gate.
    let is_challenge = event.event_type == challenge::EVENT_TYPE;
    if !tenant.plan.allows(&event.event_type) || (endpoint.record.condition.unverified && !is_challenge) {
        return Err(NotSent::Move(Move::Cancel));
    }
    if job.is_unmatched() && !endpoint.format.wants(&job.tenant, &event) {
        return Err(NotSent::Move(Move::Skip));
    }
    if slots_for(job.bytes_for(&endpoint)) > slots_for(job.reserved_bytes) {
        // The job got its slots before its endpoint's template was known. It gets more when it is claimed again.
        return Err(NotSent::Move(Move::Hold));
    }
    if Instant::now() > right.start_by {
        // This worker has stalled or was frozen.
        return Err(NotSent::Move(Move::Hold));
    }
    Ok(Ready { endpoint, event, trigger, right })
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
async fn claim(services: &Services, job: &mut Job, endpoint: &Endpoint) -> Option<Right> {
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

async fn send(services: &Services, job: &mut Job, ready: &Ready) -> Sent {
    let Ready { endpoint, event, trigger, right } = ready;
    let mut sending = pin!(services.sender.send(endpoint, event, *trigger, right.failures));
    let Some(late_claim_after) = right.late_claim_after else { return sending.await };
    if let Ok(sent) = timeout(late_claim_after, &mut sending).await {
        return sent;
    }
    // The request goes on even if the claim fails, since a success counts at any generation.
    let (sent, _) = tokio::join!(sending, claim(services, job, endpoint));
    sent
}

/// Judges a 2xx to a challenge, which is a success only with the right answer.
async fn verify(services: &Services, endpoint: &Endpoint, attempts: &mut [Attempt]) -> Outcome {
    let attempt = attempts.last_mut().expect("an outcome comes from an attempt");
    let token = challenge::token(&endpoint.record, services.store.keyring());
    if !challenge::is_answered(attempt.response.as_deref().unwrap_or_default(), &token) {
        attempt.failure = Some((Cause::Challenge, challenge::UNANSWERED.to_owned()));
        return Outcome::Rejected;
    }
    services.health.change(endpoint, Change::Verify).await;
    Outcome::Accepted
}

/// Holds a delivery that a fault on our side kept from being sent, with no attempt spent. Without a time to `hold` it
/// for, the job pauses here instead.
async fn put_off(
    services: &Services,
    fault: OwnFault,
    hold: Option<Duration>,
    earlier_attempts: Vec<Attempt>,
) -> Conclusion {
    tracing::warn!(error = fault.message, "could not send; no attempt is spent");
    services.metrics.count_put_off(fault.fault);
    if hold.is_none() {
        sleep(PAUSE_AFTER_OWN_FAULT).await;
    }
    let kind = hold.map_or(Move::Hold, Move::HoldFor);
    Conclusion { attempts: earlier_attempts, ..Conclusion::without_attempt(kind) }
}

/// `None` for a manual delivery, since only its due time takes it through a closed gate.
fn hold_for_pack(job: &Job, endpoint: &Endpoint) -> Option<Duration> {
    let seconds = endpoint.record.settings.rate_limit.map_or(0.0, |rate| STARTS_PER_HOLD / rate);
    let seconds = seconds.clamp(HOLD_FOR_PACK.as_secs_f64(), LONGEST_HOLD.as_secs_f64());
    (!job.is_manual()).then(|| Duration::from_secs_f64(seconds))
}

/// The time from acceptance to a first attempt. `None` for a retry, and for a delivery that was held on purpose.
fn lag(job: &Job, ready: &Ready) -> Option<Duration> {
    match &job.origin {
        _ if ready.right.failures > 0 => None,
        Origin::Queued(_) => Some(Time::now().since(job.row.delivery.stamp.time())),
        Origin::Leased(leased) if leased.is_paced || leased.is_manual => None,
        Origin::Leased(leased) => Some(leased.waited + leased.claimed_at.elapsed()),
    }
}

/// The platform's own endpoints raise no notices, so that a notice never causes another.
fn exhausted_notice(job: &Job, ready: &Ready, attempts: &[Attempt]) -> Option<Json> {
    let last = attempts.last().filter(|_| !job.tenant.is_platform())?;
    Some(Json::of(&Exhausted {
        tenant: &job.tenant,
        endpoint_id: &ready.endpoint.record.id,
        delivery_id: job.row.delivery.to_string(),
        event_id: &ready.event.id,
        event_type: &ready.event.event_type,
        status_code: last.status_code,
        cause: last.cause(),
    }))
}

/// Counts and traces each attempt, and logs the last.
fn report(services: &Services, job: &Job, ready: &Ready, attempts: &[Attempt], next: Move) {
    let Ready { endpoint, event, trigger, right } = ready;
    let delivery = job.row.delivery;
    for attempt in attempts {
        services.metrics.count_attempt(attempt);
        pombo_traces::AttemptSpan { event, endpoint, delivery, failures: right.failures, attempt }.trace();
    }

    let Some(last) = attempts.last() else { return };
    macro_rules! log {
        ($level:ident, $message:literal) => {
            tracing::$level!(
                tenant = %job.tenant,
                endpoint = endpoint.record.id,
                event = event.id,
                %delivery,
                trigger = <&str>::from(trigger),
                status = last.status_code,
                cause = last.cause().map(<&str>::from),
                duration_ms = last.duration.as_millis() as u64,
                ?next,
                $message
            )
        };
    }
    // There can be many thousands of successes a second, and the database has each.
    if last.failure.is_none() { log!(debug, "delivered") } else { log!(info, "an attempt failed") }
}
