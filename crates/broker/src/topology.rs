//! The exchange and the queues.
//!
//! Every queue is a quorum queue, since only those confirm after an fsync and dead-letter without loss. A queue's
//! arguments can never change: the broker refuses a declaration that differs.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use lapin::options::{ExchangeDeclareOptions, QueueBindOptions, QueueDeclareOptions};
use lapin::types::{AMQPValue, FieldTable, ShortString};
use lapin::{Channel, ExchangeKind};
use pombo_core::job::Lane;
use pombo_core::source::SourceSettings;

use crate::{Broker, Result, in_time};

/// The broker gives a queue this long to count its messages and consumers, and then reports none of either.
const COUNT_WITHIN: Duration = Duration::from_millis(250);
/// Few, since a distant broker is always that slow.
const RECOUNTS: usize = 3;

#[derive(Default)]
pub struct Topology {
    /// One that [`Self::check_namespace`] lets pass.
    pub namespace: String,
    pub delays: BTreeSet<Duration>,
    pub sources: Vec<SourceSettings>,
}

pub(crate) struct Queue {
    pub name: ShortString,
    arguments: FieldTable,
}

impl Queue {
    fn with(mut self, argument: &str, value: AMQPValue) -> Self {
        self.arguments.insert(argument.into(), value);
        self
    }

    pub async fn declare(&self, channel: &Channel) -> Result<()> {
        self.ask(channel, QueueDeclareOptions::durable()).await.map(drop)
    }

    /// How many messages are ready in it. Declares it too.
    pub async fn depth(&self, channel: &Channel) -> Result<u32> {
        Ok(self.state(channel).await?.message_count())
    }

    /// Declares it too.
    pub async fn state(&self, channel: &Channel) -> Result<lapin::Queue> {
        self.count(channel, QueueDeclareOptions::durable()).await
    }

    /// Doubts zeros that were slow to come.
    pub async fn count(&self, channel: &Channel, options: QueueDeclareOptions) -> Result<lapin::Queue> {
        for _ in 0..RECOUNTS {
            let (asked, state) = (Instant::now(), self.ask(channel, options).await?);
            if state.message_count() > 0 || state.consumer_count() > 0 || asked.elapsed() < COUNT_WITHIN {
                return Ok(state);
            }
        }
        self.ask(channel, options).await
    }

    async fn ask(&self, channel: &Channel, options: QueueDeclareOptions) -> Result<lapin::Queue> {
        in_time(channel.queue_declare(self.name.clone(), options, self.arguments.clone())).await
    }
}

pub(crate) fn text(text: &str) -> AMQPValue {
    AMQPValue::LongString(text.into())
}

impl Topology {
    /// The limit on its length leaves every name within the protocol's 255 bytes.
    pub fn check_namespace(name: &str) -> Result<String, &'static str> {
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'));
        // The broker keeps names that start with `amq.` for itself.
        let is_free = name.split('.').next().is_some_and(|first| !matches!(first, "" | "amq"));
        let is_usable = is_plain && is_free && name.len() <= 100;
        is_usable.then(|| name.to_owned()).ok_or("must be 1 to 100 letters, digits, `-`, `_` or `.`")
    }

    pub(crate) fn exchange(&self) -> String {
        format!("{}.events", self.namespace)
    }

    fn queue(&self, name: &str) -> Queue {
        Queue { name: format!("{}.{name}", self.namespace).into(), arguments: FieldTable::default() }
            .with("x-queue-type", text("quorum"))
            // Every return of a message counts against this, and 4.x deletes it after 20 by default. On 3.x, -1
            // would mean none at all. Having a limit also makes a returned message keep its place.
            .with("x-delivery-limit", AMQPValue::LongInt(i32::MAX))
    }

    /// One consumer at a time, or replicas would reorder a publisher's events.
    pub(crate) fn intake(&self, source: Option<&SourceSettings>) -> Queue {
        let name = source.map_or("intake".to_owned(), |source| format!("intake.{}", source.name));
        self.queue(&name).with("x-single-active-consumer", AMQPValue::Boolean(true))
    }

    pub(crate) fn intakes(&self) -> impl Iterator<Item = Option<&SourceSettings>> {
        [None].into_iter().chain(self.sources.iter().map(Some))
    }

    pub(crate) fn rejected(&self) -> Queue {
        self.queue("rejected")
    }

    pub(crate) fn work(&self, lane: Lane) -> Queue {
        self.queue(match lane {
            Lane::Live => "deliver",
            Lane::Bulk => "deliver.bulk",
        })
    }

    /// Messages expire only at the head of a queue, so each delay has its own.
    pub(crate) fn retry(&self, delay: Duration) -> Queue {
        self.queue(&format!("retry.{}", delay_name(delay)))
            .with("x-message-ttl", AMQPValue::LongLongInt(delay.as_millis() as i64))
            .with("x-dead-letter-exchange", text(""))
            .with("x-dead-letter-routing-key", text(self.work(Lane::Live).name.as_str()))
            // Without the second, the broker quietly ignores the first.
            .with("x-dead-letter-strategy", text("at-least-once"))
            .with("x-overflow", text("reject-publish"))
    }

    /// The queues that no exchange feeds.
    pub(crate) fn inner_queues(&self) -> Vec<Queue> {
        let retries = self.delays.iter().map(|delay| self.retry(*delay));
        Lane::ALL.map(|lane| self.work(lane)).into_iter().chain([self.rejected()]).chain(retries).collect()
    }

    /// A source's exchange is someone else's to declare, so this fails until they have.
    pub(crate) async fn declare_intake(
        &self,
        channel: &Channel,
        source: Option<&SourceSettings>,
    ) -> Result<()> {
        let queue = self.intake(source);
        queue.declare(channel).await?;
        let (exchange, bindings) = match source {
            Some(source) => (ShortString::from(source.exchange.as_str()), source.bindings.clone()),
            None => (self.exchange().into(), vec!["#".to_owned()]),
        };
        if source.is_none() {
            let durable = ExchangeDeclareOptions { durable: true, ..Default::default() };
            in_time(channel.exchange_declare(
                exchange.clone(),
                ExchangeKind::Topic,
                durable,
                FieldTable::default(),
            ))
            .await?;
        }
        for binding in bindings {
            let (options, arguments) = (QueueBindOptions::default(), FieldTable::default());
            in_time(channel.queue_bind(
                queue.name.clone(),
                exchange.clone(),
                binding.into(),
                options,
                arguments,
            ))
            .await?;
        }
        Ok(())
    }
}

/// In the largest unit that divides it, up to hours: `5m`, `125m`, `24h`.
fn delay_name(delay: Duration) -> String {
    let millis = delay.as_millis();
    let units = [(3_600_000, "h"), (60_000, "m"), (1000, "s")];
    let (length, unit) =
        units.into_iter().find(|(length, _)| millis.is_multiple_of(*length)).unwrap_or((1, "ms"));
    format!("{}{unit}", millis / length)
}

/// Messages that are ready, and not yet handed to a consumer.
pub struct Depths {
    pub intake: u64,
    pub rejected: u64,
}

impl Broker {
    /// Declares whatever is missing.
    pub async fn declare(&self) -> Result<()> {
        let topology = &self.0.topology;
        let channel = self.0.consuming.channel().await?;
        topology.declare_intake(&channel, None).await?;
        for queue in topology.inner_queues() {
            queue.declare(&channel).await?;
        }
        for source in &topology.sources {
            // A refusal closes the channel, and must not stop the next source.
            let channel = self.0.consuming.channel().await?;
            if let Err(error) = topology.declare_intake(&channel, Some(source)).await {
                tracing::warn!(source = source.name, %error, "could not bind a source to its exchange");
            }
        }
        Ok(())
    }

    pub async fn depths(&self) -> Result<Depths> {
        let topology = &self.0.topology;
        let channel = self.0.consuming.channel().await?;
        let mut depths = Depths { intake: 0, rejected: topology.rejected().depth(&channel).await?.into() };
        for source in topology.intakes() {
            depths.intake += u64::from(topology.intake(source).depth(&channel).await?);
        }
        Ok(depths)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delay_is_named_in_its_largest_whole_unit() {
        let names =
            [1500, 5000, 300_000, 7_500_000, 86_400_000].map(|ms| delay_name(Duration::from_millis(ms)));
        assert_eq!(names, ["1500ms", "5s", "5m", "125m", "24h"]);
    }
}
