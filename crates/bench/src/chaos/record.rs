//! All that a run has seen, as plain data for the audit. Times count from the start of the run.

use std::collections::HashMap;
use std::time::Duration;

use super::fault::Fault;

/// The endpoints of a run. Each is sent its own event type, so an event has exactly one delivery.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Endpoint {
    Plain,
    /// Refuses some first attempts, so that there are always retries in the delay queues, which then need a pack. This
    /// endpoint is reached by name and keeps no connection, so each of its attempts needs the resolver.
    Flaky,
    /// Refuses some first attempts too, so that order has to hold through retries.
    Ordered,
    /// Takes [`RATE_LIMIT`] requests a second.
    Rated,
    /// Takes [`MAX_IN_FLIGHT`] requests at once, and answers each after [`NARROW_DELAY`].
    Narrow,
    /// Gets one event before each fault of the bucket, and is paused until that event is packed and the fault has begun.
    Paused,
    /// Takes batches, and refuses some.
    Batched,
    Pulled,
    Form,
    Chat,
    /// Is pinned to an older version of its event type.
    Pinned,
    /// A queue on a broker of the customer's own, which no fault touches.
    Amqp,
    /// A receiver stands in for each of these two services.
    Sqs,
    S3,
}

impl Endpoint {
    /// The paused endpoint has a tenant, and so packs, of its own. No worker has read those before it needs them.
    pub fn tenant(self) -> &'static str {
        if self == Self::Paused { TENANTS[1] } else { TENANTS[0] }
    }
}

pub const TENANTS: [&str; 2] = ["chaos", "chaos-paused"];

/// An event's `data`, in a form that no parser would write again.
pub fn data(number: u64) -> String {
    let note = note(number).replace('á', r"\u00e1");
    format!(r#"{{"number": {number},  "total": {number}.50, "note": "{note}"}}"#)
}

/// The text in an event's [`data`].
pub fn note(number: u64) -> String {
    format!("olá {:x}", number.wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// The ways in which events are published.
#[derive(Clone, Copy, PartialEq)]
pub enum Intake {
    Http,
    Sqs,
    Outbox,
    /// A queue of the platform's own, on Pombo's broker.
    Queue,
    Exchange,
}

/// An event's number, modulo the count of these, is its publisher's index.
pub const PUBLISHERS: [Intake; 6] =
    [Intake::Http, Intake::Http, Intake::Sqs, Intake::Outbox, Intake::Queue, Intake::Exchange];
pub const RATE_LIMIT: usize = 20;
pub const MAX_IN_FLIGHT: usize = 3;
pub const NARROW_DELAY: Duration = Duration::from_millis(100);
/// Recovery covers what is offered this long after a fault too, to show that new events flow.
pub const AFTERMATH: Duration = Duration::from_millis(250);

/// An event of the run. Within one key, numbers rise in the order of sending.
#[derive(Clone, Debug)]
pub struct Sent {
    pub number: u64,
    pub endpoint: Endpoint,
    pub key: Option<String>,
    /// When the event was first offered, which an outage can put long before its acceptance.
    pub at: Duration,
}

/// A request that reached the receiver.
#[derive(Clone, Debug)]
pub struct Arrival {
    pub number: u64,
    pub endpoint: Endpoint,
    pub at: Duration,
    pub refused: bool,
}

/// What Pombo's log says of an event's delivery.
#[derive(Clone, Debug)]
pub struct Logged {
    pub status: String,
    pub failed_attempts: usize,
}

/// A fault, from its injection until its cause was gone.
#[derive(Clone, Debug)]
pub struct Injected {
    pub fault: Fault,
    pub began: Duration,
    pub ended: Duration,
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub sent: Vec<Sent>,
    /// The requests that reached the receivers, oldest first.
    pub arrivals: Vec<Arrival>,
    /// The events whose request was signed with a time far from the true one.
    pub misdated: Vec<u64>,
    /// The events whose request did not have their [`data`].
    pub altered: Vec<u64>,
    /// The times at which the offer of an event failed.
    pub refusals: Vec<Duration>,
    pub log: HashMap<u64, Logged>,
    /// How many events were still in no pack at the end.
    pub unpacked: u64,
    /// The events, deliveries and attempts at the end: as the usage counts them, and as the log has them.
    pub usage: [i64; 3],
    pub logged: [i64; 3],
    /// The events that the API did not show with their [`data`] at the end, each with the answer's status.
    pub unopened: Vec<(u64, u16)>,
    pub faults: Vec<Injected>,
    /// Whether a fault could begin before the recovery from the last.
    pub faults_overlap: bool,
}

impl Record {
    /// When each event was first answered with a success.
    pub fn delivered_at(&self) -> HashMap<u64, Duration> {
        let successes = self.arrivals.iter().filter(|arrival| !arrival.refused);
        successes.rev().map(|arrival| (arrival.number, arrival.at)).collect()
    }

    pub fn all_arrived(&self) -> bool {
        let delivered_at = self.delivered_at();
        self.sent.iter().all(|sent| delivered_at.contains_key(&sent.number))
    }

    /// The longest that an event for the plain endpoint, offered during a fault, waited while the fault lasted. Events
    /// that are published to the broker do not count while it is away.
    pub fn longest_wait_during(&self, fault: &Injected) -> Duration {
        let delivered_at = self.delivered_at();
        let counts = |sent: &&Sent| {
            let intake = PUBLISHERS[sent.number as usize % PUBLISHERS.len()];
            let needs_broker = matches!(intake, Intake::Queue | Intake::Exchange);
            let can_be_offered = !needs_broker || !fault.fault.takes_broker_away();
            sent.endpoint == Endpoint::Plain && can_be_offered && sent.at >= fault.began
        };
        let wait = |sent: &Sent| {
            let until = delivered_at.get(&sent.number).map_or(fault.ended, |&at| at.min(fault.ended));
            until.saturating_sub(sent.at)
        };
        self.sent.iter().filter(counts).map(wait).max().unwrap_or_default()
    }

    /// The time from the end of a fault until everything offered until then had reached the
    /// chosen endpoints. `None` while something has not.
    pub fn recovery(&self, fault: &Injected, chosen: impl Fn(Endpoint) -> bool) -> Option<Duration> {
        let delivered_at = self.delivered_at();
        let in_time = |sent: &&Sent| sent.at <= fault.ended + AFTERMATH && chosen(sent.endpoint);
        let wait =
            |sent: &Sent| Some(delivered_at.get(&sent.number)?.saturating_sub(fault.ended.max(sent.at)));
        self.sent
            .iter()
            .filter(in_time)
            .try_fold(Duration::ZERO, |longest, sent| Some(longest.max(wait(sent)?)))
    }
}
