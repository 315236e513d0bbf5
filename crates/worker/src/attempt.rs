//! What happens to one job, or to the jobs of a batch, from the moment that the scheduler starts it until its move is
//! known.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use pombo_core::delivery::{Attempt, Cause, Move, Outcome, Trigger};
use pombo_core::endpoint::Endpoint;
use pombo_core::health::Change;
use pombo_core::notice::Exhausted;
use pombo_core::versions::Versioned;
use pombo_core::{Time, challenge};
use pombo_store::retry_outages;
use tokio::time::{sleep, timeout};

use crate::destination::{OwnFault, Parcel, Sent};
use crate::dial::Fault;
use crate::job::{Job, Origin};
use crate::prepare::{NotSent, Ready, claim, prepare};
use crate::recorder::Conclusion;
use crate::scheduler::Feedback;
use crate::services::Services;

/// Keeps a job that met a fault on our side from coming straight back to the same fault.
const PAUSE_AFTER_OWN_FAULT: Duration = Duration::from_secs(1);

/// Returns what to record. `None` if there is nothing.
pub async fn run(services: &Services, job: &mut Job) -> Option<Conclusion> {
    let ready = match prepare_or_conclude(services, job).await {
        Ok(ready) => ready,
        Err(unsent) => return unsent,
    };
    if let Some(lag) = lag(job, &ready) {
        services.metrics.lag.observe(lag.as_secs_f64());
    }

    let Sent { mut attempts, outcome, new_secret_last } = send(services, job, &ready).await;
    let outcome = match outcome {
        Ok(outcome) => verify(services, &ready.endpoint, outcome, &mut attempts).await,
        Err(fault) => return Some(put_off(services, fault, None, attempts).await),
    };
    let conclusion = conclude(job, &ready, outcome, attempts);
    count(services, &ready.endpoint, &conclusion.attempts, is_exhausted(&ready, conclusion.kind));
    // The job keeps its slots until the cache has any change to the endpoint, so the job that gets them sees it.
    services.health.react(&ready.endpoint, outcome, new_secret_last).await;
    Some(conclusion)
}

/// Like [`run`], for jobs that share one request. Each still has its own attempts, and its own place in the schedule.
pub async fn run_batch(services: &Services, jobs: &mut [Job]) -> Vec<Option<Conclusion>> {
    let preparing: Vec<_> = jobs.iter_mut().map(|job| prepare_or_conclude(services, job)).collect();
    let mut prepared = join_all(preparing).await;
    let Some(endpoint) = prepared.iter().flatten().next().map(|first| first.endpoint.clone()) else {
        return prepared.into_iter().filter_map(Result::err).collect();
    };
    // The endpoint may have changed while the jobs were being prepared.
    for each in &mut prepared {
        if each.as_ref().is_ok_and(|ready| !Arc::ptr_eq(&ready.endpoint, &endpoint)) {
            *each = Err(Some(Conclusion::without_attempt(Move::Hold)));
        }
    }

    let members: Vec<_> =
        jobs.iter().zip(&prepared).filter_map(|(job, each)| Some((job, each.as_ref().ok()?))).collect();
    let mut of_members = send_batch(services, &endpoint, &members).await.into_iter();
    prepared.into_iter().map(|each| each.map_or_else(|unsent| unsent, |_| of_members.next())).collect()
}

async fn send_batch(services: &Services, endpoint: &Endpoint, members: &[(&Job, &Ready)]) -> Vec<Conclusion> {
    let events: Vec<_> = members.iter().map(|(_, ready)| ready.versioned()).collect();
    let (job, ready) = members[0];
    let Sent { mut attempts, outcome, new_secret_last } =
        services.sender.send(parcel(job, ready, &events)).await;
    let outcome = match outcome {
        Ok(outcome) => Ok(verify(services, endpoint, outcome, &mut attempts).await),
        Err(fault) => Err(fault),
    };
    log_batch(services, endpoint, members, &mut attempts).await;
    let outcome = match outcome {
        Ok(outcome) => outcome,
        Err(fault) => return vec![put_off(services, fault, None, attempts).await; members.len()],
    };

    let conclusions: Vec<_> =
        members.iter().map(|(job, ready)| conclude(job, ready, outcome, attempts.clone())).collect();
    count(services, endpoint, &attempts, conclusions.iter().any(|each| is_exhausted(ready, each.kind)));
    services.health.react(endpoint, outcome, new_secret_last).await;
    conclusions
}

/// Logs once what the batch's deliveries share of each attempt, and takes that out of the attempt.
async fn log_batch(
    services: &Services,
    endpoint: &Endpoint,
    members: &[(&Job, &Ready)],
    attempts: &mut [Attempt],
) {
    let record = &endpoint.record;
    let stamps: Vec<_> = members.iter().map(|(job, _)| job.row.delivery.stamp).collect();
    for attempt in attempts {
        let logging = || services.store.log_batch(&record.tenant, record.key, &stamps, attempt);
        if let Err(error) = retry_outages("log a batch", logging).await {
            tracing::error!(%error, tenant = %record.tenant, "a batch cannot be logged");
        }
        attempt.signature.clear();
        attempt.response = None;
    }
}

/// Fails with what to record of a job that is not sent, if there is anything.
async fn prepare_or_conclude(services: &Services, job: &mut Job) -> Result<Ready, Option<Conclusion>> {
    Err(match prepare(services, job).await {
        Ok(ready) => return Ok(ready),
        Err(NotSent::Move(kind)) => Some(Conclusion::without_attempt(kind)),
        Err(NotSent::PackUnread { message, hold }) => {
            Some(put_off(services, OwnFault { fault: Fault::Pack, message }, hold, Vec::new()).await)
        }
        Err(NotSent::Abandon) => None,
    })
}

fn parcel<'a>(job: &Job, ready: &'a Ready, events: &'a [Versioned<'a>]) -> Parcel<'a> {
    Parcel {
        endpoint: &ready.endpoint,
        events,
        row: job.row,
        trigger: ready.trigger,
        failures: ready.right.failures,
    }
}

async fn send(services: &Services, job: &mut Job, ready: &Ready) -> Sent {
    let events = [ready.versioned()];
    let mut sending = pin!(services.sender.send(parcel(job, ready, &events)));
    let Some(late_claim_after) = ready.right.late_claim_after else { return sending.await };
    if let Ok(sent) = timeout(late_claim_after, &mut sending).await {
        return sent;
    }
    // The request goes on even if the claim fails, since a success counts at any generation.
    let (sent, _) = tokio::join!(sending, claim(services, job, &ready.endpoint));
    sent
}

/// Judges the answer to a challenge, if the request was one. A 2xx is a success only with the right answer, and a
/// queue or a bucket has only to take the challenge, which it does only from someone who has its key.
async fn verify(
    services: &Services,
    endpoint: &Endpoint,
    outcome: Outcome,
    attempts: &mut [Attempt],
) -> Outcome {
    let record = &endpoint.record;
    if !record.condition.unverified || outcome != Outcome::Accepted {
        return outcome;
    }
    let attempt = attempts.last_mut().expect("an outcome comes from an attempt");
    let token = challenge::token(record, services.store.keyring());
    let response = attempt.response.as_deref().unwrap_or_default();
    if !record.settings.kind.is_service() && !challenge::is_answered(response, &token) {
        attempt.failure = Some((Cause::Challenge, challenge::UNANSWERED.to_owned()));
        return Outcome::Rejected;
    }
    services.health.change(endpoint, Change::Verify).await;
    Outcome::Accepted
}

/// What the outcome means for one delivery.
fn conclude(job: &Job, ready: &Ready, outcome: Outcome, attempts: Vec<Attempt>) -> Conclusion {
    let Ready { endpoint, event, trigger, right, .. } = ready;
    let kind = Move::after(outcome, *trigger, right.failures, &endpoint.profile().retry);
    report(job, ready, &attempts, kind);
    let exhausting = attempts.last().filter(|_| is_exhausted(ready, kind));
    let notice = exhausting.and_then(|last| Exhausted::data(&endpoint.record, job.row.delivery, event, last));
    let feedback = attempts.last().map(|last| Feedback { outcome, duration: last.duration });
    Conclusion { kind, feedback, attempts, notice }
}

fn is_exhausted(ready: &Ready, kind: Move) -> bool {
    kind == Move::Exhaust && ready.trigger == Trigger::Schedule
}

/// Adds requests to the metrics, and to their endpoint's health.
fn count(services: &Services, endpoint: &Endpoint, attempts: &[Attempt], is_exhausted: bool) {
    for attempt in attempts {
        services.metrics.count_attempt(attempt);
    }
    services.health.tally(endpoint, attempts, is_exhausted);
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

/// The time from acceptance to a first attempt. `None` for a retry, and for a delivery that was held on purpose.
fn lag(job: &Job, ready: &Ready) -> Option<Duration> {
    match &job.origin {
        _ if ready.right.failures > 0 => None,
        Origin::Queued(_) => Some(Time::now().since(job.row.delivery.stamp.time())),
        Origin::Leased(leased) if leased.is_paced || leased.is_manual => None,
        Origin::Leased(leased) => Some(leased.waited + leased.claimed_at.elapsed()),
    }
}

/// Traces each attempt, and logs the last.
fn report(job: &Job, ready: &Ready, attempts: &[Attempt], next: Move) {
    let Ready { endpoint, event, trigger, right, .. } = ready;
    let delivery = job.row.delivery;
    for attempt in attempts {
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
