//! The two ends of a queue: a customer's consumer, and a publisher as a careful upstream would write one, with
//! persistent, mandatory and confirmed messages.

use std::future::ready;

use anyhow::Result;
use futures_util::{Stream, StreamExt};
use lapin::message::Delivery;
use lapin::options::{BasicConsumeOptions, BasicPublishOptions, ConfirmSelectOptions, QueueDeclareOptions};
use lapin::{BasicProperties, Channel, Confirmation, Connection, ConnectionProperties};

/// Declares a durable queue, as a customer would, and gives its messages. They need no acks.
pub async fn consume(url: &str, queue: &str) -> Result<impl Stream<Item = Delivery> + use<>> {
    let connection = Connection::connect(url, ConnectionProperties::default()).await?;
    let channel = connection.create_channel().await?;
    channel.queue_declare(queue.into(), QueueDeclareOptions::durable(), Default::default()).await?;
    let no_ack = BasicConsumeOptions { no_ack: true, ..Default::default() };
    let consumer = channel.basic_consume(queue.into(), "".into(), no_ack, Default::default()).await?;
    Ok(consumer.filter_map(move |delivery| {
        let _kept_open = (&connection, &channel);
        ready(delivery.ok())
    }))
}

const PERSISTENT: u8 = 2;

pub struct Exchange {
    _connection: Connection,
    channel: Channel,
    name: String,
}

impl Exchange {
    pub async fn connect(url: &str, name: &str) -> Result<Self> {
        let connection = Connection::connect(url, ConnectionProperties::default()).await?;
        let channel = connection.create_channel().await?;
        channel.confirm_select(ConfirmSelectOptions::default()).await?;
        Ok(Self { _connection: connection, channel, name: name.into() })
    }

    /// Declares a durable queue. Gives the default exchange, which takes a message to the queue that its routing key names.
    pub async fn before_queue(url: &str, queue: &str) -> Result<Self> {
        let exchange = Self::connect(url, "").await?;
        exchange
            .channel
            .queue_declare(queue.into(), QueueDeclareOptions::durable(), Default::default())
            .await?;
        Ok(exchange)
    }

    /// Publishes the bodies in order, and returns whether a queue took every one.
    pub async fn publish(&self, routing_key: &str, bodies: &[Vec<u8>]) -> Result<bool> {
        let publish = async |body: &Vec<u8>| {
            let options = BasicPublishOptions { mandatory: true, immediate: false };
            let properties = BasicProperties::default().with_delivery_mode(PERSISTENT);
            let exchange = self.name.as_str().into();
            let routing_key = routing_key.into();
            self.channel.basic_publish(exchange, routing_key, options, body, properties).await?.await
        };
        let confirmations = futures_util::future::try_join_all(bodies.iter().map(publish)).await?;
        Ok(confirmations.iter().all(|confirmation| matches!(confirmation, Confirmation::Ack(None))))
    }
}
