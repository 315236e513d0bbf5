//! How many requests one endpoint may have in flight on this worker.
//!
//! Like TCP's congestion window, it starts small, grows with each answer and halves with each timeout. So a receiver
//! that hangs never gets many slots.

use pombo_core::delivery::Outcome;

const SMALLEST: u32 = 2;
/// The smallest window while the worker has slots in plenty, so that a small burst need not wait for it to grow.
const SMALLEST_IN_PLENTY: u32 = 16;
/// A large request counts as one request for each of this many slots.
const SLOTS_PER_REQUEST: u32 = 4;

pub struct Window {
    /// The size that the endpoint's answers have earned it.
    earned: u32,
    largest: u32,
    in_flight: u32,
}

impl Window {
    pub fn new(largest: u32) -> Self {
        Self { earned: SMALLEST, largest, in_flight: 0 }
    }

    pub fn in_flight(&self) -> u32 {
        self.in_flight
    }

    /// How many more requests of this many slots each fit.
    pub fn room(&self, slots: u32, are_slots_plentiful: bool) -> u32 {
        self.size(are_slots_plentiful).saturating_sub(self.in_flight) / weight(slots)
    }

    pub fn start(&mut self, slots: u32) {
        self.in_flight += weight(slots);
    }

    /// `outcome` is `None` if the receiver was not asked.
    pub fn finish(&mut self, slots: u32, outcome: Option<Outcome>, are_slots_plentiful: bool) {
        let size = self.size(are_slots_plentiful);
        // An answer proves nothing about a window that is mostly unused.
        let was_in_use = 2 * self.in_flight >= size;
        match outcome {
            Some(Outcome::TimedOut) => self.earned = (self.earned / 2).max(SMALLEST),
            Some(_) if was_in_use => self.earned = size + weight(slots),
            Some(_) | None => {}
        }
        self.in_flight -= weight(slots);
    }

    fn size(&self, are_slots_plentiful: bool) -> u32 {
        let smallest = if are_slots_plentiful { SMALLEST_IN_PLENTY } else { SMALLEST };
        self.earned.max(smallest).min(self.largest)
    }
}

fn weight(slots: u32) -> u32 {
    slots.div_ceil(SLOTS_PER_REQUEST)
}
