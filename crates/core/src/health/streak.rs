//! How long an endpoint has been failing, by the attempts of the whole fleet.

use std::time::Duration;

use crate::Time;

/// Failures in a row after which an endpoint is called failing.
const FAILURES_TO_BE_FAILING: i64 = 5;

/// One endpoint's attempts on one worker, since that worker last reported them.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub succeeded: i64,
    pub failed: i64,
    pub total_time: Duration,
    pub longest_time: Duration,
    pub failures_since_success: i64,
    /// One of the failures since the last success was a delivery's last attempt.
    pub has_exhausted: bool,
    /// How long the endpoint's profile lets it fail before it is disabled.
    pub disable_after: Option<Duration>,
}

impl Tally {
    pub fn add(&mut self, succeeded: bool, duration: Duration) {
        self.total_time += duration;
        self.longest_time = self.longest_time.max(duration);
        if succeeded {
            self.succeeded += 1;
            self.failures_since_success = 0;
            self.has_exhausted = false;
        } else {
            self.failed += 1;
            self.failures_since_success += 1;
        }
    }
}

/// An endpoint's failures since its last success.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FailureStreak {
    pub failures: i64,
    /// When the first of them was reported.
    pub since: Option<Time>,
    /// Users see the endpoint as `failing`.
    pub is_failing: bool,
}

impl FailureStreak {
    /// The streak once a worker has reported `tally`.
    #[must_use]
    pub fn after(self, tally: &Tally, now: Time) -> Self {
        let unbroken = if tally.succeeded > 0 { Self::default() } else { self };
        let failures = unbroken.failures + tally.failures_since_success;
        Self {
            failures,
            since: (failures > 0).then(|| unbroken.since.unwrap_or(now)),
            is_failing: unbroken.is_failing || failures >= FAILURES_TO_BE_FAILING || tally.has_exhausted,
        }
    }

    /// Whether the endpoint has failed for so long that it is to be disabled.
    pub fn has_lasted(self, disable_after: Duration, now: Time) -> bool {
        self.is_failing && self.since.is_some_and(|since| now.since(since) > disable_after)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: Duration = Duration::from_hours(24);

    /// `+` is a success, and `-` a failure.
    fn tally(attempts: &str) -> Tally {
        let mut tally = Tally::default();
        for attempt in attempts.chars() {
            tally.add(attempt == '+', Duration::ZERO);
        }
        tally
    }

    #[test]
    fn five_failures_from_any_workers_make_an_endpoint_failing_until_a_success() {
        let start = Time::EPOCH;
        let four = FailureStreak::default().after(&tally("--+--"), start).after(&tally("--"), start + DAY);
        assert_eq!(four, FailureStreak { failures: 4, since: Some(start), is_failing: false });

        let five = four.after(&tally("-"), start + DAY);
        assert!(five.is_failing);

        assert_eq!(five.after(&tally("-+"), start + DAY), FailureStreak::default());
        let begun_again = FailureStreak { failures: 1, since: Some(start + DAY), is_failing: false };
        assert_eq!(five.after(&tally("+-"), start + DAY), begun_again);
    }

    #[test]
    fn one_exhausted_delivery_is_enough_unless_a_success_follows_it() {
        let mut exhausted = Tally { has_exhausted: true, ..tally("-") };
        assert!(FailureStreak::default().after(&exhausted, Time::EPOCH).is_failing);

        exhausted.add(true, Duration::ZERO);
        assert!(!FailureStreak::default().after(&exhausted, Time::EPOCH).is_failing);
    }

    #[test]
    fn only_a_failing_endpoint_is_disabled_and_only_after_the_whole_time() {
        let start = Time::EPOCH;
        let failing = FailureStreak::default().after(&tally("-----"), start);
        let seldom_called = FailureStreak::default().after(&tally("-"), start);

        assert!(!failing.has_lasted(5 * DAY, start + 5 * DAY));
        assert!(failing.has_lasted(5 * DAY, start + 5 * DAY + Duration::from_secs(1)));
        assert!(!seldom_called.has_lasted(5 * DAY, start + 50 * DAY));
    }
}
