//! Consumes a work queue.

use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::Fuse;
use futures_util::{FutureExt, StreamExt};
use lapin::options::{BasicAckOptions, BasicCancelOptions, BasicConsumeOptions, BasicQosOptions};
use lapin::types::FieldTable;
use lapin::{Acker, Channel, Consumer};
use pombo_core::job::{Lane, Message};
use pombo_core::keyring::Keyring;

use crate::topology::Queue;
use crate::{Broker, Result, in_time};

/// When a quorum queue is deleted and at once declared again, the broker may tell its consumers nothing. So a subscription
/// that is silent for this long is checked or renewed.
pub(crate) const LONGEST_SILENCE: Duration = Duration::from_secs(10);

/// A queue that workers get jobs from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feed {
    Lane(Lane),
    /// The live lane's newest jobs.
    Express,
}

pub struct WorkQueue {
    feed: Feed,
    keyring: Keyring,
    /// Fused, since the stream tells its end only once, and [`Self::arrived`] may be the caller that hears it.
    consumer: Fuse<Consumer>,
    /// Shared with each receipt, which both keeps it open and counts the receipts.
    channel: Arc<Channel>,
    prefetch: u16,
}

pub struct Work {
    pub message: Message,
    pub redelivered: bool,
    pub receipt: Arc<Receipt>,
}

/// Acks its message when dropped. Each job of the message keeps the receipt until Postgres has moved that job's row.
pub struct Receipt {
    acker: Acker,
    channel: Arc<Channel>,
}

impl Drop for Receipt {
    fn drop(&mut self) {
        let acker = self.acker.clone();
        let channel = self.channel.clone();
        // If the ack is lost the message comes again, and its jobs then lose their claims.
        tokio::spawn(async move {
            acker.ack(BasicAckOptions::default()).await.ok();
            drop(channel);
        });
    }
}

impl Broker {
    pub async fn work(&self, feed: Feed) -> Result<WorkQueue> {
        // The live lane's messages are small, and must keep moving while some of them wait for slow receivers.
        let prefetch = if feed == Feed::Lane(Lane::Bulk) { 128 } else { 1024 };
        let channel = self.0.consuming.channel().await?;
        let queue = match feed {
            Feed::Lane(lane) => self.0.topology.work(lane),
            Feed::Express => self.0.topology.express(),
        };
        queue.declare(&channel).await?;
        let consumer = consume(&channel, &queue, prefetch).await?;
        Ok(WorkQueue {
            feed,
            keyring: self.0.keyring.clone(),
            consumer: consumer.fuse(),
            channel: Arc::new(channel),
            prefetch,
        })
    }
}

pub(crate) async fn consume(channel: &Channel, queue: &Queue, prefetch: u16) -> Result<Consumer> {
    in_time(channel.basic_qos(prefetch, BasicQosOptions::default())).await?;
    let options = BasicConsumeOptions::default();
    let arguments = FieldTable::default();
    in_time(channel.basic_consume(queue.name.clone(), "".into(), options, arguments)).await
}

impl WorkQueue {
    /// `None` once the subscription has ended, for whatever reason.
    pub async fn next(&mut self) -> Option<Work> {
        loop {
            // A lane's markers reach every worker that has room, so silence is reason enough to subscribe again.
            let delivery = match tokio::time::timeout(LONGEST_SILENCE, self.consumer.next()).await {
                Ok(delivery) => delivery?.ok()?,
                Err(_) if self.feed == Feed::Express || self.is_near_prefetch() => continue,
                Err(_) => return None,
            };
            let receipt = Arc::new(Receipt { acker: delivery.acker, channel: self.channel.clone() });
            match Message::decode(&delivery.data, &self.keyring) {
                Ok(message) => return Some(Work { message, redelivered: delivery.redelivered, receipt }),
                Err(error) => tracing::warn!(%error, "dropped a message that is not a job"),
            }
        }
    }

    /// The next message, if that takes no wait.
    pub fn arrived(&mut self) -> Option<Work> {
        self.next().now_or_never().flatten()
    }

    /// Whether so many messages are unacked that the broker will soon stop sending.
    pub fn is_near_prefetch(&self) -> bool {
        Arc::strong_count(&self.channel) > usize::from(self.prefetch) * 3 / 4
    }

    /// Asks for no more messages. [`Self::next`] still gives those that have arrived.
    pub async fn cancel(&self) -> Result<()> {
        in_time(self.channel.basic_cancel(self.consumer.get_ref().tag(), BasicCancelOptions::default())).await
    }
}
