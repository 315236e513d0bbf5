//! Takes events in: validates, deduplicates, matches, stores and publishes.
//!
//! Every way in ends at the [`acceptor::Acceptor`], which commits a group of events with their deliveries in one
//! statement. Only then is anyone told "accepted", and only then are jobs published.

mod acceptor;
mod http;
mod inbound;
mod lanes;
mod metrics;
mod notices;
mod plan;
mod queue;
mod refused;
mod writer;

use std::sync::Arc;
use std::time::Duration;

use pombo_access::Authenticator;
use pombo_broker::Broker;
use pombo_core::profile::Profiles;
use pombo_core::source::Source;
use pombo_store::{Directory, Store};
use prometheus::Registry;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use acceptor::Acceptor;
use metrics::Metrics;

pub use http::{Doors, routes};

pub struct Ingest {
    pub store: Store,
    pub directory: Directory,
    pub broker: Broker,
    pub authenticator: Authenticator,
    pub profiles: Profiles,
    pub default_profile: String,
    pub sources: Vec<Source>,
    pub retention: Duration,
}

impl Ingest {
    /// Starts the consumers, and returns the state for [`routes`]. The tasks end after `stop`, once that state is
    /// dropped and its last jobs are published.
    pub fn start(
        self,
        registry: &Registry,
        tasks: &TaskTracker,
        stop: &CancellationToken,
    ) -> prometheus::Result<Doors> {
        let metrics = Metrics::new(registry)?;
        let (jobs, publishing) = self.broker.jobs();
        tasks.spawn(publishing);
        let acceptor =
            Arc::new(Acceptor::new(self.store.clone(), self.directory.clone(), jobs, self.retention));

        for source in [None].into_iter().chain(self.sources.iter().cloned().map(Some)) {
            let counts = metrics.source(source.as_ref().map_or("exchange", |source| &source.settings.name));
            let consumer =
                queue::Consumer { broker: self.broker.clone(), acceptor: acceptor.clone(), source, counts };
            tasks.spawn(consumer.run(stop.clone()));
        }
        tasks.spawn(notices::relay(acceptor.clone(), metrics.source("notice"), stop.clone()));
        Ok(Doors::new(self, &acceptor, &metrics, tasks))
    }
}
