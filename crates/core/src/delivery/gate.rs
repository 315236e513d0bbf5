//! Whether an endpoint may be sent to now. Ingest, the worker and the API all ask [`Gate::of`].
//!
//! Queries over many endpoints need the same answer, and get it from `endpoint_gates.sql` in the store. The test
//! `gates` holds the two together, and fails on a [`HoldReason`] that it has no case for.

use super::attempt::Trigger;
use super::named_enum::named_enum;
use crate::Time;
use crate::endpoint::{Kind, Record};

named_enum! {
    /// Why a delivery is held.
    pub enum HoldReason { Paused, Disabled, Unverified, Scheduled, RetryAfter, CircuitOpen, Pull, Batch, Ordered, Limited, Busy, Unreadable }
}

/// How an endpoint takes deliveries now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    /// Straight from the work queues.
    Open,
    /// Only from the held rows, claimed under a lock that makes the endpoint's limits hold across the fleet.
    Paced(HoldReason),
    /// Only manual deliveries, which are resends and test events. The others stay held.
    Closed(HoldReason),
}

impl Gate {
    /// `tenant_paused` includes a pause of the whole fleet. The first reason that applies is the one that users see.
    pub fn of(endpoint: &Record, tenant_paused: bool, now: Time) -> Self {
        let Record { condition, settings, .. } = endpoint;
        if condition.disabled {
            Self::Closed(HoldReason::Disabled)
        } else if tenant_paused || condition.paused {
            Self::Closed(HoldReason::Paused)
        } else if condition.unverified {
            Self::Closed(HoldReason::Unverified)
        } else if condition.held_until.is_some_and(|until| until > now) {
            Self::Closed(HoldReason::RetryAfter)
        } else if condition.circuit_opened_at.is_some() {
            Self::Paced(HoldReason::CircuitOpen)
        } else if settings.kind == Kind::Pull {
            Self::Paced(HoldReason::Pull)
        } else if settings.batch.is_some() {
            Self::Paced(HoldReason::Batch)
        } else if settings.ordered {
            Self::Paced(HoldReason::Ordered)
        } else if settings.has_limits() {
            Self::Paced(HoldReason::Limited)
        } else {
            Self::Open
        }
    }

    /// What an attempt would be for, or `None` if the delivery must be held instead. `is_paced` says that its claim was
    /// made under the endpoint's lock and within its limits. Every claim is, while the gate is paced or closed.
    pub fn admit(self, is_manual: bool, is_paced: bool) -> Option<Trigger> {
        if self != Self::Open && !is_paced {
            return None;
        }
        if is_manual {
            return Some(Trigger::Manual);
        }
        match self {
            Self::Closed(_) => None,
            Self::Paced(HoldReason::CircuitOpen) => Some(Trigger::Probe),
            Self::Paced(_) | Self::Open => Some(Trigger::Schedule),
        }
    }

    /// Why a delivery that is held, and due, has not gone out.
    pub fn hold_reason(self) -> HoldReason {
        match self {
            Self::Open => HoldReason::Busy,
            Self::Paced(reason) | Self::Closed(reason) => reason,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::endpoint::sample;

    #[test]
    fn a_retry_after_closes_the_gate_until_its_time() {
        let until = Time::EPOCH + Duration::from_secs(60);
        let mut endpoint = sample::record("standard");
        endpoint.condition.held_until = Some(until);

        let just_before = until - Duration::from_millis(1);
        assert_eq!(Gate::of(&endpoint, false, just_before), Gate::Closed(HoldReason::RetryAfter));
        assert_eq!(Gate::of(&endpoint, false, until), Gate::Open);
    }

    #[test]
    fn only_a_paced_claim_passes_a_gate_that_is_not_open_and_only_a_manual_one_a_closed_gate() {
        use Trigger::{Manual, Probe, Schedule};
        let claims = [(false, false), (false, true), (true, false), (true, true)];
        for (gate, expected) in [
            (Gate::Open, [Some(Schedule), Some(Schedule), Some(Manual), Some(Manual)]),
            (Gate::Paced(HoldReason::Limited), [None, Some(Schedule), None, Some(Manual)]),
            (Gate::Paced(HoldReason::CircuitOpen), [None, Some(Probe), None, Some(Manual)]),
            (Gate::Closed(HoldReason::Paused), [None, None, None, Some(Manual)]),
        ] {
            assert_eq!(
                claims.map(|(is_manual, is_paced)| gate.admit(is_manual, is_paced)),
                expected,
                "{gate:?}"
            );
        }
    }
}
