//! Declares the topology on the broker, and looks up its queues.

use std::sync::atomic::Ordering::Relaxed;

use lapin::protocol::AMQPSoftError;
use pombo_core::source::Binding;

use crate::topology::Queue;
use crate::{Broker, Result};

pub struct SourceQueue {
    pub name: String,
    pub messages: u32,
    pub consumers: u32,
}

impl Broker {
    /// Declares whatever is missing, and removes the bindings that are `retired`.
    pub async fn declare(&self, retired: &[Binding]) -> Result<()> {
        let topology = &self.0.topology;
        let channel = self.0.consuming.channel().await?;
        for queue in topology.inner_queues() {
            queue.declare(&channel).await?;
        }
        topology.declare_intake(&channel, None, retired).await?;
        for source in &topology.sources {
            // A refusal closes the channel, and must not stop the next source.
            let channel = self.0.consuming.channel().await?;
            if let Err(error) = topology.declare_intake(&channel, Some(source), retired).await {
                tracing::warn!(source = source.name, %error, "could not bind a source to its exchange");
            }
        }
        // The express queue lives on one node of a cluster, and cannot be declared while that node is away.
        let express = topology.express().declare(&channel).await;
        self.0.has_express.store(express.is_ok(), Relaxed);
        if let Err(error) = express {
            tracing::warn!(%error, "could not declare the express queue; jobs take the slower one");
        }
        Ok(())
    }

    /// How many messages are ready in the intake queues, and not yet handed to a consumer.
    pub async fn intake_depth(&self) -> Result<u64> {
        let mut depth = 0;
        let foreign = self.0.topology.foreign_queues.iter().map(|name| Queue::foreign(name));
        for queue in self.0.topology.intakes().chain(foreign) {
            depth += self.find_queue(&queue).await?.map_or(0, |found| u64::from(found.message_count()));
        }
        Ok(depth)
    }

    /// The queue of a source, which need not be in the settings.
    pub async fn source_queue(&self, source: &str) -> Result<Option<SourceQueue>> {
        let found = self.find_queue(&self.0.topology.intake(Some(source))).await?;
        Ok(found.map(|queue| SourceQueue {
            name: queue.name().to_string(),
            messages: queue.message_count(),
            consumers: queue.consumer_count(),
        }))
    }

    pub(crate) async fn find_queue(&self, queue: &Queue) -> Result<Option<lapin::Queue>> {
        match queue.count(&self.0.consuming.channel().await?).await {
            Err(error) if error.is_refusal(AMQPSoftError::NOTFOUND) => Ok(None),
            found => found.map(Some),
        }
    }
}
