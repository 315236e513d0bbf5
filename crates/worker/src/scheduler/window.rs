//! How many requests one endpoint may have in flight on this worker.
//!
//! Like TCP's congestion window, it starts small, grows with each answer and halves with each timeout. So a receiver
//! that hangs never gets many slots.

use std::time::Duration;

use pombo_core::delivery::Outcome;

const SMALLEST: u32 = 2;
/// The smallest window while the worker has slots in plenty, so that a small burst need not wait for it to grow.
const SMALLEST_IN_PLENTY: u32 = 16;
/// A large request counts as one request for each of this many slots.
const SLOTS_PER_REQUEST: u32 = 4;
/// An endpoint that answers within this is quick: a window's worth of jobs would wait for it only briefly.
const QUICK: Duration = Duration::from_millis(50);

/// What a finished job learnt of its receiver.
#[derive(Clone, Copy, Debug)]
pub struct Feedback {
    pub outcome: Outcome,
    pub duration: Duration,
}

pub struct Window {
    /// The size that the endpoint's answers have earned it.
    earned: u32,
    largest: u32,
    in_flight: u32,
    is_quick: bool,
}

impl Window {
    pub fn new(largest: u32) -> Self {
        Self { earned: SMALLEST, largest, in_flight: 0, is_quick: false }
    }

    pub fn in_flight(&self) -> u32 {
        self.in_flight
    }

    /// How many more requests of this many slots each fit.
    pub fn room(&self, slots: u32, are_slots_plentiful: bool) -> u32 {
        self.size(are_slots_plentiful).saturating_sub(self.in_flight) / weight(slots)
    }

    /// How many requests of this many slots each fill the whole window.
    pub fn capacity(&self, slots: u32, are_slots_plentiful: bool) -> u32 {
        (self.size(are_slots_plentiful) / weight(slots)).max(1)
    }

    pub fn is_quick(&self) -> bool {
        self.is_quick
    }

    pub fn start(&mut self, slots: u32) {
        self.in_flight += weight(slots);
    }

    /// `feedback` is `None` if the receiver was not asked.
    pub fn finish(&mut self, slots: u32, feedback: Option<Feedback>, are_slots_plentiful: bool) {
        let size = self.size(are_slots_plentiful);
        // An answer proves nothing about a window that is mostly unused.
        let was_in_use = 2 * self.in_flight >= size;
        self.in_flight -= weight(slots);

        let Some(Feedback { outcome, duration }) = feedback else { return };
        self.is_quick = outcome != Outcome::TimedOut && duration < QUICK;
        if outcome == Outcome::TimedOut {
            self.earned = (self.earned / 2).max(SMALLEST);
        } else if was_in_use {
            self.earned = size + weight(slots);
        }
    }

    fn size(&self, are_slots_plentiful: bool) -> u32 {
        let smallest = if are_slots_plentiful { SMALLEST_IN_PLENTY } else { SMALLEST };
        self.earned.max(smallest).min(self.largest)
    }
}

fn weight(slots: u32) -> u32 {
    slots.div_ceil(SLOTS_PER_REQUEST)
}
