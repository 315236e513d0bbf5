//! Takes messages from a source. A batch is committed there once Postgres has each of its messages, as an event or as
//! a parked message.

use std::collections::HashSet;
use std::sync::Arc;

use pombo_broker::Message;
use pombo_core::TenantId;
use pombo_core::source::About;
use pombo_store::Error;
use pombo_store::parked::Parked;
use pombo_tasks::{Supervisor, backoff, retry_forever};
use prometheus::{IntCounter, IntCounterVec};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::acceptor::Acceptor;
use crate::reader::{Disposition, Reader};
use crate::source::{Batch, BatchSource};
use crate::submission::{Submission, Verdict};

/// A compressed message can grow a thousandfold, so a batch is stored in parts of about this size.
pub const PART_BYTES: usize = 4 << 20;

/// What every consumer shares.
pub struct Consumers<'a> {
    pub acceptor: &'a Arc<Acceptor>,
    /// Notified when a message has been parked to wait for its tenant's turn.
    pub deferred: &'a Arc<Notify>,
    pub failures: &'a IntCounterVec,
    pub supervisor: &'a Supervisor,
}

struct Consumer<S> {
    source: S,
    acceptor: Arc<Acceptor>,
    deferred: Arc<Notify>,
    failures: IntCounter,
    stop: CancellationToken,
}

impl Consumers<'_> {
    pub fn start(&self, name: &str, source: impl BatchSource + 'static) {
        let consumer = Consumer {
            source,
            acceptor: self.acceptor.clone(),
            deferred: self.deferred.clone(),
            failures: self.failures.with_label_values(&[name]),
            stop: self.supervisor.stop_token(),
        };
        self.supervisor.spawn("consume an intake queue", consumer.run(name.to_owned()));
    }
}

impl<S: BatchSource> Consumer<S> {
    async fn run(self, name: String) {
        let reading = format!("read the source `{name}`");
        let mut waits = backoff();
        loop {
            let connecting = retry_forever(&reading, || async {
                self.source.connect().await.inspect_err(|_| self.failures.inc())
            });
            let Some(mut connection) = self.stop.run_until_cancelled(connecting).await else { return };
            if let Err(error) = self.consume(&mut connection).await {
                self.failures.inc();
                tracing::warn!(%error, source = name, "lost an intake queue; subscribing again");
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
            over_budget.take_if(|_| S::IS_SHARED);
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
        let mut to_park = Vec::new();
        let mut unread = batch.into_iter().peekable();
        while unread.peek().is_some() {
            let mut submissions = Vec::with_capacity(unread.len());
            let mut part = Vec::with_capacity(unread.len());
            let mut bytes = 0;
            while let Some(message) = unread.next_if(|_| bytes < PART_BYTES) {
                let pending = reader.read(&message, store.retention(), &mut submissions);
                bytes += pending.bytes;
                part.push((message, pending));
            }
            let mut verdicts = self.store(&mut submissions, over_budget).await?.into_iter();
            for (message, pending) in part {
                match reader.conclude(pending, &mut verdicts) {
                    Disposition::Done => {}
                    Disposition::Rejected(reason) => to_park.push(reader.park(message, Some(reason))),
                    Disposition::Deferred => to_park.push(reader.park(message, None)),
                }
            }
            if unread.peek().is_some() && !to_park.is_empty() {
                // The next part must find these waiting, or it would overtake them.
                self.park(&std::mem::take(&mut to_park)).await?;
            }
        }
        Some(to_park)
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
