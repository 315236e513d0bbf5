//! The life of a delivery.
//!
//! Until it ends, a delivery is a waiting row in one of the [`Place`]s. Each move gives the row a new generation,
//! and only whoever knows the current one can move it again, so a repeated or late job does nothing. [`next_step`]
//! says where an attempt leaves it.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

/// An enum that users and the database both know by its snake-case names.
macro_rules! named_enum {
    ($(#[$meta:meta])* pub enum $name:ident $variants:tt) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
        #[derive(EnumString, IntoStaticStr, VariantArray)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        pub enum $name $variants

        crate::sql::carried_by_name!($name);
    };
}

named_enum! {
    pub enum Status { Pending, Retrying, Held, Delivered, Exhausted, Canceled }
}

named_enum! {
    /// Who is looking after a waiting delivery.
    pub enum Place {
        /// Its job is in the live work queue, or in a delay queue on the way there.
        Live,
        /// The same for the work queue of bursts.
        Bulk,
        /// A worker is attempting it.
        Leased,
        /// It has no job. Any worker takes it from Postgres when the endpoint has room.
        Held,
    }
}

named_enum! {
    /// Why a delivery is held.
    pub enum HoldReason { Paused, Disabled, Scheduled, RetryAfter, CircuitOpen, Ordered, Limited, Busy }
}

named_enum! {
    /// What an attempt was made for.
    pub enum Trigger {
        /// The first attempt, or a retry.
        Schedule,
        /// A resend, or a test event.
        Manual,
        /// A check for recovery while the circuit breaker is open.
        Probe,
    }
}

named_enum! {
    /// Why an attempt failed.
    pub enum Cause { Status, Redirect, Timeout, Dns, Blocked, Refused, Connect, Tls, Closed, Oauth, Template }
}

named_enum! {
    /// Which events a replay sends again.
    pub enum Selection {
        /// Those whose delivery is exhausted.
        Failed,
        /// Those that have no delivery, and that the endpoint's settings match now.
        Missing,
        /// Both of those, and the delivered and the canceled too.
        All,
    }
}

/// How an endpoint takes deliveries now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    /// Straight from the work queues.
    Open,
    /// Only from the held rows, under a lock that makes its limits fleet-wide.
    Paced(HoldReason),
    /// Only resends and tests.
    Closed(HoldReason),
}

impl Gate {
    /// Why a delivery that is held, and due, has not gone out.
    pub fn hold_reason(self) -> HoldReason {
        match self {
            Self::Open => HoldReason::Busy,
            Self::Paced(reason) | Self::Closed(reason) => reason,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Deliver,
    /// Try again after this delay, with one more failure counted.
    Retry(Duration),
    /// Give up. After a resend that ends only the resend: the delivery itself is another row.
    Exhaust,
    /// Back among the held rows, with no attempt spent.
    Hold,
    Cancel,
    /// The endpoint turns out not to want the event, so the delivery goes and leaves no trace.
    Skip,
}

impl Step {
    pub fn delay(self) -> Option<Duration> {
        if let Self::Retry(delay) = self { Some(delay) } else { None }
    }
}

/// `failures` counts the attempts of the schedule that failed before this one.
pub fn next_step(trigger: Trigger, succeeded: bool, failures: usize, schedule: &[Duration]) -> Step {
    match trigger {
        _ if succeeded => Step::Deliver,
        Trigger::Schedule => schedule.get(failures).map_or(Step::Exhaust, |delay| Step::Retry(*delay)),
        Trigger::Manual => Step::Exhaust,
        Trigger::Probe => Step::Hold,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCHEDULE: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(5)];

    #[test]
    fn failures_walk_the_schedule_and_then_exhaust_it() {
        let steps = [0, 1, 2, 3].map(|failures| next_step(Trigger::Schedule, false, failures, &SCHEDULE));
        assert_eq!(steps, [Step::Retry(SCHEDULE[0]), Step::Retry(SCHEDULE[1]), Step::Exhaust, Step::Exhaust]);
    }

    #[test]
    fn any_success_delivers_and_a_failed_resend_or_probe_starts_no_retry() {
        assert!(
            Trigger::VARIANTS.iter().all(|trigger| next_step(*trigger, true, 9, &SCHEDULE) == Step::Deliver)
        );
        assert_eq!(next_step(Trigger::Manual, false, 0, &SCHEDULE), Step::Exhaust);
        assert_eq!(next_step(Trigger::Probe, false, 9, &SCHEDULE), Step::Hold);
    }
}
