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
mod record;
mod scheduler;
mod send;

use std::sync::Arc;

use pombo_broker::Broker;
use pombo_core::job::Lane;
use pombo_core::profile::Profiles;
use pombo_store::{Store, TenantCache};
use pombo_tasks::Supervisor;
use prometheus::Registry;

pub use scheduler::Limits;
pub use send::Egress;

pub struct Worker {
    pub store: Store,
    pub tenant_cache: TenantCache,
    pub broker: Broker,
    pub profiles: Profiles,
    pub egress: Egress,
    pub limits: Limits,
}

/// What every attempt works with. The writers behind it stop when the last attempt lets go of it.
struct Services {
    store: Store,
    tenant_cache: TenantCache,
    sender: send::Sender,
    ledger: ledger::Ledger,
    health: health::Health,
    metrics: metrics::Metrics,
}

impl Worker {
    /// After the stop, the tasks end once every request in flight is answered and recorded.
    pub async fn start(self, registry: &Registry, supervisor: &Supervisor) -> anyhow::Result<()> {
        let Self { store, tenant_cache, broker, .. } = &self;
        let (jobs, publishing) = broker.jobs();
        supervisor.spawn("publish jobs", publishing);
        let services = Arc::new(Services {
            sender: send::Sender::new(self.egress.clone(), &self.profiles, registry).await?,
            ledger: ledger::Ledger::start(store, jobs, supervisor),
            health: health::Health::start(store, tenant_cache, supervisor),
            metrics: metrics::Metrics::new(registry, self.limits)?,
            store: store.clone(),
            tenant_cache: tenant_cache.clone(),
        });

        let stop = || supervisor.stop();
        let (inlets, signals) = dispatcher::start(services.clone(), self.limits, supervisor);
        let sweepers = Lane::ALL.map(|lane| chores::sweep::Sweeper::start(lane, &services, supervisor));
        for ((lane, inlet), sweeper) in Lane::ALL.into_iter().zip(inlets).zip(sweepers.clone()) {
            let consumer = consumer::Consumer {
                lane,
                broker: broker.clone(),
                store: store.clone(),
                tenant_cache: tenant_cache.clone(),
                inlet,
                sweeper,
            };
            supervisor.spawn("consume a work queue", consumer.run(stop()));
        }
        supervisor.spawn("look for held deliveries", drain::discover(store.clone(), signals, stop()));
        supervisor.spawn(
            "send markers",
            chores::sweep::send_markers(store.clone(), broker.clone(), sweepers, stop()),
        );
        supervisor.spawn("look for expired leases", chores::sweep::recover_leases(services, stop()));
        supervisor.spawn("apply the retention", chores::retention::run(store.clone(), stop()));
        supervisor.spawn("advance replays", chores::replay::run(store.clone(), tenant_cache.clone(), stop()));
        supervisor.spawn("erase events", chores::erase::run(store.clone(), stop()));
        supervisor.spawn("vacuum", chores::vacuum(store.clone(), stop()));
        Ok(())
    }
}
