//! Consumes an intake queue, in order, or the dead letters of all of them.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use lapin::message::Delivery;
use lapin::options::{BasicAckOptions, QueueDeclareOptions};
use lapin::protocol::AMQPSoftError;
use lapin::protocol::constants::REPLY_SUCCESS;
use lapin::types::{FieldTable, ShortString};
use lapin::{Acker, Channel, Connection, Consumer};
use pombo_core::source::SourceSettings;
use tokio::time::{sleep, timeout};

use crate::former::QUIET;
use crate::topology::Queue;
use crate::window::Window;
use crate::{Broker, Error, Message, Result, in_time, work};

/// Twice a batch, so that the next one arrives while this one is stored.
const PREFETCH: u16 = 512;
/// What the queues of one process share, and the least that each gets.
const ALL_WINDOWS_BYTES: usize = 16 << 20;
const SMALLEST_WINDOW_BYTES: usize = 1 << 20;
const BATCH_BYTES: usize = 2 << 20;
/// The broker logs each refusal.
const ASK_FOR_TURN_EVERY: Duration = Duration::from_secs(5);

pub struct Intake {
    pub(crate) broker: Broker,
    connection: Connection,
    window: Arc<Window>,
    channel: Channel,
    queue: Queue,
    consumer: Consumer,
    kind: Kind,
    /// The last message of the batch in hand, and the batch's length.
    unacked: Option<(Acker, usize)>,
}

enum Kind {
    Current,
    /// A queue of an earlier release, which is deleted once it is empty. A source's may have bindings that nobody
    /// knows, and so never be empty. After `left` more messages, it has only what its successor has too.
    Former {
        left: Option<usize>,
    },
}

impl Broker {
    /// Subscribes to a source's queue, or with `None` to that of Pombo's own exchange.
    pub async fn intake(&self, source: Option<&SourceSettings>) -> Result<Intake> {
        let topology = &self.0.topology;
        if let Some(SourceSettings { name, queue: Some(queue), .. }) = source {
            let (connection, window) = self.connect_for_intake().await?;
            wait_for_turn(&connection, topology.turn(name)).await?;
            return self.subscribe_on(connection, window, Queue::foreign(queue), Kind::Current).await;
        }
        if let Some(former) = self.unbind_former(source).await? {
            let mut intake = self.subscribe(former, Kind::Former { left: None }).await?;
            // This consumer's own connection may be too full to hear the answer.
            let state = intake.queue.count(&self.0.consuming.channel().await?).await?;
            // The count leaves out what the active consumer holds, and what was on its way to the queue.
            let left = state.message_count() as usize + 2 * usize::from(PREFETCH);
            intake.kind =
                Kind::Former { left: Some(left).filter(|_| source.is_some() && state.consumer_count() > 0) };
            return Ok(intake);
        }
        topology.declare_intake(&self.0.consuming.channel().await?, source, &[]).await?;
        self.subscribe(topology.intake(source.map(|source| source.name.as_str())), Kind::Current).await
    }

    /// Subscribes to the messages that [`Intake::dead_letter`] reads.
    pub async fn dead_letters(&self) -> Result<Intake> {
        let former = self.0.topology.former_rejected();
        let current = self.0.topology.dead_letters();
        if self.find_queue(&former).await?.is_some() {
            return self.subscribe(former, Kind::Former { left: None }).await;
        }
        current.declare(&self.0.consuming.channel().await?).await?;
        self.subscribe(current, Kind::Current).await
    }

    async fn subscribe(&self, queue: Queue, kind: Kind) -> Result<Intake> {
        let (connection, window) = self.connect_for_intake().await?;
        self.subscribe_on(connection, window, queue, kind).await
    }

    async fn connect_for_intake(&self) -> Result<(Connection, Arc<Window>)> {
        let queues = self.0.topology.sources.len() + self.0.topology.foreign_queues.len() + 2;
        let window = Arc::new(Window::new((ALL_WINDOWS_BYTES / queues).max(SMALLEST_WINDOW_BYTES)));
        Ok((self.0.consuming.connect("pombo intake", Some(window.clone())).await?, window))
    }

    async fn subscribe_on(
        &self,
        connection: Connection,
        window: Arc<Window>,
        queue: Queue,
        kind: Kind,
    ) -> Result<Intake> {
        let channel = in_time(connection.create_channel()).await?;
        let consumer = work::consume(&channel, &queue, PREFETCH).await?;
        Ok(Intake { broker: self.clone(), connection, window, channel, queue, consumer, kind, unacked: None })
    }
}

/// Pombo cannot make another's queue give its messages to one consumer at a time, and replicas that shared them would
/// reorder them. So a replica reads only while its connection has this exclusive queue.
async fn wait_for_turn(connection: &Connection, turn: ShortString) -> Result<()> {
    let exclusive = QueueDeclareOptions { exclusive: true, ..Default::default() };
    loop {
        // A refusal closes its channel.
        let channel = in_time(connection.create_channel()).await?;
        match in_time(channel.queue_declare(turn.clone(), exclusive, FieldTable::default())).await {
            Err(error) if error.is_refusal(AMQPSoftError::RESOURCELOCKED) => sleep(ASK_FOR_TURN_EVERY).await,
            declared => return declared.map(drop),
        }
    }
}

impl Intake {
    pub(crate) fn is_former(&self) -> bool {
        matches!(self.kind, Kind::Former { .. })
    }

    /// Waits for a message, and takes with it those that have already arrived. The previous batch must have been
    /// acked. `None` says to subscribe again, since this queue may have been replaced.
    pub async fn next_batch(&mut self) -> Result<Option<Vec<Message>>> {
        let first = if self.is_former() { self.next_of_former().await? } else { Some(self.next().await?) };
        let Some(mut delivery) = first else { return Ok(None) };
        let mut batch = Vec::new();
        let mut bytes = 0;
        loop {
            bytes += delivery.data.len();
            batch.push(Message::take_from(&mut delivery));
            let has_room =
                bytes < BATCH_BYTES.min(self.window.capacity / 2) && batch.len() < usize::from(PREFETCH / 2);
            match has_room.then(|| tokio::task::unconstrained(self.consumer.next()).now_or_never()) {
                Some(Some(Some(next))) => delivery = next?,
                _ => break,
            }
        }
        self.unacked = Some((delivery.acker, batch.len()));
        Ok(Some(batch))
    }

    async fn next(&mut self) -> Result<Delivery> {
        loop {
            match timeout(work::LONGEST_SILENCE, self.consumer.next()).await {
                Ok(delivery) => return Ok(delivery.ok_or(Error::Closed)??),
                Err(_) if self.queue.count(&self.channel).await?.consumer_count() == 0 => {
                    return Err(Error::Closed);
                }
                Err(_) => {}
            }
        }
    }

    async fn next_of_former(&mut self) -> Result<Option<Delivery>> {
        if !matches!(self.kind, Kind::Former { left: Some(0) }) {
            // Messages that were sent before one count arrive before the next. So two counts, each followed by
            // silence, show that none is on its way.
            for counts_left in (0..=2).rev() {
                if let Ok(delivery) = timeout(QUIET, self.consumer.next()).await {
                    return Ok(delivery.transpose()?);
                }
                if counts_left > 0 && !self.queue.has_nothing_elsewhere(&self.channel).await? {
                    return Ok(None);
                }
            }
        }
        self.queue.delete(&self.broker.0.consuming.channel().await?).await?;
        Ok(None)
    }

    /// Acks the whole of the last batch.
    pub async fn ack(&mut self) -> Result<()> {
        let Some((last, count)) = self.unacked.take() else { return Ok(()) };
        let is_sent = in_time(last.ack(BasicAckOptions { multiple: true })).await?;
        if !is_sent {
            return Err(Error::Closed);
        }
        self.window.release(count);
        if let Kind::Former { left: Some(left) } = &mut self.kind {
            *left = left.saturating_sub(count);
        }
        Ok(())
    }

    /// Returns what was not acked, and only then lets another consumer start. A cancel would do it the other way
    /// round, and reorder events.
    pub async fn close(self) {
        self.window.close();
        in_time(self.channel.close(REPLY_SUCCESS, "stopping".into())).await.ok();
        in_time(self.connection.close(REPLY_SUCCESS, "stopping".into())).await.ok();
    }
}
