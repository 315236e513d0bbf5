//! The account of one load: what was sent, what was accepted, and what arrived where and when.

use std::ops::Range;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::payload::Stamp;

/// Shared by a load generator and its receiver.
pub struct Ledger {
    epoch: Instant,
    fan_out: usize,
    book: Mutex<Book>,
}

#[derive(Default)]
struct Book {
    /// Whether each event so far was accepted, by its number.
    accepted: Vec<bool>,
    /// Whether each of those events has reached each endpoint.
    arrived: Vec<bool>,
    /// In all periods, failed and repeated ones too.
    requests: u64,
    period: Period,
}

/// What has happened since the last tally. Times are microseconds of the ledger's clock.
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

impl Ledger {
    pub fn new(fan_out: usize) -> Self {
        Self { epoch: Instant::now(), fan_out, book: Mutex::default() }
    }

    pub fn now(&self) -> u64 {
        self.epoch.elapsed().as_micros() as u64
    }

    /// Numbers for `count` events that are about to be sent.
    pub fn issue(&self, count: u64) -> Range<u64> {
        let mut book = self.book.lock();
        let first = book.accepted.len();
        let end = first + count as usize;
        book.accepted.resize(end, false);
        book.arrived.resize(end * self.fan_out, false);
        first as u64..end as u64
    }

    pub fn answered(&self, numbers: Range<u64>, accepted: bool) {
        let count = numbers.end - numbers.start;
        let mut book = self.book.lock();
        if accepted {
            book.accepted[numbers.start as usize..numbers.end as usize].fill(true);
            book.period.accepted += count;
            book.period.last_accepted = self.now();
        } else {
            book.period.refused += count;
        }
    }

    /// Returns false for a stamp or an endpoint that is not of this load.
    pub fn arrived(&self, stamp: Stamp, endpoint: usize) -> bool {
        let now = self.now();
        let Book { arrived, requests, period, .. } = &mut *self.book.lock();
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
        let mut book = self.book.lock();
        book.requests += 1;
        book.period.failed_attempts += 1;
    }

    pub fn requests(&self) -> u64 {
        self.book.lock().requests
    }

    pub fn delivered(&self) -> u64 {
        self.book.lock().period.latencies.len() as u64
    }

    /// Deliveries of accepted events that have yet to arrive.
    pub fn outstanding(&self) -> u64 {
        let period = &self.book.lock().period;
        (period.accepted * self.fan_out as u64).saturating_sub(period.latencies.len() as u64)
    }

    /// Counts the period's rates from now: at its first post, or when a backlog is let go.
    pub fn start_clock(&self) {
        self.book.lock().period.began = self.now();
    }

    /// Closes the period, and opens the next.
    pub fn tally(&self) -> Tally {
        let mut book = self.book.lock();
        let next = Period { first_number: book.accepted.len(), began: self.now(), ..Period::default() };
        let mut period = std::mem::replace(&mut book.period, next);
        let events = book.accepted.iter().zip(book.arrived.chunks(self.fan_out)).skip(period.first_number);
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

    fn arrive(ledger: &Ledger, number: u64, endpoint: usize) -> bool {
        ledger.arrived(Stamp { number, sent: 0 }, endpoint)
    }

    #[test]
    fn a_duplicate_does_not_make_up_for_a_missing_delivery() {
        let ledger = Ledger::new(2);
        ledger.answered(ledger.issue(2), true);
        ledger.answered(ledger.issue(1), false);
        for (number, endpoint) in [(0, 0), (0, 1), (1, 0), (1, 0)] {
            assert!(arrive(&ledger, number, endpoint));
        }

        assert_eq!(ledger.outstanding(), 1);
        let tally = ledger.tally();
        assert_eq!((tally.accepted, tally.refused), (2, 1));
        assert_eq!((tally.delivered, tally.missing, tally.duplicates), (3, 1, 1));
    }

    #[test]
    fn neither_a_straggler_of_the_warm_up_nor_a_stranger_counts_as_delivered() {
        let ledger = Ledger::new(1);
        ledger.answered(ledger.issue(2), true);
        assert_eq!(ledger.tally().missing, 2);

        assert!(arrive(&ledger, 0, 0));
        assert!(!arrive(&ledger, 0, 1));
        assert!(!arrive(&ledger, 2, 0));
        let tally = ledger.tally();
        assert_eq!((tally.delivered, tally.missing), (0, 0));
    }
}
