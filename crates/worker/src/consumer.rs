//! Turns a work queue's messages into jobs.

use std::sync::Arc;
use std::time::Duration;

use pombo_broker::{Broker, Receipt, Work, WorkQueue};
use pombo_core::DeliveryKey;
use pombo_core::job::{Hint, Lane, Message};
use pombo_store::waiting::{Backlogged, Ticket};
use pombo_store::{Store, TenantCache};
use pombo_tasks::retry_forever;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::chores::sweep::Sweeper;
use crate::dispatcher::Arrivals;
use crate::freshness;
use crate::job::{Job, Origin};

/// Enough to make a query worth its round trip.
const ROUND_JOBS: usize = 256;

pub struct Consumer {
    pub lane: Lane,
    pub broker: Broker,
    pub store: Store,
    pub tenant_cache: TenantCache,
    pub inlet: mpsc::Sender<Arrivals>,
    pub sweeper: Sweeper,
}

impl Consumer {
    pub async fn run(self, stop: CancellationToken) {
        let subscribe = || self.broker.work(self.lane);
        while let Some(mut queue) =
            stop.run_until_cancelled(retry_forever("consume a work queue", subscribe)).await
        {
            while let Some(Some(work)) = stop.run_until_cancelled(queue.next()).await {
                self.dispatch(work, &mut queue).await;
            }
            if stop.is_cancelled() {
                return self.hand_back(queue).await;
            }
            tracing::warn!(lane = ?self.lane, "lost a work queue; subscribing again");
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    }

    /// Messages that have already arrived would otherwise wait for this worker's slowest request. The dispatcher is
    /// stopping, so it holds their jobs for another worker.
    async fn hand_back(&self, mut queue: WorkQueue) {
        if queue.cancel().await.is_ok() {
            while let Ok(Some(work)) = tokio::time::timeout(Duration::from_secs(1), queue.next()).await {
                self.dispatch(work, &mut queue).await;
            }
        }
    }

    /// Takes with the message those that have already arrived, so that a backlog shares its queries.
    async fn dispatch(&self, first: Work, queue: &mut WorkQueue) {
        let mut arrivals = Arrivals::default();
        let mut untouched = Vec::new();
        let mut markers = Vec::new();
        let mut next = Some(first);
        while let Some(Work { message, redelivered, receipt }) = next {
            match message {
                Message::Marker(at) => markers.push(at),
                Message::Hints(hints) => {
                    for job in unpack(hints, &receipt, queue.is_crowded(), &mut arrivals.backlogs) {
                        let is_untouched = job.ticket.generation == 0 && !redelivered;
                        if is_untouched { &mut untouched } else { &mut arrivals.jobs }.push(job);
                    }
                }
            }
            next = if arrivals.jobs.len() + untouched.len() < ROUND_JOBS { queue.arrived() } else { None };
        }
        freshness::vouch_for(&self.store, &mut untouched).await;
        arrivals.jobs.append(&mut untouched);
        self.load_tenants(&mut arrivals.jobs).await;
        self.inlet.send(arrivals).await.ok();
        markers.into_iter().for_each(|at| self.sweeper.passed(at));
    }

    /// One query for them all, where their attempts would each make their own.
    async fn load_tenants(&self, jobs: &mut [Job]) {
        let wanted: Vec<_> = jobs.iter().map(|job| (&job.tenant, job.version)).collect();
        let tenants = retry_forever("load tenants", || self.tenant_cache.tenants_unless_large(&wanted)).await;
        jobs.iter_mut().for_each(|job| job.reserve_for(tenants.get(&job.tenant)));
    }
}

fn unpack(
    hints: Vec<Hint>,
    receipt: &Arc<Receipt>,
    is_crowded: bool,
    backlogs: &mut Vec<Backlogged>,
) -> Vec<Job> {
    let mut jobs = Vec::with_capacity(hints.iter().map(Hint::jobs).sum());
    for hint in hints {
        match hint {
            Hint::Held { tenant, version, endpoint } => {
                backlogs.push(Backlogged { endpoint, tenant, version })
            }
            Hint::Due(due) => jobs.extend(due.endpoints.iter().map(|endpoint| Job {
                tenant: due.tenant.clone(),
                version: due.version,
                ticket: Ticket {
                    delivery: DeliveryKey { stamp: due.stamp, endpoint: *endpoint },
                    resend: 0,
                    generation: due.generation,
                },
                bytes: due.bytes,
                reserved_bytes: 0,
                event: due.event.clone(),
                origin: Origin::Queue { receipt: Some(receipt.clone()), fresh_until: None, is_crowded },
            })),
        }
    }
    jobs
}
