//! The limits that a claim of an endpoint's held deliveries must keep.
//!
//! This module decides which limits apply. The store's `claim_held.sql` enforces them, under a lock on the endpoint,
//! since only Postgres sees every worker's requests.

use std::time::Duration;

use super::gate::{Gate, HoldReason};
use crate::Time;
use crate::endpoint::{Batching, Record};

/// A claim under a rate limit gets the starts that fall within this time from now.
pub const RATE_LOOKAHEAD: Duration = Duration::from_millis(300);
/// Probes of an open circuit start this far apart, and slow down as the outage goes on.
pub const FIRST_PROBE_AFTER: Duration = Duration::from_secs(2);
const LONGEST_PROBE_INTERVAL: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pacing {
    /// The gate is closed, so only resends and test events may go.
    pub only_manual: bool,
    /// Of each ordering key, only the first delivery may go.
    pub ordered: bool,
    pub max_in_flight: Option<u32>,
    /// Requests a second.
    pub rate_limit: Option<f64>,
    /// A request carries many deliveries, and the limits count requests.
    pub batch: Option<Batching>,
    /// The circuit is open, so besides the manual deliveries only one may go, and only this often.
    pub probe_interval: Option<Duration>,
}

impl Pacing {
    /// `None` for an open gate, which sets no limits.
    pub fn of(gate: Gate, endpoint: &Record, now: Time) -> Option<Self> {
        let circuit_opened_at = match gate {
            Gate::Open => return None,
            Gate::Paced(HoldReason::CircuitOpen) => endpoint.condition.circuit_opened_at,
            Gate::Paced(_) | Gate::Closed(_) => None,
        };
        Some(Self {
            only_manual: matches!(gate, Gate::Closed(_)),
            ordered: endpoint.settings.ordered,
            max_in_flight: endpoint.settings.max_in_flight,
            rate_limit: endpoint.settings.rate(),
            batch: endpoint.settings.batch,
            probe_interval: circuit_opened_at.map(|opened_at| probe_interval(now.since(opened_at))),
        })
    }
}

fn probe_interval(outage: Duration) -> Duration {
    (outage / 2).clamp(FIRST_PROBE_AFTER, LONGEST_PROBE_INTERVAL)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::endpoint::sample;

    fn pacing_at(endpoint: &Record, seconds: u64) -> Option<Pacing> {
        let now = Time::EPOCH + Duration::from_secs(seconds);
        Pacing::of(Gate::of(endpoint, false, now), endpoint, now)
    }

    #[test]
    fn probes_slow_down_from_two_seconds_to_thirty_as_an_outage_goes_on() {
        let mut endpoint = sample::record("standard");
        endpoint.condition.circuit_opened_at = Some(Time::EPOCH);

        let intervals = [0, 4, 20, 60, 86_400]
            .map(|seconds| pacing_at(&endpoint, seconds).unwrap().probe_interval.unwrap().as_secs());

        assert_eq!(intervals, [2, 2, 10, 30, 30]);
    }

    #[test]
    fn a_closed_gate_sends_no_probe_and_keeps_the_limits_for_manual_deliveries() {
        let mut endpoint = sample::record("standard");
        assert_eq!(pacing_at(&endpoint, 0), None);

        endpoint.settings.rate_limit = Some(0.5);
        endpoint.condition.circuit_opened_at = Some(Time::EPOCH);
        endpoint.condition.held_until = Some(Time::EPOCH + Duration::from_secs(10));

        let limited = Pacing { rate_limit: Some(0.5), ..Pacing::default() };
        assert_eq!(pacing_at(&endpoint, 9), Some(Pacing { only_manual: true, ..limited }));
        assert_eq!(
            pacing_at(&endpoint, 10),
            Some(Pacing { probe_interval: Some(Duration::from_secs(5)), ..limited })
        );
    }
}
