//! Takes events in: validates, deduplicates, matches, stores and publishes.
//!
//! Events come by three ways. Requests to [`publish`] and [`inbound`] are batched by the [`writer`]. Messages of a
//! [`source`], which is an [`amqp`] queue, an [`outbox`] or an [`sqs`] queue, are read by a [`consumer`]. Pombo's own
//! [`notices`] come from a table of its own.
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
mod outbox;
mod parked;
mod plan;
mod publish;
mod reader;
mod services;
mod source;
mod sqs;
mod state;
mod submission;
mod writer;

use std::sync::Arc;

use anyhow::Context;
use pombo_core::source::SourceSettings;
use pombo_store::outbox::Outbox;
use pombo_tasks::Supervisor;
use prometheus::Registry;
use tokio::sync::Notify;
use utoipa_axum::router::OpenApiRouter;

use acceptor::Acceptor;
use amqp::{AmqpSource, Queue};
use consumer::Consumers;
use metrics::Metrics;
use outbox::OutboxSource;
use reader::{Reader, Readers};
use sqs::SqsSource;
use writer::Writer;

pub use publish::Traceparent;
pub use services::Ingest;
pub use state::HttpState;
pub use submission::Accepted;

pub fn routes() -> OpenApiRouter<HttpState> {
    publish::routes().merge(inbound::routes())
}

impl Ingest {
    /// Starts the writer and any consumers, and returns the state for [`routes`]. The tasks end after the stop, once
    /// that state is dropped and its last jobs are published.
    pub fn start(self, registry: &Registry, supervisor: &Supervisor) -> anyhow::Result<HttpState> {
        let metrics = Metrics::new(registry)?;
        let (jobs, publishing) = self.broker.jobs();
        supervisor.spawn("publish jobs", publishing);
        let acceptor = Arc::new(Acceptor::new(self.store.clone(), self.tenant_cache.clone(), jobs));

        if self.consumes {
            self.start_consumers(&acceptor, &metrics, supervisor)?;
        }
        Ok(HttpState::new(self, Writer::start(&acceptor, supervisor), &metrics))
    }

    fn start_consumers(
        &self,
        acceptor: &Arc<Acceptor>,
        metrics: &Metrics,
        supervisor: &Supervisor,
    ) -> anyhow::Result<()> {
        let readers = Arc::new(Readers::new(&self.sources, metrics));
        let deferred = Arc::new(Notify::new());
        let consumers =
            Consumers { acceptor, deferred: &deferred, failures: &metrics.source_failures, supervisor };
        consumers.start(
            "dead letters",
            AmqpSource { broker: self.broker.clone(), queue: Queue::DeadLetters(readers.clone()) },
        );
        for reader in &readers.0 {
            self.consume(reader.clone(), &consumers)?;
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
        Ok(())
    }

    fn consume(&self, reader: Reader, consumers: &Consumers<'_>) -> anyhow::Result<()> {
        let name = reader.name().unwrap_or("exchange").to_owned();
        match reader.source.as_ref().map(|source| &source.settings) {
            Some(SourceSettings { outbox: Some(settings), .. }) => {
                let outbox =
                    Outbox::new(&self.store, settings).with_context(|| format!("the outbox of `{name}`"))?;
                consumers.start(&name, OutboxSource { outbox, reader });
            }
            Some(SourceSettings { sqs: Some(settings), .. }) => {
                let source = SqsSource::new(settings, reader.clone())
                    .with_context(|| format!("the queue of `{name}`"))?;
                for _ in 0..sqs::CONSUMERS {
                    consumers.start(&name, source.clone());
                }
            }
            _ => consumers.start(
                &name,
                AmqpSource { broker: self.broker.clone(), queue: Queue::Intake(Box::new(reader)) },
            ),
        }
        Ok(())
    }
}
