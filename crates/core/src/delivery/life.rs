//! Where a delivery can be, and where a worker can move it.

use std::time::Duration;

use super::attempt::{Outcome, Trigger};
use super::named_enum::named_enum;

// What users see. The first three summarise a waiting delivery's place, and the last three are its ends.
named_enum! {
    pub enum Status { Pending, Retrying, Held, Delivered, Exhausted, Canceled }
}

named_enum! {
    /// Who is responsible for a waiting delivery. The table's CHECK lists the same names.
    pub enum Place {
        /// The broker: the delivery's job is in the live work queue, or in a delay queue on the way there.
        Live,
        /// The broker, through the work queue that takes bursts.
        Bulk,
        /// One worker, until its lease ends.
        Leased,
        /// One worker, under a lease that also counts against the endpoint's fleet-wide limits.
        Paced,
        /// Postgres: the delivery has no job, and any worker claims it when the endpoint has room.
        Held,
    }
}

/// What a worker does with a delivery when it has finished with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Deliver,
    /// Counts one more failure, and tries again after this delay.
    Retry(Duration),
    /// Gives up. After a resend this ends only the resend, since the delivery itself is another row.
    Exhaust,
    /// Puts the delivery among the held ones, with no attempt spent.
    Hold,
    /// Like `Hold`, but the delivery is not due again until this long has passed.
    HoldFor(Duration),
    /// Ends a delivery whose event is erased or no longer in the plan, or whose endpoint is deleted.
    Cancel,
    /// Removes a delivery without a trace, because its endpoint turns out not to want the event.
    Skip,
}

impl Move {
    /// The move that follows an attempt. `failures` counts the scheduled attempts that failed before this one.
    pub fn after(outcome: Outcome, trigger: Trigger, failures: usize, schedule: &[Duration]) -> Self {
        if outcome == Outcome::Accepted {
            return Self::Deliver;
        }
        match trigger {
            Trigger::Manual => Self::Exhaust,
            Trigger::Probe => Self::Hold,
            // The endpoint is being disabled, and this event goes out with its others once it is enabled again.
            Trigger::Schedule if outcome == Outcome::Gone => Self::Hold,
            Trigger::Schedule => match schedule.get(failures) {
                Some(delay) => Self::Retry(*delay),
                None => Self::Exhaust,
            },
        }
    }

    pub fn retry_delay(self) -> Option<Duration> {
        if let Self::Retry(delay) = self { Some(delay) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;

    const SCHEDULE: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(5)];

    #[test]
    fn failures_walk_the_schedule_and_then_exhaust_it() {
        let moves = [0, 1, 2, 3]
            .map(|failures| Move::after(Outcome::Rejected, Trigger::Schedule, failures, &SCHEDULE));
        assert_eq!(moves, [Move::Retry(SCHEDULE[0]), Move::Retry(SCHEDULE[1]), Move::Exhaust, Move::Exhaust]);
    }

    #[test]
    fn any_success_delivers_and_a_failed_resend_or_probe_starts_no_retry() {
        for trigger in Trigger::VARIANTS {
            assert_eq!(Move::after(Outcome::Accepted, *trigger, 9, &SCHEDULE), Move::Deliver);
        }
        assert_eq!(Move::after(Outcome::Rejected, Trigger::Manual, 0, &SCHEDULE), Move::Exhaust);
        assert_eq!(Move::after(Outcome::Rejected, Trigger::Probe, 9, &SCHEDULE), Move::Hold);
    }

    #[test]
    fn a_receiver_that_is_gone_costs_a_scheduled_delivery_no_attempt() {
        assert_eq!(Move::after(Outcome::Gone, Trigger::Schedule, 9, &SCHEDULE), Move::Hold);
        assert_eq!(Move::after(Outcome::Gone, Trigger::Manual, 0, &SCHEDULE), Move::Exhaust);
    }
}
