//! Publishes as an upstream system would, and looks into the queues.

use lapin::message::Delivery;
use lapin::options::{BasicGetOptions, QueueDeclareOptions};
use lapin::protocol::{AMQPErrorKind, AMQPSoftError};
use lapin::types::ShortString;
use lapin::{BasicProperties, Channel, Confirmation, Connection, ErrorKind, ExchangeKind};

use crate::{eventually, until};

/// Queues are named without the namespace: `deliver`, `retry.1s`.
///
/// A new quorum queue can be seen a moment before it runs, and to use it in that moment costs the whole connection. So
/// a queue's existence proves nothing: wait for a message in it, or for a consumer.
pub struct Amqp {
    url: String,
    connection: Connection,
    /// A channel in confirm mode, for whatever has no method here.
    pub channel: Channel,
    namespace: String,
}

impl Amqp {
    pub async fn connect(url: &str, namespace: &str) -> Self {
        let connection = Connection::connect(url, Default::default()).await.unwrap();
        let channel = connection.create_channel().await.unwrap();
        channel.confirm_select(Default::default()).await.unwrap();
        Self { url: url.into(), connection, channel, namespace: namespace.into() }
    }

    /// The full name of one of Pombo's queues or exchanges.
    pub fn name(&self, name: &str) -> ShortString {
        format!("{}.{name}", self.namespace).into()
    }

    /// Publishes to Pombo's own exchange, and waits for the broker's confirmation.
    pub async fn publish(&self, routing_key: &str, body: impl AsRef<[u8]>) {
        self.publish_to(self.name("events").as_str(), routing_key, body, BasicProperties::default()).await;
    }

    pub async fn publish_to(
        &self,
        exchange: &str,
        routing_key: &str,
        body: impl AsRef<[u8]>,
        properties: BasicProperties,
    ) {
        let exchange = exchange.into();
        let routing_key = routing_key.into();
        let sent =
            self.channel.basic_publish(exchange, routing_key, Default::default(), body.as_ref(), properties);
        assert!(matches!(sent.await.unwrap().await.unwrap(), Confirmation::Ack(None)));
    }

    /// Declares a durable classic queue, as most publishers' libraries do.
    pub async fn declare_queue(&self, queue: &str) {
        self.channel
            .queue_declare(self.name(queue), QueueDeclareOptions::durable(), Default::default())
            .await
            .unwrap();
    }

    pub async fn declare_exchange(&self, exchange: &str, kind: ExchangeKind) {
        self.channel
            .exchange_declare(self.name(exchange), kind, Default::default(), Default::default())
            .await
            .unwrap();
    }

    /// Waits until the queue has a ready message. The queue need not exist yet.
    pub async fn wait_for_messages(&self, queue: &str) {
        until(&format!("a message in {queue}"), async || {
            self.inspect(queue).await.is_some_and(|state| state.message_count() > 0)
        })
        .await;
    }

    /// Waits for a message, and removes it from the queue.
    pub async fn take(&self, queue: &str) -> Delivery {
        eventually(&format!("a message in {queue}"), async || {
            self.wait_for_messages(queue).await;
            self.channel.basic_get(self.name(queue), BasicGetOptions { no_ack: true }).await.unwrap()
        })
        .await
        .delivery
    }

    /// Pombo binds a queue before it consumes, so from then on what is published reaches it.
    pub async fn wait_for_consumers(&self, queue: &str, count: u32) {
        until(&format!("{count} consumers of {queue}"), async || {
            self.inspect(queue).await.is_some_and(|state| state.consumer_count() >= count)
        })
        .await;
    }

    /// The queue with its counts of ready messages and consumers, or `None` if it does not exist.
    async fn inspect(&self, queue: &str) -> Option<lapin::Queue> {
        // Asking for a missing queue closes the channel.
        let channel = self.connection.create_channel().await.unwrap();
        let passive = QueueDeclareOptions { passive: true, ..Default::default() };
        match channel.queue_declare(self.name(queue), passive, Default::default()).await {
            Err(error) if is_not_found(&error) => None,
            state => Some(state.unwrap()),
        }
    }

    /// How many messages are ready in the queue.
    pub async fn depth(&self, queue: &str) -> u32 {
        self.inspect(queue).await.unwrap_or_else(|| panic!("there is no queue {queue}")).message_count()
    }

    /// Purges a queue, and waits for one that is being declared again. An empty queue gives no sign of running, so each
    /// try uses a connection of its own, which may be lost.
    pub async fn purge(&self, queue: &str) -> u32 {
        eventually(&format!("{queue} to be purged"), async || {
            let spare = Self::connect(&self.url, &self.namespace).await;
            spare.channel.queue_purge(self.name(queue), Default::default()).await.ok()
        })
        .await
    }

    pub async fn delete(&self, queue: &str) -> u32 {
        self.channel.queue_delete(self.name(queue), Default::default()).await.unwrap()
    }
}

fn is_not_found(error: &lapin::Error) -> bool {
    let ErrorKind::ProtocolError(refusal) = error.kind() else { return false };
    matches!(refusal.kind(), AMQPErrorKind::Soft(AMQPSoftError::NOTFOUND))
}
