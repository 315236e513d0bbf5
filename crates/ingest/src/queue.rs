//! Takes events from an intake queue. A message is acked once it is stored, or is safe in the rejected queue.

use std::slice;
use std::sync::Arc;
use std::time::Duration;

use pombo_broker::{Broker, Intake};
use pombo_core::source::Source;
use pombo_tasks::{backoff, persist};
use pombo_traces::{Accepting, Via};
use tokio_util::sync::CancellationToken;

use crate::acceptor::Acceptor;
use crate::metrics::Counts;
use crate::plan::{Refusal, Submission, Verdict};

pub struct Consumer {
    pub broker: Broker,
    pub acceptor: Arc<Acceptor>,
    /// `None` for Pombo's own exchange.
    pub source: Option<Source>,
    pub counts: Counts,
}

impl Consumer {
    pub async fn run(self, stop: CancellationToken) {
        let subscribe = || self.broker.intake(self.source.as_ref().map(|source| &source.settings));
        while let Some(mut intake) =
            stop.run_until_cancelled(persist("consume an intake queue", subscribe)).await
        {
            if let Err(error) = self.consume(&mut intake, &stop).await {
                tracing::warn!(%error, "lost an intake queue; subscribing again");
            }
            intake.close().await;
            stop.run_until_cancelled(tokio::time::sleep(Duration::from_millis(200))).await;
        }
    }

    async fn consume(&self, intake: &mut Intake, stop: &CancellationToken) -> pombo_broker::Result<()> {
        let retention = self.acceptor.retention;
        while let Some(group) = stop.run_until_cancelled(intake.next_group()).await {
            let group = group?;
            let (mut submissions, mut valid, mut refusals) = (Vec::new(), Vec::new(), Vec::new());
            for arrival in &group {
                let published = arrival.published();
                let mut event = match &self.source {
                    Some(source) => source.event(&published, retention),
                    None => published.event(retention),
                };
                let parent = published.headers.get(pombo_traces::HEADER).map(String::as_str);
                let span = Accepting::start(
                    Via::Broker,
                    parent,
                    event.as_mut().map(slice::from_mut).unwrap_or_default(),
                );
                match event {
                    Ok(event) => {
                        submissions.push(event.into());
                        valid.push((arrival, span));
                    }
                    Err(cause) => refusals.push((arrival, cause.to_string())),
                }
            }
            let Some(verdicts) = self.store(&mut submissions, stop).await else { break };
            for ((arrival, span), verdict) in valid.into_iter().zip(verdicts) {
                match verdict {
                    Ok(results) => {
                        self.counts.add(&results);
                        span.stored(results.iter().map(|each| each.deliveries));
                    }
                    Err(Refusal::Invalid { cause, .. }) => refusals.push((arrival, cause.to_string())),
                    Err(Refusal::TenantUnusable | Refusal::KeyRevoked) => refusals.push((
                        arrival,
                        "tenant: ingest lacks a profile or a key that its endpoints need".to_owned(),
                    )),
                }
            }
            // Not returned to the queue on failure: a source that generates ids would store the rest twice.
            let mut waits = backoff();
            while !refusals.is_empty()
                && let Err(error) = intake.reject(&refusals, retention).await
            {
                if !intake.is_open() || stop.is_cancelled() {
                    return Err(error);
                }
                tracing::warn!(%error, "could not move messages to the rejected queue; trying again");
                tokio::time::sleep(waits.next().unwrap_or_default()).await;
            }
            for (_, reason) in &refusals {
                tracing::warn!(reason, "rejected a message");
                self.counts.rejected.inc();
            }
            intake.ack(&group).await?;
        }
        Ok(())
    }

    /// Waits out an outage with the group in hand, so that the queue's order is kept.
    async fn store(&self, submissions: &mut [Submission], stop: &CancellationToken) -> Option<Vec<Verdict>> {
        for wait in backoff() {
            match self.acceptor.accept(submissions).await {
                Ok(verdicts) => return Some(verdicts),
                Err(error) => tracing::warn!(%error, "could not store events; they wait in their queue"),
            }
            stop.run_until_cancelled(tokio::time::sleep(wait)).await?;
        }
        None
    }
}
