//! Turns a work queue's messages into jobs.

use std::time::Duration;

use pombo_broker::{Broker, Work, WorkQueue};
use pombo_core::DeliveryKey;
use pombo_core::job::{Hint, Lane, Message};
use pombo_store::Directory;
use pombo_store::waiting::{Backlogged, Ticket};
use pombo_tasks::persist;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::chores::sweep::Sweeper;
use crate::dispatcher::Arrivals;
use crate::job::{Job, Origin};

pub struct Consumer {
    pub lane: Lane,
    pub broker: Broker,
    pub directory: Directory,
    pub inlet: mpsc::Sender<Arrivals>,
    pub sweeper: Sweeper,
}

impl Consumer {
    pub async fn run(self, stop: CancellationToken) {
        let subscribe = || self.broker.work(self.lane);
        while let Some(mut queue) = stop.run_until_cancelled(persist("consume a work queue", subscribe)).await
        {
            while let Some(Some(work)) = stop.run_until_cancelled(queue.next()).await {
                self.dispatch(work, &queue).await;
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
                self.dispatch(work, &queue).await;
            }
        }
    }

    async fn dispatch(&self, Work { message, redelivered, receipt }: Work, queue: &WorkQueue) {
        let hints = match message {
            Message::Marker(at) => return self.sweeper.passed(at),
            Message::Hints(hints) => hints,
        };
        self.load_tenants(&hints).await;
        let (mut arrivals, is_crowded) = (Arrivals::default(), queue.is_crowded());
        for hint in hints {
            match hint {
                Hint::Held { tenant, version, endpoint } => {
                    arrivals.backlogs.push(Backlogged { endpoint, tenant, version })
                }
                Hint::Due(due) => arrivals.jobs.extend(due.endpoints.iter().map(|endpoint| Job {
                    tenant: due.tenant.clone(),
                    version: due.version,
                    ticket: Ticket {
                        delivery: DeliveryKey { stamp: due.stamp, endpoint: *endpoint },
                        resend: 0,
                        generation: due.generation,
                    },
                    bytes: due.bytes,
                    event: due.event.clone(),
                    origin: Origin::Queue {
                        receipt: Some(receipt.clone()),
                        is_untouched: due.generation == 0 && !redelivered,
                        is_crowded,
                    },
                })),
            }
        }
        self.inlet.send(arrivals).await.ok();
    }

    /// One query for the message, where its attempts would each make their own.
    async fn load_tenants(&self, hints: &[Hint]) {
        let wanted = hints.iter().filter_map(|hint| match hint {
            Hint::Due(due) => Some((&due.tenant, due.version)),
            Hint::Held { .. } => None,
        });
        let wanted: Vec<_> = wanted.collect();
        persist("load tenants", || self.directory.tenants(&wanted)).await;
    }
}
