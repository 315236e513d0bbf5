//! Looks at the topology as it is, and changes nothing.

use lapin::ExchangeKind;
use lapin::options::ExchangeDeclareOptions;
use lapin::protocol::AMQPSoftError;
use lapin::types::FieldTable;
use pombo_core::job::Lane;

use crate::topology::Queue;
use crate::{Broker, Result, in_time};

#[derive(Default)]
pub struct Inspection {
    /// Whichever of Pombo's own exchange and queues do not exist.
    pub missing: Vec<String>,
    /// The exchanges of sources that do not exist, which are someone else's to declare.
    pub missing_sources: Vec<String>,
    /// The same of the queues that sources read.
    pub missing_source_queues: Vec<String>,
    /// Queues that were declared otherwise than Pombo does, each with the broker's reason.
    pub different: Vec<(String, String)>,
    pub intake_consumers: u32,
    pub work_consumers: u32,
}

impl Broker {
    pub async fn inspect(&self) -> Result<Inspection> {
        let topology = &self.0.topology;
        let mut found = Inspection::default();
        if !self.has_exchange(&topology.exchange()).await? {
            found.missing.push(topology.exchange());
        }
        for source in &topology.sources {
            if !self.has_exchange(&source.exchange).await? {
                found.missing_sources.push(source.exchange.clone());
            }
        }
        for name in &topology.foreign_queues {
            if self.find_queue(&Queue::foreign(name)).await?.is_none() {
                found.missing_source_queues.push(name.clone());
            }
        }
        for queue in topology.intakes().chain(topology.inner_queues()).chain([topology.express()]) {
            let Some(state) = self.find_queue(&queue).await? else {
                found.missing.push(queue.name.to_string());
                continue;
            };
            if queue.name == topology.intake(None).name {
                found.intake_consumers = state.consumer_count();
            } else if queue.name == topology.work(Lane::Live).name {
                found.work_consumers = state.consumer_count();
            }
            // Declaring a queue that exists only compares its arguments.
            match queue.declare(&self.0.consuming.channel().await?).await {
                Err(error) if error.is_refusal(AMQPSoftError::PRECONDITIONFAILED) => {
                    let reason = error.refusal().map(|refusal| refusal.get_message().to_string());
                    found.different.push((queue.name.to_string(), reason.unwrap_or_default()));
                }
                declared => declared?,
            }
        }
        Ok(found)
    }

    /// A refusal closes its channel, so each question opens a channel of its own.
    async fn has_exchange(&self, name: &str) -> Result<bool> {
        let channel = self.0.consuming.channel().await?;
        let passive = ExchangeDeclareOptions { passive: true, ..Default::default() };
        let asking =
            channel.exchange_declare(name.into(), ExchangeKind::Topic, passive, FieldTable::default());
        match in_time(asking).await {
            Err(error) if error.is_refusal(AMQPSoftError::NOTFOUND) => Ok(false),
            Err(error) => Err(error),
            Ok(()) => Ok(true),
        }
    }
}
