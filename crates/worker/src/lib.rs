//! Attempts, records and retries deliveries. A worker keeps nothing that another could not take over.
//!
//! Jobs come from two places. The [`consumer`] reads them from the work queues, and [`drain`] takes held rows from
//! Postgres. Both hand them to the [`dispatcher`], whose [`scheduler`] starts each one when its endpoint has room,
//! and holds it in Postgres if that takes too long. So no queue is ever stuck behind a slow receiver.
//!
//! An [`attempt`] first makes sure that its delivery is its own, by a lease or by its [`freshness`]. Then it
//! [`send`]s, and leaves the result with the [`ledger`], which writes in groups and publishes the retries. [`health`]
//! watches the results for what should change how an endpoint is called. Whatever a fault drops on the way is found
//! by the [`chores`].

mod attempt;
mod chores;
mod consumer;
mod dispatcher;
mod drain;
mod freshness;
mod health;
mod job;
mod ledger;
mod metrics;
mod scheduler;
mod send;

use std::sync::Arc;
use std::time::Duration;

use pombo_broker::Broker;
use pombo_core::job::Lane;
use pombo_core::profile::Profiles;
use pombo_store::{Directory, Store};
use prometheus::Registry;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use scheduler::Limits;
pub use send::Egress;

pub struct Worker {
    pub store: Store,
    pub directory: Directory,
    pub broker: Broker,
    pub profiles: Profiles,
    pub egress: Egress,
    pub limits: Limits,
    pub retention: Duration,
}

/// What every attempt works with. The writers behind it stop when the last attempt lets go of it.
struct Services {
    store: Store,
    directory: Directory,
    sender: send::Sender,
    ledger: ledger::Ledger,
    health: health::Health,
    metrics: metrics::Metrics,
}

impl Worker {
    /// After `stop`, the tasks end once every request in flight is answered and recorded.
    pub async fn start(
        self,
        registry: &Registry,
        tasks: &TaskTracker,
        stop: &CancellationToken,
    ) -> anyhow::Result<()> {
        let (jobs, publishing) = self.broker.jobs();
        tasks.spawn(publishing);
        let services = Arc::new(Services {
            sender: send::Sender::new(self.egress, &self.profiles).await?,
            ledger: ledger::Ledger::start(&self.store, jobs, tasks),
            health: health::Health::start(&self.store, &self.directory, tasks),
            metrics: metrics::Metrics::new(registry, self.limits)?,
            store: self.store.clone(),
            directory: self.directory.clone(),
        });

        let (inlets, signals) = dispatcher::start(services.clone(), self.limits, tasks, stop);
        for (lane, inlet) in Lane::ALL.into_iter().zip(inlets) {
            let sweeper = chores::sweep::Sweeper::start(lane, &services, tasks);
            let (broker, store, directory) =
                (self.broker.clone(), self.store.clone(), self.directory.clone());
            let consumer = consumer::Consumer { lane, broker, store, directory, inlet, sweeper };
            tasks.spawn(consumer.run(stop.clone()));
        }
        tasks.spawn(drain::discover(self.store.clone(), signals, stop.clone()));
        tasks.spawn(chores::sweep::send_markers(self.store.clone(), self.broker, stop.clone()));
        tasks.spawn(chores::sweep::recover_leases(services, stop.clone()));
        tasks.spawn(chores::retention::run(self.store.clone(), self.retention, stop.clone()));
        tasks.spawn(chores::replay::run(self.store.clone(), self.directory, stop.clone()));
        tasks.spawn(chores::erase::run(self.store.clone(), stop.clone()));
        tasks.spawn(chores::vacuum(self.store, stop.clone()));
        Ok(())
    }
}
