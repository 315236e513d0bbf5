//! Attempts, records and retries deliveries. A worker keeps nothing that another could not take over.
//!
//! A delivery passes through these modules from top to bottom:
//!
//! | Step | Module | What happens |
//! |---|---|---|
//! | Arrive | [`consumer`] | A work queue's message becomes jobs. [`first_attempts`] marks those that need no claim |
//! | | [`backlog`] | Or held rows are claimed from Postgres, and become jobs that have their leases |
//! | Wait | [`dispatcher`] | The [`scheduler`] starts a job when its endpoint has room, or has it held |
//! | Attempt | [`attempt`] | The job passes its endpoint's gate, gets its lease from the [`claimer`] and its event from the [`event_loader`] |
//! | Send | [`destination`] | The request is signed and sent, over a connection from [`dial`] |
//! | Record | [`recorder`] | The move and the attempt are written, a retry is published, and the message is acked |
//! | | [`health`] | The outcome may pause the endpoint, open its circuit or disable it |
//!
//! Whatever a fault drops on the way is found by the sweeper, one of the [`chores`].
//!
//! No delivery is lost as long as the generations and the sweeper work. The times in [`timing`] keep requests from
//! being repeated. Everything else here only saves time, or shares it out.

mod attempt;
mod backlog;
mod chores;
mod claimer;
mod consumer;
mod destination;
mod dial;
mod dispatcher;
mod event_loader;
mod first_attempts;
mod health;
mod job;
mod metrics;
mod recorder;
mod scheduler;
mod services;
mod timing;

use std::sync::Arc;

use pombo_broker::Broker;
use pombo_core::job::Lane;
use pombo_core::profile::Profiles;
use pombo_store::{Store, TenantCache};
use pombo_tasks::Supervisor;
use prometheus::Registry;

use chores::sweep::Sweeper;
use claimer::Claimer;
use consumer::Consumer;
use destination::Sender;
use dial::Dialler;
use event_loader::EventLoader;
use health::Health;
use metrics::Metrics;
use recorder::Recorder;
use services::Services;

pub use dial::Egress;
pub use scheduler::Limits;

pub struct Worker {
    pub store: Store,
    pub tenant_cache: TenantCache,
    pub broker: Broker,
    pub profiles: Profiles,
    pub egress: Egress,
    pub limits: Limits,
}

impl Worker {
    /// After the stop, the tasks end once every request in flight is answered and recorded.
    pub async fn start(self, registry: &Registry, supervisor: &Supervisor) -> anyhow::Result<()> {
        let Self { store, tenant_cache, broker, profiles, egress, limits } = self;
        let (jobs, publishing) = broker.jobs();
        supervisor.spawn("publish jobs", publishing);
        let metrics = Metrics::new(registry, limits)?;
        let sweeper = Sweeper { store: store.clone(), recovered: metrics.recovered.clone() };
        let services = Services {
            sender: Sender::new(Dialler::new(egress)?, &profiles).await?,
            claimer: Claimer::start(store.clone(), supervisor),
            events: EventLoader::start(store.clone(), supervisor),
            recorder: Recorder::start(&store, &jobs, supervisor),
            health: Health::start(store.clone(), tenant_cache.clone(), supervisor),
            store: store.clone(),
            tenant_cache: tenant_cache.clone(),
            metrics,
        };

        let inputs = dispatcher::start(Arc::new(services), limits, supervisor);
        let polling = backlog::poll(store.clone(), inputs.live.clone(), supervisor.stop());
        supervisor.spawn("look for held deliveries", polling);

        let [live_sweeper, bulk_sweeper] = sweeper.start(broker.clone(), supervisor);
        for (lane, dispatcher, sweeper) in
            [(Lane::Live, inputs.live, live_sweeper), (Lane::Bulk, inputs.bulk, bulk_sweeper)]
        {
            let consumer = Consumer {
                lane,
                broker: broker.clone(),
                store: store.clone(),
                tenant_cache: tenant_cache.clone(),
                dispatcher,
                sweeper,
            };
            supervisor.spawn("consume a work queue", consumer.run(supervisor.stop()));
        }

        chores::start(&store, tenant_cache, supervisor);
        Ok(())
    }
}
