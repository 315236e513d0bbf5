//! Consumes an intake queue, in order.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use futures_util::{FutureExt, StreamExt};
use lapin::message::Delivery;
use lapin::options::BasicAckOptions;
use lapin::protocol::constants::REPLY_SUCCESS;
use lapin::types::AMQPValue;
use lapin::{Channel, Consumer};
use pombo_core::Time;
use pombo_core::source::{Published, SourceSettings};

use crate::publish::Publisher;
use crate::topology::Queue;
use crate::{Broker, Error, Result, in_time, rejected, work};

/// Twice a group, so that the next one arrives while this one is stored.
const PREFETCH: u16 = 512;
const GROUP_BYTES: usize = 8 << 20;

pub struct Intake {
    broker: Broker,
    source: Option<String>,
    channel: Channel,
    queue: Queue,
    consumer: Consumer,
    /// Shared with each [`Refused`], to count them.
    unacked: Arc<()>,
}

/// A message that cannot become an event. It stays unacked until a [`Rejecter`] has moved it.
pub struct Refused {
    pub reason: String,
    arrival: Arrival,
    _unacked: Arc<()>,
}

pub struct Rejecter {
    broker: Broker,
    source: Option<String>,
    retention: Duration,
    publisher: Publisher,
}

pub struct Arrival(pub(crate) Delivery);

impl Arrival {
    pub fn published(&self) -> Published<'_> {
        let properties = &self.0.properties;
        let headers = properties.headers().iter().flat_map(|headers| headers.inner());
        let mut published = Published {
            body: &self.0.data,
            routing_key: self.0.routing_key.to_string(),
            message_id: properties.message_id().as_ref().map(ToString::to_string),
            headers: headers
                .filter_map(|(name, value)| Some((name.to_string(), header_text(value)?)))
                .collect(),
            timestamp: properties.timestamp().map(|seconds| Time::EPOCH + Duration::from_secs(seconds)),
        };
        if let Some(original) = published.headers.get(rejected::ROUTING_KEY) {
            published.routing_key.clone_from(original);
        }
        published
    }

    async fn ack(&self, multiple: bool) -> Result<()> {
        in_time(self.0.acker.ack(BasicAckOptions { multiple })).await?.then_some(()).ok_or(Error::Closed)
    }
}

/// Clients differ in the type that they pick for a string or an integer.
fn header_text(value: &AMQPValue) -> Option<String> {
    Some(match value {
        AMQPValue::LongString(text) => String::from_utf8_lossy(text.as_bytes()).into_owned(),
        AMQPValue::ByteArray(bytes) => String::from_utf8_lossy(bytes.as_slice()).into_owned(),
        AMQPValue::ShortString(text) => text.to_string(),
        AMQPValue::Boolean(value) => value.to_string(),
        AMQPValue::ShortShortInt(number) => number.to_string(),
        AMQPValue::ShortShortUInt(number) => number.to_string(),
        AMQPValue::ShortInt(number) => number.to_string(),
        AMQPValue::ShortUInt(number) => number.to_string(),
        AMQPValue::LongInt(number) => number.to_string(),
        AMQPValue::LongUInt(number) => number.to_string(),
        AMQPValue::LongLongInt(number) => number.to_string(),
        _ => return None,
    })
}

impl Broker {
    /// Subscribes to a source's queue, or with `None` to that of Pombo's own exchange.
    pub async fn intake(&self, source: Option<&SourceSettings>) -> Result<Intake> {
        let channel = self.0.consuming.channel().await?;
        self.0.topology.declare_intake(&channel, source).await?;
        let queue = self.0.topology.intake(source);
        let consumer = work::consume(&channel, &queue, PREFETCH).await?;
        let source = source.map(|source| source.name.clone());
        Ok(Intake { broker: self.clone(), source, channel, queue, consumer, unacked: Arc::default() })
    }
}

impl Intake {
    async fn next(&mut self) -> Result<Delivery> {
        loop {
            match tokio::time::timeout(work::SILENCE, self.consumer.next()).await {
                Ok(delivery) => return Ok(delivery.ok_or(Error::Closed)??),
                Err(_) if self.queue.state(&self.channel).await?.consumer_count() == 0 => {
                    return Err(Error::Closed);
                }
                Err(_) => {}
            }
        }
    }

    /// Waits for a message, and takes with it those that have already arrived.
    pub async fn next_group(&mut self) -> Result<Vec<Arrival>> {
        let first = self.next().await?;
        let (mut bytes, mut group) = (first.data.len(), vec![Arrival(first)]);
        while bytes < GROUP_BYTES
            && group.len() < usize::from(PREFETCH / 2)
            && let Some(Some(delivery)) = tokio::task::unconstrained(self.consumer.next()).now_or_never()
        {
            let delivery = delivery?;
            bytes += delivery.data.len();
            group.push(Arrival(delivery));
        }
        Ok(group)
    }

    pub fn refuse(&self, arrival: Arrival, reason: String) -> Refused {
        Refused { reason, arrival, _unacked: self.unacked.clone() }
    }

    /// Its messages expire from the rejected queue after `retention`.
    pub fn rejecter(&self, retention: Duration) -> Rejecter {
        let publisher = Publisher::new(&self.broker);
        Rejecter { broker: self.broker.clone(), source: self.source.clone(), retention, publisher }
    }

    /// Takes what is left of a group once the others have been refused.
    pub async fn ack(&self, stored: &[Arrival]) -> Result<()> {
        match stored.last() {
            // This covers every earlier message, so none of those may be waiting to be rejected.
            Some(last) if Arc::strong_count(&self.unacked) == 1 => last.ack(true).await,
            _ => try_join_all(stored.iter().map(|arrival| arrival.ack(false))).await.map(drop),
        }
    }

    /// Returns what was not acked, and only then lets another consumer start. A cancel would do it the other way
    /// round, and reorder events.
    pub async fn close(self) {
        in_time(self.channel.close(REPLY_SUCCESS, "stopping".into())).await.ok();
    }
}

impl Rejecter {
    /// Copies each message to the rejected queue with its reason, and then acks it.
    pub async fn reject(&mut self, group: &[Refused]) -> Result<()> {
        let frame_max = self.broker.0.publishing.connection().await?.configuration().frame_max() as usize;
        let (topology, source) = (&self.broker.0.topology, self.source.as_deref());
        let copy = |Refused { arrival, reason, .. }: &Refused| {
            rejected::copy(topology, arrival, source, reason, self.retention, frame_max)
        };
        let copies: Vec<_> = group.iter().map(copy).collect();
        self.publisher.publish(&copies).await?;
        try_join_all(group.iter().map(|refused| refused.arrival.ack(false))).await.map(drop)
    }
}
