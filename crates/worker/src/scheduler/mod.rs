//! Decides which jobs start, which wait and which are held. The scheduler does no I/O and reads no clock.
//!
//! A job starts if its endpoint's [`window`] and its tenant's share of the [`slots`] both have room, in the order
//! that [`starts`] gives. Otherwise it waits a moment. If that moment passes, the endpoint has *overflowed*: its
//! waiting jobs are held in Postgres, and so is each new job that finds no room, until the held deliveries have been
//! claimed again. So no work queue is ever stuck behind a slow receiver.
//!
//! `docs/architecture.md` says what each of these rules buys.

mod endpoint;
mod slots;
mod starts;
#[cfg(test)]
mod tests;
mod window;

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use pombo_core::{EndpointKey, TenantId};
use pombo_store::waiting::DueEndpoint;

use crate::timing::{HURRIED_WAIT, LONGEST_WAIT};
use endpoint::{EndpointState, WaitingJob};
use slots::Slots;
use starts::Starts;

pub use slots::slots_for;
pub use starts::Grant;
pub use window::Feedback;

/// With more jobs than this yet to begin, the worker is the bottleneck, and bursts are better left in the broker.
const MAX_WAITING: usize = 2048;
/// With more moves than this yet to be written, Postgres is the bottleneck, and more requests would only add to them.
const MAX_UNRECORDED: usize = 8192;
/// One claim of held deliveries is for about this many slots at most.
const SLOTS_PER_CLAIM: u32 = 2048;
const FORGET_AFTER: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// This worker's slots.
    pub total: u32,
    /// The largest window of one endpoint on this worker.
    pub endpoint: u32,
}

/// What the scheduler must know of a job.
pub struct Offer {
    pub tenant: TenantId,
    pub endpoint: EndpointKey,
    /// The memory of the job's event and body.
    pub bytes: usize,
    pub kind: OfferKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OfferKind {
    /// `is_hurried` says that the work queue is near its limit of unacked messages.
    Queued {
        is_hurried: bool,
    },
    Leased {
        is_paced: bool,
    },
}

/// Room for some of an endpoint's held deliveries.
#[derive(Debug)]
pub struct Room {
    pub due: DueEndpoint,
    pub jobs: u32,
}

/// Endpoints that share one claim at a time.
#[derive(Default)]
struct ClaimQueue {
    /// The endpoints that have held deliveries due, in the order of their turns.
    due: VecDeque<EndpointKey>,
    is_claiming: bool,
}

pub struct Scheduler<J> {
    largest_window: u32,
    slots: Slots,
    endpoints: HashMap<EndpointKey, EndpointState<J>>,
    /// The endpoints that have waiting jobs, and how many jobs those are in all.
    with_waiting_jobs: HashSet<EndpointKey>,
    waiting_jobs: usize,
    /// Paced endpoints have a claim of their own, so that they do not wait behind a large claim for an open endpoint.
    paced_claims: ClaimQueue,
    open_claims: ClaimQueue,
    is_stopping: bool,
    starts: Starts<J>,
    holds: Vec<J>,
}

// What happens.
impl<J> Scheduler<J> {
    pub fn new(limits: Limits) -> Self {
        Self {
            largest_window: limits.endpoint,
            slots: Slots::new(limits.total),
            endpoints: HashMap::new(),
            with_waiting_jobs: HashSet::new(),
            waiting_jobs: 0,
            paced_claims: ClaimQueue::default(),
            open_claims: ClaimQueue::default(),
            is_stopping: false,
            starts: Starts::new(),
            holds: Vec::new(),
        }
    }

    /// A job has arrived.
    pub fn offer(&mut self, job: J, offer: Offer, now: Instant) {
        if self.is_stopping {
            self.holds.push(job);
            return;
        }
        let slots = slots_for(offer.bytes);
        let state = self.endpoints.entry(offer.endpoint);
        let state = state.or_insert_with(|| EndpointState::new(offer.tenant, self.largest_window, now));
        state.used_at = now;
        state.slots_per_job = slots;

        if state.waiting.is_empty() && state.room(slots, &self.slots) > 0 {
            state.window.start(slots);
            let tenant_slots = self.slots.take(&state.tenant, slots);
            let is_paced = offer.kind == OfferKind::Leased { is_paced: true };
            self.starts.push(job, Grant { endpoint: offer.endpoint, slots }, tenant_slots, is_paced);
        } else if let Some(wait) = longest_wait(offer.kind, state.has_overflowed) {
            state.waiting.push_back(WaitingJob { job, slots, until: now + wait });
            self.with_waiting_jobs.insert(offer.endpoint);
            self.waiting_jobs += 1;
        } else {
            self.holds.push(job);
        }
    }

    /// A started job has ended. `feedback` is `None` if the receiver was not asked.
    pub fn finish(&mut self, grant: Grant, feedback: Option<Feedback>) {
        let Some(state) = self.endpoints.get_mut(&grant.endpoint) else { return };
        state.window.finish(grant.slots, feedback, self.slots.are_plentiful());
        self.slots.give_back(&state.tenant, grant.slots);
        self.start_waiting_jobs(grant.endpoint);
    }

    /// Time has passed. Waiting jobs get the slots that other endpoints have freed, or are held if their time is up.
    pub fn tick(&mut self, now: Instant) {
        for endpoint in self.with_waiting_jobs.clone() {
            self.start_waiting_jobs(endpoint);
            if self.endpoints[&endpoint].waiting.iter().any(|waiting| waiting.until <= now) {
                self.hold_waiting_jobs(endpoint);
            }
        }
    }

    /// An endpoint may have held deliveries that are due.
    pub fn note_due(&mut self, due: DueEndpoint, now: Instant) {
        let state = self.endpoints.entry(due.endpoint);
        let state = state.or_insert_with(|| EndpointState::new(due.tenant, self.largest_window, now));
        state.used_at = now;
        if state.due_at_version.is_none() {
            let queue = if due.is_paced { &mut self.paced_claims } else { &mut self.open_claims };
            queue.due.push_back(due.endpoint);
        }
        state.due_at_version = state.due_at_version.max(Some(due.tenant_version));
    }

    /// The claim for `rooms` has ended. `claimed` has the endpoint of each job that the claim got.
    pub fn claim_ended(
        &mut self,
        rooms: Vec<Room>,
        claimed: impl Iterator<Item = EndpointKey>,
        now: Instant,
    ) {
        let mut counts = HashMap::<EndpointKey, u32>::new();
        for endpoint in claimed {
            *counts.entry(endpoint).or_default() += 1;
        }
        for room in rooms {
            let queue = if room.due.is_paced { &mut self.paced_claims } else { &mut self.open_claims };
            queue.is_claiming = false;
            let is_filled = counts.get(&room.due.endpoint).is_some_and(|count| *count >= room.jobs);
            if is_filled {
                self.note_due(room.due, now);
            } else if let Some(state) = self.endpoints.get_mut(&room.due.endpoint) {
                state.has_overflowed = false;
            }
        }
    }

    /// The worker is stopping. Jobs that have their slots go on, and all others are held for another worker.
    pub fn stop(&mut self) {
        self.is_stopping = true;
        for endpoint in self.with_waiting_jobs.clone() {
            self.hold_waiting_jobs(endpoint);
        }
    }

    pub fn forget_idle(&mut self, now: Instant) {
        self.endpoints.retain(|_, state| !state.is_idle() || now < state.used_at + FORGET_AFTER);
        self.slots.forget_idle_tenants();
    }

    fn start_waiting_jobs(&mut self, endpoint: EndpointKey) {
        let Some(state) = self.endpoints.get_mut(&endpoint) else { return };
        while state.waiting.front().is_some_and(|next| state.room(next.slots, &self.slots) > 0)
            && let Some(WaitingJob { job, slots, .. }) = state.waiting.pop_front()
        {
            state.window.start(slots);
            let tenant_slots = self.slots.take(&state.tenant, slots);
            self.starts.push(job, Grant { endpoint, slots }, tenant_slots, false);
            self.waiting_jobs -= 1;
            if state.waiting.is_empty() {
                self.with_waiting_jobs.remove(&endpoint);
            }
        }
    }

    fn hold_waiting_jobs(&mut self, endpoint: EndpointKey) {
        let Some(state) = self.endpoints.get_mut(&endpoint) else { return };
        let waiting = std::mem::take(&mut state.waiting);
        state.has_overflowed = true;
        self.waiting_jobs -= waiting.len();
        self.with_waiting_jobs.remove(&endpoint);
        self.holds.extend(waiting.into_iter().map(|waiting| waiting.job));
    }
}

// What is decided. `unrecorded` is how many of this worker's moves have yet to be written.
impl<J> Scheduler<J> {
    /// The jobs to begin now. There may be more for the next call.
    pub fn take_starts(&mut self) -> Vec<(J, Grant)> {
        self.starts.take()
    }

    pub fn take_holds(&mut self) -> Vec<J> {
        std::mem::take(&mut self.holds)
    }

    /// The rooms for the next claim of held deliveries, if one is to begin now. The caller must report its end to
    /// [`Self::claim_ended`].
    pub fn next_claim(&mut self, unrecorded: usize) -> Option<Vec<Room>> {
        if self.is_stopping || unrecorded > MAX_UNRECORDED {
            return None;
        }
        self.next_claim_of(true).or_else(|| self.next_claim_of(false))
    }

    fn next_claim_of(&mut self, is_paced: bool) -> Option<Vec<Room>> {
        let queue = if is_paced { &mut self.paced_claims } else { &mut self.open_claims };
        if queue.is_claiming {
            return None;
        }
        let mut rooms = Vec::new();
        let mut slots_left = SLOTS_PER_CLAIM.min(self.slots.free());
        // An endpoint that gets no room now keeps its turn.
        queue.due.retain(|&endpoint| {
            let Some(state) = self.endpoints.get_mut(&endpoint) else { return false };
            let jobs = state.room_to_claim(is_paced, slots_left.div_ceil(state.slots_per_job), &self.slots);
            if jobs == 0 {
                return true;
            }
            slots_left = slots_left.saturating_sub(jobs * state.slots_per_job);
            let tenant_version = state.due_at_version.take().unwrap_or_default();
            let due = DueEndpoint { endpoint, tenant: state.tenant.clone(), tenant_version, is_paced };
            rooms.push(Room { due, jobs });
            false
        });
        queue.is_claiming = !rooms.is_empty();
        queue.is_claiming.then_some(rooms)
    }

    /// Whether to read the bulk work queue now. The live one is always read.
    pub fn takes_bulk(&self, unrecorded: usize) -> bool {
        self.waiting_jobs + self.starts.len() <= MAX_WAITING && unrecorded <= MAX_UNRECORDED
    }

    pub fn has_starts(&self) -> bool {
        self.starts.len() > 0
    }

    /// Whether the passing of time alone could lead to a decision.
    pub fn needs_ticks(&self) -> bool {
        !self.with_waiting_jobs.is_empty()
            || !self.paced_claims.due.is_empty()
            || !self.open_claims.due.is_empty()
    }

    pub fn slots_used(&self) -> u32 {
        self.slots.used()
    }
}

/// How long a job that finds no room may wait for some. `None` if it is to be held at once.
fn longest_wait(kind: OfferKind, has_overflowed: bool) -> Option<Duration> {
    match kind {
        // A paced job that started late would bunch up with the next start of its rate.
        OfferKind::Leased { is_paced: true } => None,
        OfferKind::Leased { is_paced: false } => Some(LONGEST_WAIT),
        OfferKind::Queued { .. } if has_overflowed => None,
        OfferKind::Queued { is_hurried: true } => Some(HURRIED_WAIT),
        OfferKind::Queued { is_hurried: false } => Some(LONGEST_WAIT),
    }
}
