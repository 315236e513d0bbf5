//! Takes events in: validates, deduplicates, matches, stores and publishes.
//!
//! Every way in ends at the [`acceptor::Acceptor`], which commits a group of events with their deliveries in one
//! statement. Only then is anyone told "accepted", and only then are jobs published.
//!
//! A group gives each tenant a budget of work. Past it, the tenant's events go through the [`matcher`] first: those
//! of a request while it waits, and those of the broker after they have been [`parked`] in Postgres.

mod acceptor;
mod http;
mod inbound;
mod matcher;
mod metrics;
mod notices;
mod parked;
mod plan;
mod queue;
mod reader;
mod writer;

use std::sync::Arc;

use pombo_access::Authenticator;
use pombo_broker::Broker;
use pombo_core::profile::Profiles;
use pombo_core::source::Source;
use pombo_store::{Store, TenantCache};
use pombo_tasks::Supervisor;
use prometheus::Registry;
use tokio::sync::Notify;

use acceptor::Acceptor;
use metrics::Metrics;
use queue::Queue;
use reader::Readers;
use writer::Writer;

pub use http::{HttpState, routes};

pub struct Ingest {
    pub store: Store,
    /// With a pool apart from the delivery path's, for what a stranger can ask for.
    pub management: Store,
    pub tenant_cache: TenantCache,
    pub broker: Broker,
    pub authenticator: Authenticator,
    pub profiles: Profiles,
    pub default_profile: String,
    pub sources: Vec<Source>,
}

impl Ingest {
    /// Starts the consumers, and returns the state for [`routes`]. The tasks end after the stop, once that state is
    /// dropped and its last jobs are published.
    pub fn start(self, registry: &Registry, supervisor: &Supervisor) -> prometheus::Result<HttpState> {
        let metrics = Metrics::new(registry)?;
        let (jobs, publishing) = self.broker.jobs();
        supervisor.spawn("publish jobs", publishing);
        let acceptor = Arc::new(Acceptor::new(self.store.clone(), self.tenant_cache.clone(), jobs));

        let readers = Arc::new(Readers::new(&self.sources, &metrics));
        let deferred = Arc::new(Notify::new());
        let intakes = readers.0.iter().cloned().map(Queue::Intake);
        for queue in intakes.chain([Queue::DeadLetters(readers.clone())]) {
            let consumer = queue::Consumer {
                queue,
                broker: self.broker.clone(),
                acceptor: acceptor.clone(),
                deferred: deferred.clone(),
                stop: supervisor.stop(),
            };
            supervisor.spawn("consume an intake queue", consumer.run());
        }
        for _ in 0..matcher::THREADS {
            let taking = parked::run(acceptor.clone(), readers.clone(), deferred.clone(), supervisor.stop());
            supervisor.spawn("take parked messages", taking);
        }
        supervisor.spawn(
            "raise notices",
            notices::relay(acceptor.clone(), metrics.source("notice"), supervisor.stop()),
        );
        Ok(HttpState::new(self, Writer::start(&acceptor, supervisor), &metrics))
    }
}
