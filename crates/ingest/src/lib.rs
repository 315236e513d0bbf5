//! Takes events in: validates, deduplicates, matches, stores and publishes.
//!
//! Events come by three ways. Requests to [`publish`] and [`inbound`] are batched by the [`writer`]. Messages of a
//! [`source`], such as an [`amqp`] queue, are read by a [`consumer`]. Pombo's own [`notices`] come from an outbox.
//!
//! Every way ends at the [`acceptor`], which makes a [`plan`] for a batch of events and commits it in one statement.
//! Only then is anyone told "accepted", and only then are jobs published.
//!
//! A batch gives each tenant a budget of work. Past it, the tenant's events go through the [`matcher`] first: those
//! of a request while it waits, and those of a source after they have been [`parked`] in Postgres.

mod acceptor;
mod amqp;
mod consumer;
mod earlier;
mod inbound;
mod matcher;
mod metrics;
mod notices;
mod parked;
mod plan;
mod publish;
mod reader;
mod services;
mod source;
mod state;
mod submission;
mod writer;

use std::sync::Arc;

use pombo_tasks::Supervisor;
use prometheus::Registry;
use tokio::sync::Notify;
use utoipa_axum::router::OpenApiRouter;

use acceptor::Acceptor;
use amqp::{AmqpSource, Queue};
use consumer::Consumer;
use metrics::Metrics;
use reader::Readers;
use writer::Writer;

pub use services::Ingest;
pub use state::HttpState;

pub fn routes() -> OpenApiRouter<HttpState> {
    publish::routes().merge(inbound::routes())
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
            let consumer = Consumer {
                source: AmqpSource { broker: self.broker.clone(), queue },
                acceptor: acceptor.clone(),
                deferred: deferred.clone(),
                stop: supervisor.stop_token(),
            };
            supervisor.spawn("consume an intake queue", consumer.run());
        }
        for _ in 0..matcher::THREADS {
            let taking =
                parked::run(acceptor.clone(), readers.clone(), deferred.clone(), supervisor.stop_token());
            supervisor.spawn("take parked messages", taking);
        }
        supervisor.spawn(
            "raise notices",
            notices::relay(acceptor.clone(), metrics.source("notice"), supervisor.stop_token()),
        );
        Ok(HttpState::new(self, Writer::start(&acceptor, supervisor), &metrics))
    }
}
