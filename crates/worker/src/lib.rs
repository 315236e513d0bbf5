//! Attempts, records and retries deliveries. A worker keeps nothing that another could not take over.
//!
//! A [`job`] is one delivery in this worker's hands. It passes through these modules from top to bottom:
//!
//! | Step | Module | What happens |
//! |---|---|---|
//! | Arrive | [`consumer`] | A work queue's message becomes jobs. [`first_attempts`] marks those that need no claim |
//! | | [`held`] | Or a poll finds held deliveries that are due. The scheduler says how many fit, and they are claimed |
//! | Wait | [`dispatcher`] | The [`scheduler`] starts a [`job_task`] when the job's endpoint has room, or has the job held |
//! | Attempt | [`prepare`] | The job passes its endpoint's gate, and gets its lease ([`claimer`]) and its event ([`event_loader`]) |
//! | | [`destination`] | [`attempt`] has the request signed and sent, over a connection from [`dial`], and chooses the move |
//! | | [`health`] | `attempt` reports the outcome, which may open the endpoint's circuit, close its gate or disable it |
//! | Record | [`recorder`] | The move and the attempt are written, and a retry is published |
//!
//! The jobs of a message share a `pombo_broker::Receipt`, and dropping its last copy acks the message. A job drops its
//! copy once it has claimed its row, or its move is written, or it is abandoned.
//!
//! Whatever a fault drops on the way is found by the sweeper, one of the [`chores`].
//!
//! No delivery is lost as long as the generations and the sweeper work. The times in [`timing`] keep requests from
//! being repeated. The rest keeps an endpoint's limits, saves time, or shares it out.

mod attempt;
mod chores;
mod claimer;
mod consumer;
mod destination;
mod dial;
mod dispatcher;
mod event_loader;
mod first_attempts;
mod health;
mod held;
mod job;
mod job_task;
mod metrics;
mod prepare;
mod recorder;
mod scheduler;
mod services;
mod timing;

use std::sync::Arc;
use std::time::Duration;

use pombo_broker::{Broker, Feed};
use pombo_core::job::Lane;
use pombo_core::profile::Profiles;
use pombo_store::packs::PackReader;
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
    /// The age at which events are packed.
    pub pack_after: Duration,
}

impl Worker {
    /// After the stop, the tasks end once every request in flight is answered and recorded.
    pub async fn start(self, registry: &Registry, supervisor: &Supervisor) -> anyhow::Result<()> {
        let Self { store, tenant_cache, broker, profiles, egress, limits, pack_after } = self;
        let packs = PackReader::new(store.clone());
        let (jobs, publishing) = broker.jobs();
        supervisor.spawn("publish jobs", publishing);
        let metrics = Metrics::new(registry, limits)?;
        let sweeper = Sweeper { store: store.clone(), recovered: metrics.recovered.clone() };
        let services = Services {
            sender: Sender::new(Dialler::new(egress)?, &profiles).await?,
            claimer: Claimer::start(store.clone(), supervisor),
            events: EventLoader::start(store.clone(), packs.clone(), supervisor),
            recorder: Recorder::start(&store, &jobs, supervisor),
            health: Health::start(store.clone(), tenant_cache.clone(), supervisor),
            store: store.clone(),
            tenant_cache: tenant_cache.clone(),
            metrics,
        };

        let inputs = dispatcher::start(Arc::new(services), limits, supervisor);
        let polling = held::poll(store.clone(), inputs.live.clone(), supervisor.stop_token());
        supervisor.spawn("look for held deliveries", polling);

        let [live_sweeper, bulk_sweeper] = sweeper.start(broker.clone(), supervisor);
        for (feed, dispatcher, sweeper) in [
            (Feed::Express, inputs.live.clone(), live_sweeper.clone()),
            (Feed::Lane(Lane::Live), inputs.live, live_sweeper),
            (Feed::Lane(Lane::Bulk), inputs.bulk, bulk_sweeper),
        ] {
            let consumer = Consumer {
                feed,
                broker: broker.clone(),
                store: store.clone(),
                tenant_cache: tenant_cache.clone(),
                dispatcher,
                sweeper,
            };
            supervisor.spawn("consume a work queue", consumer.run(supervisor.stop_token()));
        }

        chores::start(&store, tenant_cache, packs, pack_after, supervisor);
        Ok(())
    }
}
