//! Turns a work queue's messages into jobs.

use std::sync::Arc;
use std::time::Duration;

use pombo_broker::{Broker, Feed, Receipt, Work, WorkQueue};
use pombo_core::job::{Due, Hint, Message};
use pombo_core::{DeliveryKey, Time};
use pombo_store::waiting::{DueEndpoint, WaitingRow};
use pombo_store::{Store, TenantCache};
use pombo_tasks::retry_forever;
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::chores::sweep::LaneSweeper;
use crate::first_attempts;
use crate::job::{Arrivals, Job, Origin, Queued};

/// Enough jobs to make a query worth its round trip.
const BATCH_JOBS: usize = 256;
const RESUBSCRIBE_AFTER: Duration = Duration::from_millis(200);
/// How long a canceled subscription may take to give its next message.
const LAST_MESSAGES_WITHIN: Duration = Duration::from_secs(1);

pub struct Consumer {
    pub feed: Feed,
    pub broker: Broker,
    pub store: Store,
    pub tenant_cache: TenantCache,
    pub dispatcher: mpsc::Sender<Arrivals>,
    pub sweeper: LaneSweeper,
}

/// The contents of some messages.
#[derive(Default)]
struct Batch {
    /// First attempts that no worker has had before.
    first_attempts: Vec<Job>,
    other_jobs: Vec<Job>,
    due_endpoints: Vec<DueEndpoint>,
    latest_marker: Option<Time>,
}

impl Consumer {
    pub async fn run(self, stop: CancellationToken) {
        loop {
            let subscribing = retry_forever("consume a work queue", || self.broker.work(self.feed));
            let Some(mut queue) = stop.run_until_cancelled(subscribing).await else { return };
            while let Some(Some(work)) = stop.run_until_cancelled(queue.next()).await {
                self.dispatch(work, &mut queue).await;
            }
            if stop.is_cancelled() {
                self.drain(queue).await;
                return;
            }
            tracing::warn!(queue = ?self.feed, "lost a work queue; subscribing again");
            sleep(RESUBSCRIBE_AFTER).await;
        }
    }

    /// Passes on the messages that have already arrived, which would otherwise stay unacked until this worker's
    /// slowest request ends. The dispatcher is stopping, so it holds their jobs for another worker.
    async fn drain(&self, mut queue: WorkQueue) {
        if queue.cancel().await.is_err() {
            return;
        }
        while let Ok(Some(work)) = timeout(LAST_MESSAGES_WITHIN, queue.next()).await {
            self.dispatch(work, &mut queue).await;
        }
    }

    /// Hands the dispatcher the jobs of this message, and of those that have arrived behind it.
    async fn dispatch(&self, first: Work, queue: &mut WorkQueue) {
        let mut batch = Batch::default();
        batch.add(first, queue.is_near_prefetch());
        while batch.first_attempts.len() + batch.other_jobs.len() < BATCH_JOBS
            && let Some(work) = queue.arrived()
        {
            batch.add(work, queue.is_near_prefetch());
        }

        first_attempts::allow_skipping_claims(&self.store, &mut batch.first_attempts).await;
        let mut jobs = batch.other_jobs;
        jobs.append(&mut batch.first_attempts);
        self.reserve_memory(&mut jobs).await;
        self.dispatcher.send(Arrivals { jobs, due_endpoints: batch.due_endpoints }).await.ok();

        if let Some(marker) = batch.latest_marker {
            self.sweeper.marker_passed(marker);
        }
    }

    /// Loads the jobs' tenants with one query, since a job's memory depends on its endpoint's template.
    async fn reserve_memory(&self, jobs: &mut [Job]) {
        let wanted: Vec<_> = jobs.iter().map(|job| (&job.tenant, job.tenant_version)).collect();
        let tenants = retry_forever("load tenants", || self.tenant_cache.tenants_unless_large(&wanted)).await;
        for job in jobs {
            job.reserve_memory(tenants.get(&job.tenant));
        }
    }
}

impl Batch {
    fn add(&mut self, work: Work, is_hurried: bool) {
        let hints = match work.message {
            Message::Hints(hints) => hints,
            Message::Marker(at) => {
                self.latest_marker = Some(at);
                return;
            }
        };
        for hint in hints {
            match hint {
                Hint::Held { tenant, version, endpoint } => {
                    self.due_endpoints.push(DueEndpoint {
                        endpoint,
                        tenant,
                        tenant_version: version,
                        is_paced: true,
                    });
                }
                Hint::Due(due) if due.generation == 0 && !work.redelivered => {
                    self.first_attempts.extend(jobs_of(&due, &work.receipt, is_hurried));
                }
                Hint::Due(due) => self.other_jobs.extend(jobs_of(&due, &work.receipt, is_hurried)),
            }
        }
    }
}

fn jobs_of(due: &Due, receipt: &Arc<Receipt>, is_hurried: bool) -> impl Iterator<Item = Job> {
    due.endpoints.iter().map(move |endpoint| Job {
        tenant: due.tenant.clone(),
        tenant_version: due.version,
        row: WaitingRow {
            delivery: DeliveryKey { stamp: due.stamp, endpoint: *endpoint },
            resend: 0,
            generation: due.generation,
        },
        event_bytes: due.bytes,
        reserved_bytes: 0,
        event: due.event.clone(),
        origin: Origin::Queued(Queued { receipt: Some(receipt.clone()), skip_claim_until: None, is_hurried }),
    })
}
