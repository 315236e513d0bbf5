//! Takes events from an intake queue. A message is acked once it is stored, or is safe in the rejected queue.

use std::pin::pin;
use std::slice;
use std::sync::Arc;
use std::time::Duration;

use pombo_broker::{Broker, Intake, Refused};
use pombo_core::source::Source;
use pombo_tasks::{backoff, persist};
use pombo_traces::{Accepting, Via};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio_util::sync::CancellationToken;

use crate::acceptor::Acceptor;
use crate::metrics::Counts;
use crate::plan::{Refusal, Submission, Verdict};
use crate::refused::set_aside;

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
            // The prefetch bounds it.
            let (aside, refused) = unbounded_channel();
            let mut rejecting =
                pin!(set_aside(intake.rejecter(self.acceptor.retention), refused, &self.counts));
            let consuming = async {
                if let Err(error) = self.consume(&mut intake, aside, &stop).await {
                    tracing::warn!(%error, "lost an intake queue; subscribing again");
                }
            };
            tokio::select! {
                () = consuming => drop(tokio::time::timeout(Duration::from_secs(1), &mut rejecting).await),
                () = &mut rejecting => {}
            }
            intake.close().await;
            stop.run_until_cancelled(tokio::time::sleep(Duration::from_millis(200))).await;
        }
    }

    async fn consume(
        &self,
        intake: &mut Intake,
        aside: UnboundedSender<Refused>,
        stop: &CancellationToken,
    ) -> pombo_broker::Result<()> {
        let retention = self.acceptor.retention;
        while let Some(group) = stop.run_until_cancelled(intake.next_group()).await {
            let (mut submissions, mut valid, mut stored) = (Vec::new(), Vec::new(), Vec::new());
            for arrival in group? {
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
                    Err(cause) => drop(aside.send(intake.refuse(arrival, cause.to_string()))),
                }
            }
            let Some(verdicts) = self.store(&mut submissions, stop).await else { break };
            for ((arrival, span), verdict) in valid.into_iter().zip(verdicts) {
                let reason = match verdict {
                    Ok(results) => {
                        self.counts.add(&results);
                        span.stored(results.iter().map(|each| each.deliveries));
                        stored.push(arrival);
                        continue;
                    }
                    Err(Refusal::Invalid { cause, .. }) => cause.to_string(),
                    Err(Refusal::TenantUnusable | Refusal::KeyRevoked) => {
                        "tenant: ingest lacks a profile or a key that its endpoints need".to_owned()
                    }
                };
                drop(aside.send(intake.refuse(arrival, reason)));
            }
            intake.ack(&stored).await?;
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
            // Only the answer may have been lost, so from now on even an id that Pombo made up may be taken.
            for new in submissions.iter_mut().flat_map(|submission| &mut submission.events) {
                new.id_is_generated = false;
            }
            stop.run_until_cancelled(tokio::time::sleep(wait)).await?;
        }
        None
    }
}
