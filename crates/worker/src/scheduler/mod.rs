//! Shares a worker's slots among endpoints. It does no I/O and reads no clock.
//!
//! Each endpoint has a window that starts small and grows as answers come, so one that hangs never gets many slots.
//! A job beyond the window waits in its endpoint's line for a moment. If that moment passes, the endpoint is
//! congested: its line is spilled to the held rows, and so is each new job that finds no room, until the held rows
//! have been taken back.

#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use pombo_core::{EndpointKey, TenantId};
use pombo_store::waiting::Backlogged;

const SMALLEST_WINDOW: u32 = 2;
/// The least that an endpoint gets while the worker has slots to spare.
const COURTESY_WINDOW: u32 = 16;
/// A tenant may use this many times the slots that are left free, so some always are.
const TENANT_SHARE: u32 = 4;
/// A slot stands for this much memory, of which a request's connection and task take the second amount.
const SLOT_BYTES: usize = 40 << 10;
const REQUEST_BYTES: usize = 32 << 10;
/// A request takes a place in its endpoint's window for each of this many slots.
const SLOTS_A_PLACE: u32 = 4;
/// An endpoint that answers within this has its next held rows read ahead.
const QUICK: Duration = Duration::from_millis(50);
const FORGET_AFTER: Duration = Duration::from_secs(60);

/// The slots of a request whose event and body take this many bytes.
pub fn slots_for(bytes: usize) -> u32 {
    (REQUEST_BYTES + bytes).div_ceil(SLOT_BYTES) as u32
}

/// How much of its endpoint's window a request of this many slots takes.
fn width(slots: u32) -> u32 {
    slots.div_ceil(SLOTS_A_PLACE)
}

/// Requests in flight on one worker.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub total: u32,
    pub endpoint: u32,
}

pub struct Offer<J> {
    pub job: J,
    /// Of its event and its body.
    pub bytes: usize,
    /// How long it may wait in line.
    pub patience: Duration,
}

struct Waiting<J> {
    job: J,
    slots: u32,
    until: Instant,
}

/// Slots that a started job holds.
#[derive(Clone, Copy, Debug)]
pub struct Slots {
    pub endpoint: EndpointKey,
    pub count: u32,
    /// Its tenant holds only a few.
    pub is_light: bool,
}

/// What a finished job says about its endpoint.
#[derive(Clone, Copy, Debug, Default)]
pub struct Feedback {
    pub answered_in: Option<Duration>,
    pub timed_out: bool,
}

/// Room for an endpoint's held rows.
#[derive(Debug)]
pub struct Want {
    pub backlog: Backlogged,
    pub now: u32,
    /// More, that would wait in line only briefly.
    pub ahead: u32,
}

struct Line<J> {
    tenant: TenantId,
    window: u32,
    in_flight: u32,
    /// Those of the latest job, as a guess at the held rows.
    slots_per_job: u32,
    is_quick: bool,
    is_congested: bool,
    waiting: VecDeque<Waiting<J>>,
    /// The tenant's version, while held rows are known to be due.
    backlog: Option<i64>,
    is_asking: bool,
    used_at: Instant,
}

/// Slots in use.
struct Load {
    limits: Limits,
    total: u32,
    by_tenant: HashMap<TenantId, u32>,
}

pub struct Scheduler<J> {
    load: Load,
    lines: HashMap<EndpointKey, Line<J>>,
    /// The lines with waiting jobs, and how many jobs those are.
    lined: HashSet<EndpointKey>,
    waiting: usize,
    /// The lines with a backlog, in turn.
    backlogged: VecDeque<EndpointKey>,
    /// Decisions, for the caller to carry out.
    pub started: Vec<(J, Slots)>,
    pub spilled: Vec<J>,
}

impl Load {
    fn free(&self) -> u32 {
        self.limits.total.saturating_sub(self.total)
    }

    fn window<J>(&self, line: &Line<J>) -> u32 {
        let has_spare = self.total < self.limits.total / 20;
        line.window.max(if has_spare { COURTESY_WINDOW } else { 0 }).min(self.limits.endpoint)
    }

    /// How many jobs of this size the line could start now.
    fn room<J>(&self, line: &Line<J>, slots_per_job: u32) -> u32 {
        let tenant = self.by_tenant.get(&line.tenant).copied().unwrap_or(0);
        let share = (TENANT_SHARE * self.free()).saturating_sub(tenant).div_ceil(TENANT_SHARE + 1);
        let in_window = self.window(line).saturating_sub(line.in_flight) / width(slots_per_job);
        // An idle endpoint may go past its tenant's share, but the last slots are for tenants that have none.
        let reserved = if tenant == 0 { 0 } else { self.limits.total / 10 };
        let fits = self.free() >= reserved + slots_per_job || self.total == 0;
        in_window.min(share / slots_per_job).max(u32::from(line.in_flight == 0 && fits))
    }

    fn occupy<J>(&mut self, endpoint: EndpointKey, line: &mut Line<J>, count: u32) -> Slots {
        line.in_flight += width(count);
        self.total += count;
        let tenant = self.by_tenant.entry(line.tenant.clone()).or_default();
        *tenant += count;
        Slots { endpoint, count, is_light: *tenant <= COURTESY_WINDOW }
    }
}

impl<J> Line<J> {
    fn new(tenant: &TenantId, now: Instant) -> Self {
        Self {
            tenant: tenant.clone(),
            window: SMALLEST_WINDOW,
            in_flight: 0,
            slots_per_job: 1,
            is_quick: false,
            is_congested: false,
            waiting: VecDeque::new(),
            backlog: None,
            is_asking: false,
            used_at: now,
        }
    }
}

impl<J> Scheduler<J> {
    pub fn new(limits: Limits) -> Self {
        Self {
            load: Load { limits, total: 0, by_tenant: HashMap::new() },
            lines: HashMap::new(),
            lined: HashSet::new(),
            waiting: 0,
            backlogged: VecDeque::new(),
            started: Vec::new(),
            spilled: Vec::new(),
        }
    }

    pub fn in_flight(&self) -> u32 {
        self.load.total
    }

    pub fn waiting(&self) -> usize {
        self.waiting
    }

    /// Whether [`Self::tick`] or [`Self::wants`] could have something to do.
    pub fn has_pending(&self) -> bool {
        !self.lined.is_empty() || !self.backlogged.is_empty()
    }

    /// Starts the job, lines it up, or spills it.
    pub fn offer(&mut self, tenant: &TenantId, endpoint: EndpointKey, offer: Offer<J>, now: Instant) {
        let Offer { job, bytes, patience } = offer;
        let line = self.lines.entry(endpoint).or_insert_with(|| Line::new(tenant, now));
        let slots = slots_for(bytes);
        line.used_at = now;
        line.slots_per_job = slots;
        if line.waiting.is_empty() && self.load.room(line, slots) > 0 {
            self.started.push((job, self.load.occupy(endpoint, line, slots)));
        } else if patience.is_zero() {
            self.spilled.push(job);
        } else {
            line.waiting.push_back(Waiting { job, slots, until: now + patience });
            self.lined.insert(endpoint);
            self.waiting += 1;
        }
    }

    pub fn is_congested(&self, endpoint: EndpointKey) -> bool {
        self.lines.get(&endpoint).is_some_and(|line| line.is_congested)
    }

    pub fn finish(&mut self, Slots { endpoint, count, .. }: Slots, feedback: Feedback) {
        let Some(line) = self.lines.get_mut(&endpoint) else { return };
        let window = self.load.window(line);
        if feedback.timed_out {
            line.window = (line.window / 2).max(SMALLEST_WINDOW);
            line.is_quick = false;
        } else if let Some(latency) = feedback.answered_in {
            line.is_quick = latency < QUICK;
            // A window that is not being used has proved nothing.
            if 2 * line.in_flight >= window {
                line.window = window + width(count);
            }
        }
        line.in_flight -= width(count);
        self.load.total -= count;
        self.load.by_tenant.entry(line.tenant.clone()).and_modify(|slots| *slots -= count);
        self.advance(endpoint);
    }

    /// Starts what it can of a line.
    fn advance(&mut self, endpoint: EndpointKey) {
        let Some(line) = self.lines.get_mut(&endpoint).filter(|line| !line.waiting.is_empty()) else {
            return;
        };
        while line.waiting.front().is_some_and(|next| self.load.room(line, next.slots) > 0)
            && let Some(Waiting { job, slots, .. }) = line.waiting.pop_front()
        {
            self.started.push((job, self.load.occupy(endpoint, line, slots)));
            self.waiting -= 1;
        }
        if line.waiting.is_empty() {
            self.lined.remove(&endpoint);
        }
    }

    /// Gives slots that other endpoints have freed to the lines, and spills those that have waited too long.
    pub fn tick(&mut self, now: Instant) {
        for endpoint in self.lined.clone() {
            self.advance(endpoint);
            if self.lines[&endpoint].waiting.iter().any(|waiting| waiting.until <= now) {
                self.spill(endpoint);
            }
        }
    }

    pub fn spill_all(&mut self) {
        self.lined.clone().into_iter().for_each(|endpoint| self.spill(endpoint));
    }

    fn spill(&mut self, endpoint: EndpointKey) {
        let Some(line) = self.lines.get_mut(&endpoint) else { return };
        line.is_congested = true;
        self.waiting -= line.waiting.len();
        self.spilled.extend(std::mem::take(&mut line.waiting).into_iter().map(|waiting| waiting.job));
        self.lined.remove(&endpoint);
    }

    /// Notes that an endpoint has held rows which are due.
    pub fn wake(&mut self, backlog: &Backlogged, now: Instant) {
        let line = self.lines.entry(backlog.endpoint).or_insert_with(|| Line::new(&backlog.tenant, now));
        line.used_at = now;
        if line.backlog.is_none() {
            self.backlogged.push_back(backlog.endpoint);
        }
        line.backlog = line.backlog.max(Some(backlog.version));
    }

    /// Room for held rows of about `most` slots in all. Each want must be answered with [`Self::answered`].
    pub fn wants(&mut self, most: u32) -> Vec<Want> {
        let mut wants = Vec::new();
        let mut budget = most.min(self.load.free());
        self.backlogged.retain(|endpoint| {
            let Some(line) = self.lines.get_mut(endpoint) else { return false };
            let window = (self.load.window(line) / width(line.slots_per_job)).max(1);
            let affordable = budget.div_ceil(line.slots_per_job);
            let now = self.load.room(line, line.slots_per_job).min(affordable);
            let ahead = if line.is_quick { window.saturating_sub(line.waiting.len() as u32) } else { 0 };
            let ahead = ahead.min(affordable - now);
            // Waiting for a fair part of the window makes for fewer and larger reads.
            if line.is_asking || now + ahead == 0 || (now + ahead < window / 4 && line.in_flight > 0) {
                return true;
            }
            budget = budget.saturating_sub((now + ahead) * line.slots_per_job);
            line.is_asking = true;
            let tenant = line.tenant.clone();
            let version = line.backlog.take().unwrap_or_default();
            wants.push(Want { backlog: Backlogged { endpoint: *endpoint, tenant, version }, now, ahead });
            false
        });
        wants
    }

    /// `was_filled` says that the want got all it asked for, so there may be more.
    pub fn answered(&mut self, want: &Want, was_filled: bool, now: Instant) {
        let Some(line) = self.lines.get_mut(&want.backlog.endpoint) else { return };
        line.is_asking = false;
        line.is_congested &= was_filled;
        if was_filled {
            self.wake(&want.backlog, now);
        }
    }

    /// Drops what is known of endpoints that have been idle for a while.
    pub fn forget_idle(&mut self, now: Instant) {
        self.lines.retain(|_, line| {
            let is_busy =
                line.in_flight > 0 || !line.waiting.is_empty() || line.backlog.is_some() || line.is_asking;
            is_busy || now < line.used_at + FORGET_AFTER
        });
        self.load.by_tenant.retain(|_, slots| *slots > 0);
    }
}
