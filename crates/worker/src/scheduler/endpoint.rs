//! What the scheduler keeps for one endpoint.

use std::collections::VecDeque;
use std::time::Instant;

use pombo_core::TenantId;

use super::slots::Slots;
use super::window::Window;

pub struct WaitingJob<J> {
    pub job: J,
    pub slots: u32,
    /// When the job is held, if it has not started by then.
    pub until: Instant,
}

pub struct EndpointState<J> {
    pub tenant: TenantId,
    pub window: Window,
    /// Jobs that found no room, oldest first.
    pub waiting: VecDeque<WaitingJob<J>>,
    /// Jobs were held because they waited too long, and the held deliveries have not all been claimed since.
    pub has_overflowed: bool,
    /// The tenant's version, while the endpoint is known to have held deliveries that are due.
    pub due_at_version: Option<i64>,
    /// The slots of the latest job, as a guess at those of the held deliveries.
    pub slots_per_job: u32,
    pub used_at: Instant,
}

impl<J> EndpointState<J> {
    pub fn new(tenant: TenantId, largest_window: u32, now: Instant) -> Self {
        Self {
            tenant,
            window: Window::new(largest_window),
            waiting: VecDeque::new(),
            has_overflowed: false,
            due_at_version: None,
            slots_per_job: 1,
            used_at: now,
        }
    }

    /// How many jobs of `slots_per_job` slots each the endpoint could start now.
    pub fn room(&self, slots_per_job: u32, slots: &Slots) -> u32 {
        let in_window = self.window.room(slots_per_job, slots.are_plentiful());
        let in_share = slots.left_of_share(&self.tenant) / slots_per_job;
        let room = in_window.min(in_share);
        if room == 0 && self.window.in_flight() == 0 && slots.allow_one_more(&self.tenant, slots_per_job) {
            return 1;
        }
        room
    }

    /// How many held deliveries to claim now, of `most` that the claim has left.
    pub fn room_to_claim(&self, is_paced: bool, most: u32, slots: &Slots) -> u32 {
        let capacity = self.window.capacity(self.slots_per_job, slots.are_plentiful());
        let mut room = self.room(self.slots_per_job, slots);
        if self.window.is_quick() && !is_paced {
            // Another window's worth keeps the endpoint busy during the next claim.
            room += capacity.saturating_sub(self.waiting.len() as u32);
        }
        let room = room.min(most);
        // An endpoint costs a claim as much as several rows do, so a busy one waits until a quarter of its window is
        // free.
        if room < capacity / 4 && self.window.in_flight() > 0 { 0 } else { room }
    }

    pub fn is_idle(&self) -> bool {
        self.window.in_flight() == 0 && self.waiting.is_empty() && self.due_at_version.is_none()
    }
}
