//! The changes that one answer calls for, as far as the endpoint's profile allows them.

use std::collections::HashMap;
use std::time::Duration;

use crate::EndpointKey;
use crate::delivery::Outcome;
use crate::endpoint::Endpoint;

/// Outages in a row, on one worker, that open the circuit for all workers, if more than one delivery is waiting.
const OUTAGES_TO_OPEN: u32 = 20;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(3600);

/// A change to an endpoint's stored [`crate::endpoint::Condition`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    HoldFor(Duration),
    OpenCircuit,
    CloseCircuit,
    DisableAsGone,
    DisableAsFailing,
    SignWithNewSecretLast(bool),
    /// The URL has answered its challenge.
    Verify,
}

/// One worker's view of the endpoints that it sends to.
#[derive(Default)]
pub struct Monitor {
    outages_in_a_row: HashMap<EndpointKey, u32>,
}

impl Monitor {
    /// `new_secret_last` is the order of the signatures in the request that had this outcome.
    pub fn observe(&mut self, endpoint: &Endpoint, outcome: Outcome, new_secret_last: bool) -> Vec<Change> {
        let mut changes = Vec::new();
        if outcome == Outcome::Gone {
            changes.push(Change::DisableAsGone);
        }
        if let Some(wait) = outcome.retry_after()
            && endpoint.profile().definition.honour_retry_after
            && !wait.is_zero()
        {
            changes.push(Change::HoldFor(wait.min(MAX_RETRY_AFTER)));
        }
        if outcome == Outcome::Accepted && new_secret_last != endpoint.record.condition.new_secret_last {
            changes.push(Change::SignWithNewSecretLast(new_secret_last));
        }
        changes.extend(self.breaker_change(endpoint, outcome));
        changes
    }

    fn breaker_change(&mut self, endpoint: &Endpoint, outcome: Outcome) -> Option<Change> {
        let key = endpoint.record.key;
        let is_open = endpoint.record.condition.circuit_opened_at.is_some();
        let is_outage = outcome.is_outage() && endpoint.profile().definition.circuit_breaker;
        if is_outage && !is_open {
            let outages = self.outages_in_a_row.entry(key).or_default();
            *outages = outages.saturating_add(1);
            return (*outages >= OUTAGES_TO_OPEN).then_some(Change::OpenCircuit);
        }
        self.outages_in_a_row.remove(&key);
        (is_open && !is_outage).then_some(Change::CloseCircuit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Time;
    use crate::endpoint::sample;

    const DOWN: Outcome = Outcome::Unavailable { retry_after: None };

    fn observe_many(monitor: &mut Monitor, endpoint: &Endpoint, outcome: Outcome, times: u32) -> Vec<Change> {
        (0..times).flat_map(|_| monitor.observe(endpoint, outcome, false)).collect()
    }

    #[test]
    fn twenty_outages_in_a_row_open_the_circuit_and_any_answer_starts_the_count_again() {
        let endpoint = sample::endpoint(sample::record("standard"));
        let mut monitor = Monitor::default();

        assert_eq!(observe_many(&mut monitor, &endpoint, DOWN, 19), []);
        assert_eq!(observe_many(&mut monitor, &endpoint, Outcome::Rejected, 1), []);
        assert_eq!(observe_many(&mut monitor, &endpoint, Outcome::TimedOut, 19), []);
        assert_eq!(observe_many(&mut monitor, &endpoint, DOWN, 1), [Change::OpenCircuit]);
    }

    #[test]
    fn an_open_circuit_closes_on_the_first_answer_that_is_no_outage() {
        let mut record = sample::record("standard");
        record.condition.circuit_opened_at = Some(Time::EPOCH);
        let endpoint = sample::endpoint(record);
        let mut monitor = Monitor::default();

        assert_eq!(observe_many(&mut monitor, &endpoint, DOWN, 50), []);
        assert_eq!(monitor.observe(&endpoint, Outcome::Rejected, false), [Change::CloseCircuit]);
    }

    #[test]
    fn a_receiver_gets_the_pause_that_it_asks_for_up_to_an_hour() {
        let endpoint = sample::endpoint(sample::record("standard"));
        let asking = |seconds| {
            let outcome = Outcome::Throttled { retry_after: Duration::from_secs(seconds) };
            Monitor::default().observe(&endpoint, outcome, false)
        };

        assert_eq!(asking(0), []);
        assert_eq!(asking(90), [Change::HoldFor(Duration::from_secs(90))]);
        assert_eq!(asking(86_400), [Change::HoldFor(Duration::from_secs(3600))]);
    }

    #[test]
    fn a_profile_without_a_breaker_or_retry_after_changes_nothing() {
        let endpoint = sample::endpoint(sample::record("papeador"));
        let outcome = Outcome::Unavailable { retry_after: Some(Duration::from_secs(90)) };

        assert_eq!(observe_many(&mut Monitor::default(), &endpoint, outcome, 50), []);
    }

    #[test]
    fn only_a_success_changes_the_order_of_the_signatures() {
        let endpoint = sample::endpoint(sample::record("standard"));
        let mut monitor = Monitor::default();

        assert_eq!(monitor.observe(&endpoint, Outcome::Rejected, true), []);
        assert_eq!(
            monitor.observe(&endpoint, Outcome::Accepted, true),
            [Change::SignWithNewSecretLast(true)]
        );
    }
}
