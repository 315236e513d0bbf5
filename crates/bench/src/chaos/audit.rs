//! Judges a run's record against the promises. No I/O.

use std::collections::HashMap;
use std::time::Duration;

use super::fault::Fault;
use super::record::{Arrival, Endpoint, Injected, MAX_IN_FLIGHT, NARROW_DELAY, RATE_LIMIT, Record};

/// How near to a fault a request must be to have been in flight: sent, but not yet in the log.
const IN_FLIGHT: Duration = Duration::from_millis(2500);
/// A rate is judged over this many seconds, with one second's worth more allowed as a burst.
const RATE_SECONDS: usize = 2;
/// How long an event may wait while the broker is away. A silent broker takes a while to be given up on.
const WAIT_WITHOUT_BROKER: Duration = Duration::from_secs(15);
/// How long a new event may wait while packs are away. It needs none, so this allows only for a busy machine.
const WAIT_WITHOUT_PACKS: Duration = Duration::from_secs(3);

/// A broken promise. Events are named by their numbers.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Finding {
    #[error("lost: event {0} was accepted and never delivered")]
    Lost(u64),
    #[error("not logged: event {event} was delivered, but the log has {status}")]
    NotLogged { event: u64, status: String },
    #[error("duplicated: event {event} came at {first:.1?} and {again:.1?}, in flight at no fault")]
    Duplicated { event: u64, first: Duration, again: Duration },
    #[error("out of order: event {event} came at {at:.1?}, before event {overtaken} was delivered")]
    OutOfOrder { event: u64, overtaken: u64, at: Duration },
    #[error("over the limit: more than {MAX_IN_FLIGHT} requests at once at {at:.1?}")]
    TooManyAtOnce { at: Duration },
    #[error("over the limit: more than {RATE_LIMIT} requests a second from {at:.1?}")]
    TooFast { at: Duration },
    #[error("attempt spent: event {event} has {logged} failed attempts, and was refused {refused} times")]
    AttemptSpent { event: u64, logged: usize, refused: usize },
    #[error("misdated: event {0} was signed with the time of a wrong clock")]
    Misdated(u64),
    #[error("stopped: an event waited {waited:.1?} for the broker during {fault}")]
    WaitedForBroker { fault: Fault, waited: Duration },
    #[error("delayed: a new event waited {waited:.1?} during {fault}")]
    WaitedForPacks { fault: Fault, waited: Duration },
    #[error("refused: an event was not accepted at {at:.1?}, during {fault}")]
    Refused { fault: Fault, at: Duration },
    #[error("altered: event {0} arrived without the bytes that were published")]
    Altered(u64),
    #[error("not packed: {0} events were left out of the packs")]
    NotPacked(u64),
    #[error("unreadable: the API answered {status} for event {event}, without the bytes that were published")]
    Unreadable { event: u64, status: u16 },
    #[error("miscounted: the usage has {usage:?} events, deliveries and attempts, and the log {logged:?}")]
    Miscounted { usage: [i64; 3], logged: [i64; 3] },
}

pub fn audit(record: &Record) -> Vec<Finding> {
    let checks = [
        undelivered,
        duplicated,
        out_of_order,
        too_many_at_once,
        too_fast,
        attempts_spent,
        misdated,
        waited_for_broker,
        depended_on_packs,
        altered,
        not_packed,
        unreadable,
        miscounted,
    ];
    checks.iter().flat_map(|check| check(record)).collect()
}

/// Each request that followed a success for the same event, with the latest such success.
pub fn repeats(record: &Record) -> Vec<(&Arrival, &Arrival)> {
    let mut successes = HashMap::new();
    let mut repeats = Vec::new();
    for arrival in &record.arrivals {
        repeats.extend(successes.get(&arrival.number).map(|&earlier| (earlier, arrival)));
        if !arrival.refused {
            successes.insert(arrival.number, arrival);
        }
    }
    repeats
}

/// Whether a fault accounts for a request being made again.
pub fn explains(fault: &Injected, first: &Arrival, again: &Arrival) -> bool {
    let near = |arrival: &Arrival, moment: Duration| arrival.at.abs_diff(moment) <= IN_FLIGHT;
    match fault.fault {
        Fault::ScaleWorkers
        | Fault::KillApi
        | Fault::ClockAhead
        | Fault::ClockBehind
        | Fault::SilenceDns
        | Fault::FailDns
        | Fault::OpenSnapshot
        | Fault::CutBucket
        | Fault::StallBucket
        | Fault::LoseObject => false,
        // A thawed worker finishes the requests that it had begun, which another has made since.
        Fault::FreezeWorker if near(again, fault.ended) && first.at >= fault.began => true,
        _ => near(first, fault.began) && again.at >= fault.began,
    }
}

fn undelivered(record: &Record) -> Vec<Finding> {
    let delivered_at = record.delivered_at();
    let judge = |event: u64| {
        let status = record.log.get(&event).map_or("no delivery", |logged| &logged.status);
        if !delivered_at.contains_key(&event) {
            return Some(Finding::Lost(event));
        }
        (status != "delivered").then(|| Finding::NotLogged { event, status: status.into() })
    };
    record.sent.iter().filter_map(|sent| judge(sent.number)).collect()
}

fn duplicated(record: &Record) -> Vec<Finding> {
    repeats(record)
        .into_iter()
        .filter(|(first, again)| !record.faults.iter().any(|fault| explains(fault, first, again)))
        .map(|(first, again)| Finding::Duplicated { event: first.number, first: first.at, again: again.at })
        .collect()
}

fn out_of_order(record: &Record) -> Vec<Finding> {
    let delivered_at = record.delivered_at();
    let first_seen: HashMap<_, _> = record.arrivals.iter().rev().map(|a| (a.number, a.at)).collect();
    let mut last_of_key = HashMap::new();
    let overtaking = record.sent.iter().filter_map(|sent| {
        let overtaken = last_of_key.insert(sent.key.as_ref()?, sent.number)?;
        let at = *first_seen.get(&sent.number)?;
        let in_order = delivered_at.get(&overtaken).is_some_and(|delivered| *delivered <= at);
        (!in_order).then_some(Finding::OutOfOrder { event: sent.number, overtaken, at })
    });
    overtaking.collect()
}

/// Requests that came closer together than an answer takes were open at once.
fn too_many_at_once(record: &Record) -> Vec<Finding> {
    let excess = first_excess(record, Endpoint::Narrow, MAX_IN_FLIGHT, NARROW_DELAY);
    Vec::from_iter(excess.map(|at| Finding::TooManyAtOnce { at }))
}

fn too_fast(record: &Record) -> Vec<Finding> {
    let span = Duration::from_secs(RATE_SECONDS as u64);
    let excess = first_excess(record, Endpoint::Rated, RATE_LIMIT * (RATE_SECONDS + 1), span);
    Vec::from_iter(excess.map(|at| Finding::TooFast { at }))
}

/// When more than `allowed` requests first came to `endpoint` within `span`.
fn first_excess(record: &Record, endpoint: Endpoint, allowed: usize, span: Duration) -> Option<Duration> {
    let arrivals = record.arrivals.iter().filter(|arrival| arrival.endpoint == endpoint);
    let times: Vec<_> = arrivals.map(|arrival| arrival.at).collect();
    times.windows(allowed + 1).find(|run| run[allowed] - run[0] < span).map(|run| run[0])
}

fn attempts_spent(record: &Record) -> Vec<Finding> {
    let mut refusals = HashMap::new();
    for arrival in record.arrivals.iter().filter(|arrival| arrival.refused) {
        *refusals.entry(arrival.number).or_insert(0) += 1;
    }
    let spent = record.sent.iter().filter_map(|sent| {
        let logged = record.log.get(&sent.number)?.failed_attempts;
        let refused = refusals.get(&sent.number).copied().unwrap_or(0);
        (logged > refused).then_some(Finding::AttemptSpent { event: sent.number, logged, refused })
    });
    spent.collect()
}

fn misdated(record: &Record) -> Vec<Finding> {
    record.misdated.iter().copied().map(Finding::Misdated).collect()
}

fn waited_for_broker(record: &Record) -> Vec<Finding> {
    let outages = record.faults.iter().filter(|injected| injected.fault.takes_broker_away());
    let stops = outages.filter_map(|injected| {
        let waited = record.longest_wait_during(injected);
        (waited > WAIT_WITHOUT_BROKER).then_some(Finding::WaitedForBroker { fault: injected.fault, waited })
    });
    stops.collect()
}

/// Neither intake nor a new event's delivery needs a pack. Where faults overlap, an earlier one may be to blame.
fn depended_on_packs(record: &Record) -> Vec<Finding> {
    if record.faults_overlap {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for injected in record.faults.iter().filter(|injected| injected.fault.takes_packs_away()) {
        let fault = injected.fault;
        let refusal = record.refusals.iter().find(|&at| (injected.began..=injected.ended).contains(at));
        findings.extend(refusal.map(|&at| Finding::Refused { fault, at }));
        let waited = record.longest_wait_during(injected);
        findings.extend((waited > WAIT_WITHOUT_PACKS).then_some(Finding::WaitedForPacks { fault, waited }));
    }
    findings
}

fn altered(record: &Record) -> Vec<Finding> {
    record.altered.iter().copied().map(Finding::Altered).collect()
}

fn miscounted(&Record { usage, logged, .. }: &Record) -> Vec<Finding> {
    Vec::from_iter((usage != logged).then_some(Finding::Miscounted { usage, logged }))
}

fn not_packed(record: &Record) -> Vec<Finding> {
    Vec::from_iter((record.unpacked > 0).then_some(Finding::NotPacked(record.unpacked)))
}

fn unreadable(record: &Record) -> Vec<Finding> {
    record.unopened.iter().map(|&(event, status)| Finding::Unreadable { event, status }).collect()
}

#[cfg(test)]
mod tests;
