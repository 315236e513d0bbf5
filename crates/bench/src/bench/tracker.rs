//! Tracks one load: what was sent, what was accepted, and what arrived where and when.

use std::ops::Range;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::stamp::Stamp;

/// The tracker is shared by a load generator and its receiver.
pub struct Tracker {
    epoch: Instant,
    fan_out: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Whether each event so far was accepted, by its number.
    accepted: Vec<bool>,
    /// Whether each of those events has reached each endpoint.
    arrived: Vec<bool>,
    /// The requests of all periods, failed and repeated ones too.
    requests: u64,
    period: Period,
}

/// What has happened since the last tally. Times are microseconds of the tracker's clock.
#[derive(Default)]
struct Period {
    first_number: usize,
    began: u64,
    last_accepted: u64,
    last_arrival: u64,
    accepted: u64,
    refused: u64,
    failed_attempts: u64,
    duplicates: u64,
    connections: u64,
    latencies: Vec<u32>,
}

/// The figures of one period.
#[derive(Clone, Debug)]
pub struct Tally {
    pub accepted: u64,
    pub refused: u64,
    pub delivered: u64,
    pub failed_attempts: u64,
    pub missing: u64,
    pub duplicates: u64,
    /// Connections that were opened to the receiver.
    pub connections: u64,
    /// From the period's start to the last acceptance.
    pub accepting: Duration,
    /// From the period's start to the last arrival.
    pub delivering: Duration,
    pub p50: Duration,
    pub p99: Duration,
}

impl Tally {
    pub fn accepted_rate(&self) -> Option<f64> {
        rate(self.accepted, self.accepting)
    }

    pub fn delivered_rate(&self) -> Option<f64> {
        rate(self.delivered, self.delivering)
    }

    pub fn attempt_rate(&self) -> Option<f64> {
        rate(self.delivered + self.failed_attempts, self.delivering)
    }
}

fn rate(count: u64, time: Duration) -> Option<f64> {
    (!time.is_zero()).then(|| count as f64 / time.as_secs_f64())
}

impl Tracker {
    pub fn new(fan_out: usize) -> Self {
        Self { epoch: Instant::now(), fan_out, state: Mutex::default() }
    }

    pub fn now(&self) -> u64 {
        self.epoch.elapsed().as_micros() as u64
    }

    /// Numbers for `count` events that are about to be sent.
    pub fn issue(&self, count: u64) -> Range<u64> {
        let mut state = self.state.lock();
        let first = state.accepted.len();
        let end = first + count as usize;
        state.accepted.resize(end, false);
        state.arrived.resize(end * self.fan_out, false);
        first as u64..end as u64
    }

    pub fn answered(&self, numbers: Range<u64>, accepted: bool) {
        let count = numbers.end - numbers.start;
        let mut state = self.state.lock();
        if accepted {
            state.accepted[numbers.start as usize..numbers.end as usize].fill(true);
            state.period.accepted += count;
            state.period.last_accepted = self.now();
        } else {
            state.period.refused += count;
        }
    }

    /// Returns false for a stamp or an endpoint that is not of this load.
    pub fn arrived(&self, stamp: Stamp, endpoint: usize) -> bool {
        let now = self.now();
        let State { arrived, requests, period, .. } = &mut *self.state.lock();
        *requests += 1;
        let slot = arrived.get_mut(stamp.number as usize * self.fan_out + endpoint);
        let Some(seen) = slot.filter(|_| endpoint < self.fan_out) else { return false };
        if std::mem::replace(seen, true) {
            period.duplicates += 1;
        } else if stamp.number as usize >= period.first_number {
            period.last_arrival = now;
            period.latencies.push(now.saturating_sub(stamp.sent).try_into().unwrap_or(u32::MAX));
        }
        true
    }

    pub fn attempt_failed(&self) {
        let mut state = self.state.lock();
        state.requests += 1;
        state.period.failed_attempts += 1;
    }

    pub fn connection_opened(&self) {
        self.state.lock().period.connections += 1;
    }

    pub fn requests(&self) -> u64 {
        self.state.lock().requests
    }

    pub fn delivered(&self) -> u64 {
        self.state.lock().period.latencies.len() as u64
    }

    /// Deliveries of accepted events that have yet to arrive.
    pub fn outstanding(&self) -> u64 {
        let period = &self.state.lock().period;
        (period.accepted * self.fan_out as u64).saturating_sub(period.latencies.len() as u64)
    }

    /// Counts the period's rates from now: at its first post, or when a backlog is let go.
    pub fn start_clock(&self) {
        self.state.lock().period.began = self.now();
    }

    /// Closes the period, and opens the next.
    pub fn tally(&self) -> Tally {
        let mut state = self.state.lock();
        let next = Period { first_number: state.accepted.len(), began: self.now(), ..Period::default() };
        let mut period = std::mem::replace(&mut state.period, next);
        let events = state.accepted.iter().zip(state.arrived.chunks(self.fan_out)).skip(period.first_number);
        let missing = events.filter(|(accepted, _)| **accepted).flat_map(|(_, to)| to).filter(|seen| !**seen);
        let since_start = |time: u64| Duration::from_micros(time.saturating_sub(period.began));
        period.latencies.sort_unstable();
        let percentile = |percent: usize| {
            let rank = (period.latencies.len() * percent).div_ceil(100).saturating_sub(1);
            Duration::from_micros(period.latencies.get(rank).map_or(0, |&micros| micros.into()))
        };
        Tally {
            accepted: period.accepted,
            refused: period.refused,
            delivered: period.latencies.len() as u64,
            failed_attempts: period.failed_attempts,
            missing: missing.count() as u64,
            duplicates: period.duplicates,
            connections: period.connections,
            accepting: since_start(period.last_accepted),
            delivering: since_start(period.last_arrival),
            p50: percentile(50),
            p99: percentile(99),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn arrive(tracker: &Tracker, number: u64, endpoint: usize) -> bool {
        tracker.arrived(Stamp { number, sent: 0 }, endpoint)
    }

    #[test]
    fn a_duplicate_does_not_make_up_for_a_missing_delivery() {
        let tracker = Tracker::new(2);
        tracker.answered(tracker.issue(2), true);
        tracker.answered(tracker.issue(1), false);
        for (number, endpoint) in [(0, 0), (0, 1), (1, 0), (1, 0)] {
            assert!(arrive(&tracker, number, endpoint));
        }

        assert_eq!(tracker.outstanding(), 1);
        let tally = tracker.tally();
        assert_eq!((tally.accepted, tally.refused), (2, 1));
        assert_eq!((tally.delivered, tally.missing, tally.duplicates), (3, 1, 1));
    }

    #[test]
    fn neither_a_straggler_of_the_warm_up_nor_a_stranger_counts_as_delivered() {
        let tracker = Tracker::new(1);
        tracker.answered(tracker.issue(2), true);
        assert_eq!(tracker.tally().missing, 2);

        assert!(arrive(&tracker, 0, 0));
        assert!(!arrive(&tracker, 0, 1));
        assert!(!arrive(&tracker, 2, 0));
        let tally = tracker.tally();
        assert_eq!((tally.delivered, tally.missing), (0, 0));
    }
}
