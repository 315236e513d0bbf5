//! The fleet's clock, which is the database's.
//!
//! A server process follows that clock: from then on [`Time::now`] is a reading of that clock plus the monotonic time
//! since, so neither a wrong system clock nor a step of it changes what the process does. A tool keeps the system's.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Instant;

use jiff::Timestamp;

use crate::Time;

static FOLLOWED: OnceLock<Clock> = OnceLock::new();

struct Clock {
    origin: Instant,
    /// What the database's clock said at `origin`.
    origin_nanos: AtomicI64,
}

impl Clock {
    fn nanos_at(&self, instant: Instant) -> i64 {
        let elapsed = instant.saturating_duration_since(self.origin);
        self.origin_nanos.load(Ordering::Relaxed) + elapsed.as_nanos() as i64
    }

    /// The reading was taken at some point of the round trip. The least correction that fits keeps a right clock still.
    fn correct(&self, reading: i64, asked: Instant, answered: Instant) {
        let expected = reading.clamp(self.nanos_at(asked), self.nanos_at(answered));
        self.origin_nanos.fetch_add(reading - expected, Ordering::Relaxed);
    }
}

impl Time {
    pub fn now() -> Self {
        FOLLOWED.get().map_or_else(system_time, |clock| Self::from_nanos(clock.nanos_at(Instant::now())))
    }
}

/// Takes a reading of the database's clock that was asked for at `asked`, and has just arrived.
pub fn follow(reading: Time, asked: Instant) {
    let start = || Clock { origin: asked, origin_nanos: (system_time() - asked.elapsed()).nanos().into() };
    FOLLOWED.get_or_init(start).correct(reading.nanos(), asked, Instant::now());
}

/// How far this machine's own clock is ahead of the fleet's. Negative if it is behind.
pub fn skew_seconds() -> f64 {
    (system_time().nanos() - Time::now().nanos()) as f64 / 1e9
}

fn system_time() -> Time {
    Timestamp::now().into()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_clock_moves_only_as_far_as_a_reading_proves_it_wrong() {
        for (reading, origin_nanos) in [(1000, 1000), (1010, 1000), (5010, 5000), (400, 400)] {
            let clock = Clock { origin: Instant::now(), origin_nanos: 1000.into() };
            clock.correct(reading, clock.origin, clock.origin + Duration::from_nanos(10));
            assert_eq!(clock.nanos_at(clock.origin), origin_nanos);
        }
    }
}
