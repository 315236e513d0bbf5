//! Looks at the topology as it is, and changes nothing.

use lapin::options::{ExchangeDeclareOptions, QueueDeclareOptions};
use lapin::protocol::{AMQPErrorKind, AMQPSoftError};
use lapin::types::FieldTable;
use lapin::{ErrorKind, ExchangeKind};
use pombo_core::job::Lane;

use crate::topology::Queue;
use crate::{Broker, Error, Result, in_time};

#[derive(Default)]
pub struct Inspection {
    /// Pombo's own exchange and queues.
    pub missing: Vec<String>,
    /// The exchanges of sources, which are someone else's to declare.
    pub missing_sources: Vec<String>,
    /// Queues that were declared otherwise than Pombo does, each with the broker's reason.
    pub different: Vec<(String, String)>,
    pub intake_consumers: u32,
    pub work_consumers: u32,
    pub rejected: u32,
}

impl Broker {
    pub async fn inspect(&self) -> Result<Inspection> {
        let (topology, mut found) = (&self.0.topology, Inspection::default());
        if !self.has_exchange(&topology.exchange()).await? {
            found.missing.push(topology.exchange());
        }
        for source in &topology.sources {
            if !self.has_exchange(&source.exchange).await? {
                found.missing_sources.push(source.exchange.clone());
            }
        }
        for queue in topology.intakes().map(|source| topology.intake(source)).chain(topology.inner_queues()) {
            let Some(state) = self.find_queue(&queue).await? else {
                found.missing.push(queue.name.to_string());
                continue;
            };
            if queue.name == topology.intake(None).name {
                found.intake_consumers = state.consumer_count();
            } else if queue.name == topology.work(Lane::Live).name {
                found.work_consumers = state.consumer_count();
            } else if queue.name == topology.rejected().name {
                found.rejected = state.message_count();
            }
            // Declaring a queue that exists only compares its arguments.
            let declared = queue.declare(&self.0.consuming.channel().await?).await;
            if let Err(reason) = unless_refused(declared, &AMQPSoftError::PRECONDITIONFAILED)? {
                found.different.push((queue.name.to_string(), reason));
            }
        }
        Ok(found)
    }

    /// A refusal closes its channel, so each question has its own.
    async fn has_exchange(&self, name: &str) -> Result<bool> {
        let channel = self.0.consuming.channel().await?;
        let passive = ExchangeDeclareOptions { passive: true, ..Default::default() };
        let asking =
            channel.exchange_declare(name.into(), ExchangeKind::Topic, passive, FieldTable::default());
        Ok(unless_refused(in_time(asking).await, &AMQPSoftError::NOTFOUND)?.is_ok())
    }

    async fn find_queue(&self, queue: &Queue) -> Result<Option<lapin::Queue>> {
        let channel = self.0.consuming.channel().await?;
        let passive = QueueDeclareOptions { passive: true, ..Default::default() };
        Ok(unless_refused(queue.count(&channel, passive).await, &AMQPSoftError::NOTFOUND)?.ok())
    }
}

/// Tells one kind of refusal, which it gives as the broker's words, from any other error.
fn unless_refused<T>(answer: Result<T>, kind: &AMQPSoftError) -> Result<Result<T, String>> {
    if let Err(Error::Amqp(error)) = &answer
        && let ErrorKind::ProtocolError(refusal) = error.kind()
        && matches!(refusal.kind(), AMQPErrorKind::Soft(found) if found == kind)
    {
        return Ok(Err(refusal.get_message().to_string()));
    }
    answer.map(Ok)
}
