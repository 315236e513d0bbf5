//! Takes messages from a source. A batch is committed there once Postgres has each of its messages, as an event or as
//! a parked message.

use std::collections::HashSet;
use std::sync::Arc;

use pombo_broker::Message;
use pombo_core::TenantId;
use pombo_core::source::About;
use pombo_store::Error;
use pombo_store::parked::Parked;
use pombo_tasks::{backoff, retry_forever};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::acceptor::Acceptor;
use crate::reader::{Disposition, Reader};
use crate::source::{Batch, BatchSource};
use crate::submission::{Submission, Verdict};

pub struct Consumer<S> {
    pub source: S,
    pub acceptor: Arc<Acceptor>,
    /// Notified when a message has been parked to wait for its tenant's turn.
    pub deferred: Arc<Notify>,
    pub stop: CancellationToken,
}

impl<S: BatchSource> Consumer<S> {
    pub async fn run(self) {
        let mut waits = backoff();
        loop {
            let connecting = retry_forever("consume an intake queue", || self.source.connect());
            let Some(mut connection) = self.stop.run_until_cancelled(connecting).await else { return };
            if let Err(error) = self.consume(&mut connection).await {
                tracing::warn!(%error, "lost an intake queue; subscribing again");
            }
            self.source.disconnect(connection).await;
            // Jitter keeps replicas from reconnecting together. One is then briefly the only consumer, and can delete a
            // queue of an earlier release.
            self.stop.run_until_cancelled(tokio::time::sleep(waits.next().unwrap_or_default())).await;
        }
    }

    /// Returns when the process stops, or the source asks for a new connection.
    async fn consume(&self, connection: &mut S::Connection) -> anyhow::Result<()> {
        // Unknown at first, since another replica may have been reading this source.
        let mut over_budget = None;
        while let Some(next) = self.stop.run_until_cancelled(self.source.next_batch(connection)).await {
            let to_park = match next? {
                Some(Batch::Published { reader, messages }) => {
                    self.accept(reader, messages, &mut over_budget).await
                }
                Some(Batch::Rejected(messages)) => Some(messages),
                None => break,
            };
            let Some(to_park) = to_park else { break };
            if !to_park.is_empty() && self.park(&to_park).await.is_none() {
                break;
            }
            self.source.commit(connection).await?;
        }
        Ok(())
    }

    /// Stores the batch's events, and returns its other messages. `None` if the process stops first.
    async fn accept(
        &self,
        reader: &Reader,
        batch: Vec<Message>,
        over_budget: &mut Option<HashSet<TenantId>>,
    ) -> Option<Vec<(Parked, About)>> {
        let store = &self.acceptor.store;
        let bound = retry_forever("read a source's bindings", || reader.as_bound_now(store, &batch));
        let reader = self.stop.run_until_cancelled(bound).await?;
        let mut submissions = Vec::with_capacity(batch.len());
        let pending: Vec<_> =
            batch.iter().map(|message| reader.read(message, store.retention(), &mut submissions)).collect();
        let mut verdicts = self.store(&mut submissions, over_budget).await?.into_iter();
        let park = |(message, pending)| match reader.conclude(pending, &mut verdicts) {
            Disposition::Stored => None,
            Disposition::Rejected(reason) => Some(reader.park(message, Some(reason))),
            Disposition::Deferred => Some(reader.park(message, None)),
        };
        Some(batch.into_iter().zip(pending).filter_map(park).collect())
    }

    /// Waits out an outage with the batch in hand, so that the queue's order is kept.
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
            // The batch may have committed despite the error, so the next try must check generated ids for duplicates
            // too.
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

    /// `None` if the process stops first.
    async fn park(&self, messages: &[(Parked, About)]) -> Option<()> {
        let park = || async { self.acceptor.store.db().await?.park(messages).await };
        // The first try is made also during a stop, or the batch's stored events would come again.
        if park().await.is_err() {
            self.stop.run_until_cancelled(retry_forever("park messages", park)).await?;
        }
        if messages.iter().any(|(message, _)| message.reason.is_none()) {
            self.deferred.notify_one();
        }
        Some(())
    }
}
