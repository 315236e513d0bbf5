//! The one task that owns the scheduler: it feeds it what happens, and carries out what it decides.

use std::collections::VecDeque;
use std::future::ready;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pombo_core::delivery::Step;
use pombo_store::waiting::Backlogged;
use pombo_tasks::Supervisor;
use tokio::sync::mpsc;
use tokio::time::{MissedTickBehavior, interval};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::job::{Job, Origin};
use crate::scheduler::{Feedback, Limits, Offer, Scheduler, Slots, Want};
use crate::{Services, attempt, drain};

/// How long a job waits in line before it is held, and how long while its message is needed back soon.
pub const PATIENCE: Duration = Duration::from_millis(400);
const CROWDED_PATIENCE: Duration = Duration::from_millis(20);
const TICK: Duration = Duration::from_millis(10);
/// A busy tenant's attempts begin this many slots at a time, with a turn for the runtime's other tasks in between. So a
/// worker that is short of CPU keeps those jobs in memory, where they cost less than on as many connections.
const BURST: u32 = 8;
/// Above these the worker is the bottleneck, and bursts are better left in the broker.
const MAX_WAITING: usize = 2048;
const MAX_UNRECORDED: usize = 8192;
/// Reads of held rows: how many at once, and how many rows each.
const MAX_TAKES: usize = 2;
const TAKE_ROWS: u32 = 2048;

/// The contents of some messages.
#[derive(Default)]
pub struct Arrivals {
    pub jobs: Vec<Job>,
    pub backlogs: Vec<Backlogged>,
}

pub enum Signal {
    Finished(Slots, Feedback),
    Backlogs(Vec<Backlogged>),
    /// Each want with whether it was filled, and the jobs that they got.
    Taken(Vec<(Want, bool)>, Vec<Job>),
}

pub type Signals = mpsc::UnboundedSender<Signal>;

/// A started job's slots, which go back when it is dropped, also by a panic.
pub struct Permit {
    slots: Slots,
    pub feedback: Feedback,
    pub signals: Signals,
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.signals.send(Signal::Finished(self.slots, self.feedback)).ok();
    }
}

struct Dispatcher {
    services: Arc<Services>,
    scheduler: Scheduler<Job>,
    signals: Signals,
    /// Jobs that have their slots, and wait for a burst.
    deferred: VecDeque<(Job, Slots)>,
    attempts: TaskTracker,
    takes: usize,
    stop: CancellationToken,
    supervisor: Supervisor,
}

/// Returns an inlet for each lane. After the stop it holds whatever still comes, until the inlets are closed.
pub fn start(
    services: Arc<Services>,
    limits: Limits,
    supervisor: &Supervisor,
) -> ([mpsc::Sender<Arrivals>; 2], Signals) {
    let (live_inlet, live) = mpsc::channel(16);
    let (bulk_inlet, bulk) = mpsc::channel(1);
    let (signals, inbox) = mpsc::unbounded_channel();
    let dispatcher = Dispatcher {
        services,
        scheduler: Scheduler::new(limits),
        signals: signals.clone(),
        deferred: VecDeque::new(),
        attempts: TaskTracker::new(),
        takes: 0,
        stop: supervisor.stop(),
        supervisor: supervisor.clone(),
    };
    supervisor.spawn("dispatch", dispatcher.run(live, bulk, inbox));
    ([live_inlet, bulk_inlet], signals)
}

impl Dispatcher {
    async fn run(
        mut self,
        mut live: mpsc::Receiver<Arrivals>,
        mut bulk: mpsc::Receiver<Arrivals>,
        mut inbox: mpsc::UnboundedReceiver<Signal>,
    ) {
        let mut ticks = interval(TICK);
        let mut tidying = interval(Duration::from_secs(10));
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut live_is_open = true;
        let mut bulk_is_open = true;
        while live_is_open || bulk_is_open || self.takes > 0 || !self.deferred.is_empty() {
            let is_saturated = self.is_saturated();
            tokio::select! {
                arrivals = live.recv(), if live_is_open => live_is_open = self.admit(arrivals),
                arrivals = bulk.recv(), if bulk_is_open && !is_saturated => bulk_is_open = self.admit(arrivals),
                Some(signal) = inbox.recv() => self.handle(signal),
                () = ready(()), if !self.deferred.is_empty() => {}
                _ = ticks.tick(), if self.scheduler.has_pending() || is_saturated => self.scheduler.tick(Instant::now()),
                _ = tidying.tick() => self.scheduler.forget_idle(Instant::now()),
            }
            while let Ok(signal) = inbox.try_recv() {
                self.handle(signal);
            }
            self.act();
            tokio::task::yield_now().await;
        }
        self.attempts.close();
        self.attempts.wait().await;
    }

    fn is_saturated(&self) -> bool {
        self.scheduler.waiting() + self.deferred.len() > MAX_WAITING || self.is_behind_on_records()
    }

    fn is_behind_on_records(&self) -> bool {
        self.services.ledger.unrecorded() > MAX_UNRECORDED
    }

    /// Returns whether the inlet is still open.
    fn admit(&mut self, arrivals: Option<Arrivals>) -> bool {
        let Some(Arrivals { jobs, backlogs }) = arrivals else { return false };
        self.offer(jobs);
        self.handle(Signal::Backlogs(backlogs));
        true
    }

    fn handle(&mut self, signal: Signal) {
        match signal {
            Signal::Finished(slots, feedback) => self.scheduler.finish(slots, feedback),
            Signal::Backlogs(backlogs) => {
                backlogs.iter().for_each(|backlog| self.scheduler.wake(backlog, Instant::now()))
            }
            Signal::Taken(wants, jobs) => {
                self.takes -= 1;
                wants.iter().for_each(|(want, was_filled)| {
                    self.scheduler.answered(want, *was_filled, Instant::now())
                });
                self.offer(jobs);
            }
        }
    }

    fn offer(&mut self, jobs: Vec<Job>) {
        if self.stop.is_cancelled() {
            return self.scheduler.spilled.extend(jobs);
        }
        // While results pile up, it is they that keep the messages, and holds would only add to Postgres's work.
        let now = Instant::now();
        let can_free_messages = self.services.ledger.unrecorded() < MAX_UNRECORDED / 4;
        for job in jobs {
            let tenant = job.tenant.clone();
            let endpoint = job.ticket.delivery.endpoint;
            let bytes = job.reserved_bytes;
            let patience = match job.origin {
                // Late, it would bunch up with the next slot of the rate.
                Origin::Held { is_paced: true, .. } => Duration::ZERO,
                Origin::Queue { .. } if self.scheduler.is_congested(endpoint) => Duration::ZERO,
                Origin::Queue { is_crowded: true, .. } if can_free_messages => CROWDED_PATIENCE,
                Origin::Queue { .. } | Origin::Held { .. } => PATIENCE,
            };
            self.scheduler.offer(&tenant, endpoint, Offer { job, bytes, patience }, now);
        }
    }

    fn act(&mut self) {
        if self.stop.is_cancelled() {
            self.scheduler.spill_all();
        } else if self.takes < MAX_TAKES && !self.is_behind_on_records() {
            let wants = self.scheduler.wants(TAKE_ROWS);
            if !wants.is_empty() {
                self.takes += 1;
                let taking = drain::take(self.services.clone(), wants, self.signals.clone());
                tokio::spawn(self.supervisor.guard("take held deliveries", taking));
            }
        }
        let is_urgent = |(job, slots): &mut (Job, Slots)| slots.is_light || job.is_paced();
        let urgent: Vec<_> = self.scheduler.started.extract_if(.., is_urgent).collect();
        self.deferred.extend(self.scheduler.started.drain(..));
        let mut room = BURST;
        let fits = |(_, slots): &&(Job, Slots)| {
            let has_room = room > 0;
            room = room.saturating_sub(slots.count);
            has_room
        };
        let burst = self.deferred.iter().take_while(fits).count();
        for (job, slots) in urgent.into_iter().chain(self.deferred.drain(..burst)) {
            let permit = Permit { slots, feedback: Feedback::default(), signals: self.signals.clone() };
            self.attempts.spawn(attempt::run(self.services.clone(), job, permit));
        }
        for job in self.scheduler.spilled.drain(..) {
            // The ledger keeps the job's receipt until the row is held, so nothing needs to wait for it here.
            drop(self.services.ledger.settle(job, Step::Hold, Vec::new(), None));
        }
        self.services.metrics.in_flight.set(self.scheduler.in_flight().into());
    }
}
