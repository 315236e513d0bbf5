//! Takes messages from the broker's queues. Each is acked once Postgres has it, as an event or as a parked message.

use std::collections::HashSet;
use std::sync::Arc;

use pombo_broker::{Broker, DeadLetter, Intake, Message};
use pombo_core::TenantId;
use pombo_core::source::About;
use pombo_store::Error;
use pombo_store::parked::Parked;
use pombo_tasks::{backoff, retry_forever};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::acceptor::Acceptor;
use crate::plan::{Submission, Verdict};
use crate::reader::{Fate, Reader, Readers, storable};

pub enum Queue {
    Intake(Reader),
    /// What the broker has taken out of the intake queues.
    DeadLetters(Arc<Readers>),
}

pub struct Consumer {
    pub queue: Queue,
    pub broker: Broker,
    pub acceptor: Arc<Acceptor>,
    /// Told when a message has been parked to wait.
    pub deferred: Arc<Notify>,
    pub stop: CancellationToken,
}

impl Consumer {
    pub async fn run(self) {
        let mut waits = backoff();
        while let Some(mut intake) =
            self.stop.run_until_cancelled(retry_forever("consume an intake queue", || self.subscribe())).await
        {
            if let Err(error) = self.consume(&mut intake).await {
                tracing::warn!(%error, "lost an intake queue; subscribing again");
            }
            intake.close().await;
            // The jitter lets one replica be alone with a queue that it has to delete.
            self.stop.run_until_cancelled(tokio::time::sleep(waits.next().unwrap_or_default())).await;
        }
    }

    async fn subscribe(&self) -> pombo_broker::Result<Intake> {
        match &self.queue {
            Queue::Intake(reader) => {
                self.broker.intake(reader.source.as_ref().map(|source| &source.settings)).await
            }
            Queue::DeadLetters(_) => self.broker.dead_letters().await,
        }
    }

    async fn consume(&self, intake: &mut Intake) -> pombo_broker::Result<()> {
        // Unknown at first, since another replica may have been reading this queue.
        let mut over_budget = None;
        while let Some(group) =
            self.stop.run_until_cancelled(intake.next_group()).await.transpose()?.flatten()
        {
            let to_park = match &self.queue {
                Queue::Intake(reader) => self.accept(reader, group, &mut over_budget).await,
                Queue::DeadLetters(readers) => Some(
                    group.into_iter().map(|message| rejected(readers, intake.dead_letter(message))).collect(),
                ),
            };
            let Some(to_park) = to_park else { break };
            if !to_park.is_empty() && self.park(&to_park).await.is_none() {
                break;
            }
            intake.ack().await?;
        }
        Ok(())
    }

    /// Stores the group's events, and returns its other messages. `None` if the process stops first.
    async fn accept(
        &self,
        reader: &Reader,
        group: Vec<Message>,
        over_budget: &mut Option<HashSet<TenantId>>,
    ) -> Option<Vec<(Parked, About)>> {
        let store = &self.acceptor.store;
        let bound = retry_forever("read a source's bindings", || reader.as_bound_now(store, &group));
        let reader = self.stop.run_until_cancelled(bound).await?;
        let mut submissions = Vec::with_capacity(group.len());
        let pending: Vec<_> =
            group.iter().map(|message| reader.read(message, store.retention(), &mut submissions)).collect();
        let mut verdicts = self.store(&mut submissions, over_budget).await?.into_iter();
        let park = |(message, pending)| match reader.conclude(pending, &mut verdicts) {
            Fate::Stored => None,
            Fate::Rejected(reason) => Some(reader.park(message, Some(reason))),
            Fate::Deferred => Some(reader.park(message, None)),
        };
        Some(group.into_iter().zip(pending).filter_map(park).collect())
    }

    /// Waits out an outage with the group in hand, so that the queue's order is kept.
    async fn store(
        &self,
        submissions: &mut [Submission],
        over_budget: &mut Option<HashSet<TenantId>>,
    ) -> Option<Vec<Verdict>> {
        for wait in backoff() {
            match self.try_to_store(submissions, over_budget).await {
                Ok(verdicts) => return Some(verdicts),
                Err(error) => tracing::warn!(%error, "could not store events; they wait in their queue"),
            }
            // Only the answer may have been lost, so from now on even an id that Pombo made up may be taken.
            for new in submissions.iter_mut().flat_map(|submission| &mut submission.events) {
                new.id_is_generated = false;
            }
            self.stop.run_until_cancelled(tokio::time::sleep(wait)).await?;
        }
        None
    }

    async fn try_to_store(
        &self,
        submissions: &mut [Submission],
        over_budget: &mut Option<HashSet<TenantId>>,
    ) -> Result<Vec<Verdict>, Error> {
        // A tenant stays over its budget for as long as it has messages waiting in Postgres.
        if over_budget.as_ref().is_none_or(|tenants| !tenants.is_empty()) {
            let names = self.acceptor.store.db().await?.tenants_with_waiting_messages().await?;
            *over_budget = Some(names.iter().filter_map(|name| TenantId::customer(name).ok()).collect());
        }
        self.acceptor.accept(submissions, over_budget.get_or_insert_default()).await
    }

    async fn park(&self, messages: &[(Parked, About)]) -> Option<()> {
        let park = || async { self.acceptor.store.db().await?.park(messages).await };
        // The first try is made also during a stop, or the group's stored events would come again.
        if park().await.is_err() {
            self.stop.run_until_cancelled(retry_forever("park messages", park)).await?;
        }
        if messages.iter().any(|(message, _)| message.reason.is_none()) {
            self.deferred.notify_one();
        }
        Some(())
    }
}

fn rejected(
    readers: &Readers,
    DeadLetter { message, source, reason, rejected_as }: DeadLetter,
) -> (Parked, About) {
    // A message of a source that has been removed is read as well as can be, and keeps that source's name.
    let reader = readers.of(source.as_deref()).unwrap_or(&readers.0[0]);
    let reason = if rejected_as.is_some() { storable(&reason) } else { reader.reject(&reason) };
    let (mut parked, about) = reader.park(message, Some(reason));
    parked.source = source.as_deref().map(storable);
    if let Some((id, at)) = rejected_as {
        parked.id = storable(&id);
        parked.at = at;
    }
    (parked, about)
}
