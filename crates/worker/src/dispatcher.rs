//! The one task that owns the [`Scheduler`]. It tells the scheduler what happens, carries out what that decides, and
//! decides nothing itself.

use std::future::ready;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pombo_core::delivery::Move;
use pombo_tasks::Supervisor;
use tokio::sync::mpsc;
use tokio::task::{JoinError, JoinSet};
use tokio::time::{MissedTickBehavior, interval};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::held;
use crate::job::{Arrivals, Origin, Work};
use crate::job_task::{self, Report, Reporter};
use crate::recorder::Conclusion;
use crate::scheduler::{Limits, Offer, OfferKind, Room, Scheduler};
use crate::services::Services;

const TICK: Duration = Duration::from_millis(10);
const FORGET_EVERY: Duration = Duration::from_secs(10);

/// Where each lane's jobs are handed in.
pub struct Inputs {
    pub live: mpsc::Sender<Arrivals>,
    pub bulk: mpsc::Sender<Arrivals>,
}

struct Dispatcher {
    services: Arc<Services>,
    scheduler: Scheduler<Work>,
    reporter: Reporter,
    running_jobs: TaskTracker,
    /// The claims of held deliveries that are under way.
    claims: JoinSet<(Vec<Room>, Vec<Work>)>,
    stop: CancellationToken,
}

/// After the stop, each job that still arrives is moved to held in Postgres. The dispatcher ends when its inputs are
/// dropped and its running jobs have ended.
pub fn start(services: Arc<Services>, limits: Limits, supervisor: &Supervisor) -> Inputs {
    let (live, live_arrivals) = mpsc::channel(16);
    let (bulk, bulk_arrivals) = mpsc::channel(1);
    let (reporter, reports) = mpsc::unbounded_channel();
    let dispatcher = Dispatcher {
        services,
        scheduler: Scheduler::new(limits),
        reporter,
        running_jobs: TaskTracker::new(),
        claims: JoinSet::new(),
        stop: supervisor.stop_token(),
    };
    supervisor.spawn("dispatch", dispatcher.run(live_arrivals, bulk_arrivals, reports));
    Inputs { live, bulk }
}

impl Dispatcher {
    async fn run(
        mut self,
        mut live: mpsc::Receiver<Arrivals>,
        mut bulk: mpsc::Receiver<Arrivals>,
        mut reports: mpsc::UnboundedReceiver<Report>,
    ) {
        let mut ticks = interval(TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut forgetting = interval(FORGET_EVERY);
        let mut is_live_open = true;
        let mut is_bulk_open = true;
        while is_live_open || is_bulk_open || !self.claims.is_empty() || self.scheduler.has_starts() {
            let takes_bulk = self.scheduler.takes_bulk(self.services.recorder.unrecorded());
            tokio::select! {
                arrivals = live.recv(), if is_live_open => match arrivals {
                    Some(arrivals) => self.receive(arrivals),
                    None => is_live_open = false,
                },
                arrivals = bulk.recv(), if is_bulk_open && takes_bulk => match arrivals {
                    Some(arrivals) => self.receive(arrivals),
                    None => is_bulk_open = false,
                },
                Some(claimed) = self.claims.join_next() => self.receive_claimed(claimed),
                Some(report) = reports.recv() => self.handle(report),
                () = ready(()), if self.scheduler.has_starts() => {}
                _ = ticks.tick(), if self.scheduler.needs_ticks() || !takes_bulk => self.scheduler.tick(Instant::now()),
                _ = forgetting.tick() => self.scheduler.forget_idle(Instant::now()),
            }
            // A paced endpoint's next request waits for each of these, so none is left for a later pass.
            while let Some(claimed) = self.claims.try_join_next() {
                self.receive_claimed(claimed);
            }
            while let Ok(report) = reports.try_recv() {
                self.handle(report);
            }
            self.carry_out_decisions();
            // The jobs that have just started run before the next few do.
            tokio::task::yield_now().await;
        }
        self.running_jobs.close();
        self.running_jobs.wait().await;
    }

    fn receive(&mut self, arrivals: Arrivals) {
        self.offer(arrivals.jobs.into_iter().map(Work::Single));
        for due in arrivals.due_endpoints {
            self.scheduler.note_due(due, Instant::now());
        }
    }

    fn receive_claimed(&mut self, claimed: Result<(Vec<Room>, Vec<Work>), JoinError>) {
        let (rooms, work) = claimed.expect("a claim of held deliveries panicked");
        self.scheduler.claim_ended(rooms, work.iter().map(|each| each.jobs()[0].endpoint()), Instant::now());
        self.offer(work);
    }

    fn handle(&mut self, report: Report) {
        match report {
            Report::Finished(grant, feedback) => self.scheduler.finish(grant, feedback),
            Report::MayBeDue(due) => self.scheduler.note_due(due, Instant::now()),
        }
    }

    fn offer(&mut self, all_work: impl IntoIterator<Item = Work>) {
        if self.stop.is_cancelled() {
            self.scheduler.stop();
        }
        let now = Instant::now();
        for work in all_work {
            let job = &work.jobs()[0];
            let kind = match &job.origin {
                Origin::Queued(queued) => OfferKind::Queued { is_hurried: queued.is_hurried },
                Origin::Leased(leased) => OfferKind::Leased { is_paced: leased.is_paced },
            };
            let offer = Offer {
                tenant: job.tenant.clone(),
                endpoint: job.endpoint(),
                bytes: work.jobs().iter().map(|job| job.reserved_bytes).sum(),
                kind,
            };
            self.scheduler.offer(work, offer, now);
        }
    }

    fn carry_out_decisions(&mut self) {
        if self.stop.is_cancelled() {
            self.scheduler.stop();
        }
        while let Some(rooms) = self.scheduler.next_claim(self.services.recorder.unrecorded()) {
            self.claims.spawn(claim_held(self.services.clone(), rooms));
        }
        for (work, grant) in self.scheduler.take_starts() {
            self.running_jobs.spawn(job_task::run(self.services.clone(), work, grant, self.reporter.clone()));
        }
        for job in self.scheduler.take_holds().into_iter().flat_map(Work::into_jobs) {
            self.services.recorder.record(job, Conclusion::without_attempt(Move::Hold));
        }
        self.services.metrics.slots_used.set(self.scheduler.slots_used().into());
    }
}

async fn claim_held(services: Arc<Services>, rooms: Vec<Room>) -> (Vec<Room>, Vec<Work>) {
    let work = held::claim(&services, &rooms).await.unwrap_or_else(|error| {
        tracing::warn!(%error, "could not take held deliveries");
        Vec::new()
    });
    (rooms, work)
}
