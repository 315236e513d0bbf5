//! The exchange and the queues.
//!
//! Every queue but the express one is a quorum queue, since only those confirm after an fsync and dead-letter without
//! loss. A queue's arguments can never change: the broker refuses a declaration that differs. So a queue that needs
//! others gets a new name, and [`crate::former`] empties the old one.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use lapin::Channel;
use lapin::options::QueueDeclareOptions;
use lapin::types::{AMQPValue, FieldTable, ShortString};
use pombo_core::job::{EXPRESS_WAIT, Lane};
use pombo_core::source::SourceSettings;

use crate::{Result, in_time};

/// The broker gives a queue this long to count its messages and consumers, and then reports none of either.
const COUNT_WITHIN: Duration = Duration::from_millis(250);
/// How often a slow count of zero is asked for again. Few times, since a distant broker is always that slow.
const RECOUNTS: usize = 3;

#[derive(Default)]
pub struct Topology {
    /// The prefix of every name, which must pass [`Self::check_namespace`].
    pub namespace: String,
    pub delays: BTreeSet<Duration>,
    /// The sources that have queues of Pombo's.
    pub sources: Vec<SourceSettings>,
    /// The queues that other sources read, which are someone else's to declare.
    pub foreign_queues: Vec<String>,
}

pub(crate) struct Queue {
    pub name: ShortString,
    arguments: FieldTable,
    /// Its messages are written to disk.
    pub is_persistent: bool,
}

impl Queue {
    /// Someone else's queue, which is never declared.
    pub fn foreign(name: &str) -> Self {
        Self { name: name.into(), arguments: FieldTable::default(), is_persistent: true }
    }

    fn with(mut self, argument: &str, value: AMQPValue) -> Self {
        self.arguments.insert(argument.into(), value);
        self
    }

    /// Has the broker move each message that it would drop to another queue, and keep it until that queue has it.
    fn dead_lettering_to(self, target: &Self) -> Self {
        self.dropping_into(target)
            // The broker quietly ignores this strategy unless the queue also refuses what overflows it.
            .with("x-dead-letter-strategy", text("at-least-once"))
            .refusing_overflow()
    }

    fn dropping_into(self, target: &Self) -> Self {
        self.with("x-dead-letter-exchange", text(""))
            .with("x-dead-letter-routing-key", text(target.name.as_str()))
    }

    fn expiring_after(self, wait: Duration) -> Self {
        self.with("x-message-ttl", AMQPValue::LongLongInt(wait.as_millis() as i64))
    }

    /// Under a policy that limits its length, a queue would otherwise confirm a message and drop an older one.
    fn refusing_overflow(self) -> Self {
        self.with("x-overflow", text("reject-publish"))
    }

    pub async fn declare(&self, channel: &Channel) -> Result<()> {
        self.ask(channel, QueueDeclareOptions::durable()).await.map(drop)
    }

    /// Counts the queue's ready messages and consumers. Asks again if the answer may only mean that the queue was slow
    /// to count. If the queue is missing, the broker closes the channel.
    pub async fn count(&self, channel: &Channel) -> Result<lapin::Queue> {
        let options = QueueDeclareOptions { passive: true, ..Default::default() };
        for _ in 0..RECOUNTS {
            let asked = Instant::now();
            let state = self.ask(channel, options).await?;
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

fn text(text: &str) -> AMQPValue {
    AMQPValue::LongString(text.into())
}

impl Topology {
    /// The limit on a namespace's length leaves every name within the protocol's 255 bytes.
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

    fn queue_of_type(&self, name: &str, queue_type: &str, is_persistent: bool) -> Queue {
        Queue {
            name: format!("{}.{name}", self.namespace).into(),
            arguments: FieldTable::default(),
            is_persistent,
        }
        .with("x-queue-type", text(queue_type))
    }

    pub(crate) fn queue(&self, name: &str) -> Queue {
        self.queue_of_type(name, "quorum", true)
            // Every return of a message counts against this limit, and by default RabbitMQ 4.x deletes a message after
            // 20. On 3.x, -1 would allow no return at all. Having a limit also makes a returned message keep its place.
            .with("x-delivery-limit", AMQPValue::LongInt(i32::MAX))
    }

    /// The queue of the source with this name, or of Pombo's own exchange.
    pub(crate) fn intake(&self, source: Option<&str>) -> Queue {
        self.queue(&source.map_or("intake-2".to_owned(), |source| format!("intake-2.{source}")))
            // Replicas would otherwise reorder a publisher's events.
            .with("x-single-active-consumer", AMQPValue::Boolean(true))
            .dead_lettering_to(&self.dead_letters())
    }

    pub(crate) fn intakes(&self) -> impl Iterator<Item = Queue> {
        let sources = self.sources.iter().map(|source| Some(source.name.as_str()));
        [None].into_iter().chain(sources).map(|source| self.intake(source))
    }

    /// The name of an exclusive queue. The connection that has it is the one that reads the source's foreign queue.
    pub(crate) fn turn(&self, source: &str) -> ShortString {
        format!("{}.reader.{source}", self.namespace).into()
    }

    /// What the broker takes out of the intake queues, such as a message that has expired.
    pub(crate) fn dead_letters(&self) -> Queue {
        self.queue("dead-letters").refusing_overflow()
    }

    pub(crate) fn work(&self, lane: Lane) -> Queue {
        self.queue(match lane {
            Lane::Live => "deliver",
            Lane::Bulk => "deliver.bulk",
        })
    }

    /// The way into the live lane for new jobs. A job is only a hint of what Postgres has just stored, so here it waits
    /// for no disk. One that no worker takes soon moves on to the lane's own queue, which keeps this one small.
    pub(crate) fn express(&self) -> Queue {
        self.queue_of_type("deliver.express", "classic", false)
            .expiring_after(EXPRESS_WAIT)
            .dropping_into(&self.work(Lane::Live))
    }

    /// Messages expire only at the head of a queue, so each delay has its own queue, for each lane.
    pub(crate) fn retry(&self, delay: Duration, lane: Lane) -> Queue {
        let suffix = if lane == Lane::Bulk { ".bulk" } else { "" };
        self.queue(&format!("retry.{}{suffix}", delay_name(delay)))
            .expiring_after(delay)
            .dead_lettering_to(&self.work(lane))
    }

    /// The quorum queues that no exchange feeds. A delay queue of the bulk lane is declared only when it is needed.
    pub(crate) fn inner_queues(&self) -> Vec<Queue> {
        let retries = self.delays.iter().map(|delay| self.retry(*delay, Lane::Live));
        Lane::ALL
            .map(|lane| self.work(lane))
            .into_iter()
            .chain([self.dead_letters()])
            .chain(retries)
            .collect()
    }
}

/// A delay in the largest unit that divides it, up to hours: `5m`, `125m`, `24h`.
fn delay_name(delay: Duration) -> String {
    let millis = delay.as_millis();
    let units = [(3_600_000, "h"), (60_000, "m"), (1000, "s")];
    let (length, unit) =
        units.into_iter().find(|(length, _)| millis.is_multiple_of(*length)).unwrap_or((1, "ms"));
    format!("{}{unit}", millis / length)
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
