//! RabbitMQ's queues as sources of batches.

use std::sync::Arc;

use anyhow::Result;
use pombo_broker::{Broker, DeadLetter, Intake};
use pombo_core::source::About;
use pombo_store::parked::Parked;

use crate::reader::{Reader, Readers, storable};
use crate::source::{Batch, BatchSource};

pub struct AmqpSource {
    pub broker: Broker,
    pub queue: Queue,
}

pub enum Queue {
    Intake(Box<Reader>),
    /// What the broker has taken out of the intake queues.
    DeadLetters(Arc<Readers>),
}

impl BatchSource for AmqpSource {
    type Connection = Intake;

    async fn connect(&self) -> Result<Intake> {
        Ok(match &self.queue {
            Queue::Intake(reader) => {
                self.broker.intake(reader.source.as_ref().map(|source| &source.settings)).await?
            }
            Queue::DeadLetters(_) => self.broker.dead_letters().await?,
        })
    }

    async fn next_batch(&self, intake: &mut Intake) -> Result<Option<Batch<'_>>> {
        let Some(messages) = intake.next_batch().await? else { return Ok(None) };
        Ok(Some(match &self.queue {
            Queue::Intake(reader) => Batch::Published { reader, messages },
            Queue::DeadLetters(readers) => {
                let reject = |message| rejected(readers, intake.dead_letter(message));
                Batch::Rejected(messages.into_iter().map(reject).collect())
            }
        }))
    }

    async fn commit(&self, intake: &mut Intake) -> Result<()> {
        Ok(intake.ack().await?)
    }

    async fn disconnect(&self, intake: Intake) {
        intake.close().await;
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
