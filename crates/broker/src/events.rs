//! Publishes events to Pombo's own exchange, as a platform's services do.

use lapin::BasicProperties;
use pombo_core::Json;

use crate::publish::{PERSISTENT, Publisher, confirmed};
use crate::{Broker, Error, Result, in_time};

pub struct EventPublisher {
    exchange: String,
    publisher: Publisher,
}

impl Broker {
    pub fn event_publisher(&self) -> EventPublisher {
        EventPublisher { exchange: self.0.topology.exchange(), publisher: Publisher::new(self) }
    }
}

impl EventPublisher {
    /// Takes each event with its routing key, and succeeds once all are safe in the intake queue.
    pub async fn publish(&mut self, events: impl Iterator<Item = (&str, &Json)>) -> Result<()> {
        let channel = self.publisher.channel().await?;
        let json = BasicProperties::default()
            .with_content_type("application/json".into())
            .with_delivery_mode(PERSISTENT);
        let messages = events.map(|(key, event)| (key, event.as_str().as_bytes(), json.clone())).collect();
        let all_taken = in_time(confirmed(&channel, &self.exchange, messages)).await?;
        if !all_taken {
            return Err(Error::NotTaken);
        }
        self.publisher.keep(channel);
        Ok(())
    }
}
