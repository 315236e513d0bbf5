//! Empties and deletes the queues of release 0.1.0 that have a successor.
//!
//! The successor is bound first, so whatever is published from then on is safe there. A former queue is read before
//! its successor, which keeps the order, and the ids drop the few messages that reached both.

use std::time::Duration;

use lapin::Channel;
use lapin::options::QueueDeleteOptions;
use pombo_core::source::SourceSettings;

use crate::topology::{Queue, Topology};
use crate::{Broker, Result, in_time};

/// A former queue that has sent nothing for this long may be empty.
pub(crate) const QUIET: Duration = Duration::from_millis(250);

impl Topology {
    pub(crate) fn former_intake(&self, source: Option<&SourceSettings>) -> Queue {
        self.queue(&source.map_or("intake".to_owned(), |source| format!("intake.{}", source.name)))
    }

    pub(crate) fn former_rejected(&self) -> Queue {
        self.queue("rejected")
    }
}

impl Broker {
    /// Stops the former intake queues from filling, where their successors could be bound.
    pub async fn unbind_former_queues(&self) {
        for source in [None].into_iter().chain(self.0.topology.sources.iter().map(Some)) {
            if let Err(error) = self.unbind_former(source).await {
                tracing::warn!(%error, "could not unbind an earlier release's queue");
            }
        }
    }

    /// Binds the successor, and unbinds the former queue. Returns the former queue, if there still is one.
    pub(crate) async fn unbind_former(&self, source: Option<&SourceSettings>) -> Result<Option<Queue>> {
        let topology = &self.0.topology;
        let former = topology.former_intake(source);
        if self.find_queue(&former).await?.is_none() {
            return Ok(None);
        }
        let channel = self.0.consuming.channel().await?;
        topology.declare_intake(&channel, source, &[]).await?;
        for binding in topology.bindings(source) {
            former.unbind(&channel, &binding).await?;
        }
        Ok(Some(former))
    }
}

impl Queue {
    /// Whether the queue has no ready message, and no consumer but the one on this channel, since another could hold
    /// messages. A count of one consumer also shows that the answer is real, and not the zeros that the broker gives
    /// when counting times out.
    pub async fn has_nothing_elsewhere(&self, channel: &Channel) -> Result<bool> {
        let state = self.count(channel).await?;
        Ok(state.message_count() == 0 && state.consumer_count() == 1)
    }

    pub async fn delete(&self, channel: &Channel) -> Result<()> {
        in_time(channel.queue_delete(self.name.clone(), QueueDeleteOptions::default())).await?;
        tracing::info!(queue = self.name.as_str(), "emptied and deleted an earlier release's queue");
        Ok(())
    }
}
