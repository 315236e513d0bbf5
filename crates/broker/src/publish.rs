//! Publishing, with confirms.

use std::collections::HashSet;

use lapin::options::{BasicPublishOptions, ConfirmSelectOptions};
use lapin::types::ShortString;
use lapin::{BasicProperties, Channel, Confirmation};

use crate::topology::Queue;
use crate::{Broker, Error, Result, in_time};

const TRANSIENT: u8 = 1;
pub(crate) const PERSISTENT: u8 = 2;

pub(crate) struct Outgoing {
    pub queue: Queue,
    pub body: Vec<u8>,
    /// The queue is not part of what every process declares when it starts.
    pub is_declared_on_demand: bool,
}

pub(crate) struct Publisher {
    broker: Broker,
    channel: Option<Channel>,
    declared: HashSet<ShortString>,
}

impl Publisher {
    pub fn new(broker: &Broker) -> Self {
        Self { broker: broker.clone(), channel: None, declared: HashSet::new() }
    }

    /// Succeeds once every message is in its queue. After an error, any of them may or may not be.
    pub async fn publish<'a>(&mut self, messages: &'a [Outgoing]) -> Result<()> {
        let channel = self.channel().await?;
        for Outgoing { queue, .. } in messages.iter().filter(|message| message.is_declared_on_demand) {
            if self.declared.insert(queue.name.clone()) {
                queue.declare(&channel).await?;
            }
        }
        let route = |each: &'a Outgoing| {
            let mode = if each.queue.is_persistent { PERSISTENT } else { TRANSIENT };
            (each.queue.name.as_str(), &*each.body, BasicProperties::default().with_delivery_mode(mode))
        };
        let routed = messages.iter().map(route).collect();
        // The client pins a returned message on whichever publish is confirmed next, so one return fails the whole
        // batch.
        if !in_time(confirmed(&channel, "", routed)).await? {
            for message in messages {
                message.queue.declare(&channel).await?;
            }
            return Err(Error::NotTaken);
        }
        self.keep(channel);
        Ok(())
    }

    /// A channel in confirm mode. A channel is reused only after [`Self::keep`], so one that failed is never reused.
    pub async fn channel(&mut self) -> Result<Channel> {
        self.broker.0.publishing.check_unblocked().await?;
        if let Some(channel) = self.channel.take().filter(|channel| channel.status().connected()) {
            return Ok(channel);
        }
        let channel = self.broker.0.publishing.channel().await?;
        in_time(channel.confirm_select(ConfirmSelectOptions::default())).await?;
        Ok(channel)
    }

    pub fn keep(&mut self, channel: Channel) {
        self.channel = Some(channel);
    }
}

/// Takes each message as its routing key, body and properties. Returns whether all reached a queue.
pub(crate) async fn confirmed(
    channel: &Channel,
    exchange: &str,
    messages: Vec<(&str, &[u8], BasicProperties)>,
) -> Result<bool> {
    let mandatory = BasicPublishOptions { mandatory: true, ..Default::default() };
    let mut confirms = Vec::new();
    for (key, body, properties) in messages {
        confirms.push(channel.basic_publish(exchange.into(), key.into(), mandatory, body, properties).await?);
    }
    let mut all_taken = true;
    for confirm in confirms {
        all_taken &= matches!(confirm.await?, Confirmation::Ack(None));
    }
    Ok(all_taken)
}
