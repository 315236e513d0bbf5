//! A publisher as a careful upstream would write one: persistent, mandatory and confirmed.

use anyhow::Result;
use lapin::options::{BasicPublishOptions, ConfirmSelectOptions};
use lapin::{BasicProperties, Channel, Confirmation, Connection, ConnectionProperties};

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
