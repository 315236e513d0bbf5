//! The queue of messages that could not become events.

use std::time::{Duration, Instant};

use lapin::message::Delivery;
use lapin::options::{BasicAckOptions, BasicGetOptions};
use lapin::protocol::constants::REPLY_SUCCESS;
use lapin::types::generation::gen_value;
use lapin::types::{FieldTable, ShortString};
use lapin::{BasicProperties, Channel};
use pombo_core::{Time, ids};

use crate::publish::{Outgoing, Publisher};
use crate::topology::{Topology, text};
use crate::{Arrival, Broker, Result, in_time};

const REASON: &str = "x-pombo-reason";
const ID: &str = "x-pombo-id";
const AT: &str = "x-pombo-rejected-at";
const SOURCE: &str = "x-pombo-source";
pub(crate) const ROUTING_KEY: &str = "x-pombo-routing-key";

/// The broker would act on these again: the first two route a copy elsewhere.
const BROKER_HEADERS: [&str; 3] = ["CC", "BCC", "x-delivery-count"];
const MAX_REASON_LENGTH: usize = 1000;
/// Of the one frame that holds a message's properties: enough for all but the publisher's headers.
const RESERVED_BYTES: usize = 7 << 10;
/// Of a body, for a list.
const PEEK_BYTES: usize = 4 << 10;

pub struct Rejected {
    pub id: String,
    pub at: Option<Time>,
    pub reason: String,
    /// `None` for Pombo's own exchange.
    pub source: Option<String>,
    pub routing_key: String,
    pub message_id: Option<String>,
    pub size: usize,
    /// The first 4 KiB.
    pub body: Vec<u8>,
}

impl Rejected {
    fn read(arrival: &Arrival) -> Self {
        let mut published = arrival.published();
        Self {
            id: published.headers.remove(ID).unwrap_or_default(),
            at: published.headers.get(AT).and_then(|at| at.parse().ok()),
            reason: published.headers.remove(REASON).unwrap_or_default(),
            source: published.headers.remove(SOURCE).filter(|source| !source.is_empty()),
            routing_key: published.routing_key,
            message_id: published.message_id,
            size: published.body.len(),
            body: published.body.iter().copied().take(PEEK_BYTES).collect(),
        }
    }
}

pub(crate) fn copy(
    topology: &Topology,
    arrival: &Arrival,
    source: Option<&str>,
    reason: &str,
    retention: Duration,
    frame_max: usize,
) -> Outgoing {
    let properties = republishable(&arrival.0);
    let original = properties.headers().clone().unwrap_or_default();
    let mut headers = smallest(&original, frame_max.saturating_sub(RESERVED_BYTES));
    let mut reason: String = reason.chars().take(MAX_REASON_LENGTH).collect();
    if headers.inner().len() < original.inner().len() {
        reason.push_str(" (and its largest headers did not fit in this copy)");
    }
    headers.insert(REASON.into(), text(&reason));
    headers.insert(ID.into(), text(&ids::generate("rej")));
    headers.insert(AT.into(), text(&Time::now().to_string()));
    headers.insert(SOURCE.into(), text(source.unwrap_or_default()));
    headers
        .insert(ROUTING_KEY.into(), text(ShortString::truncated(arrival.published().routing_key).as_str()));
    let properties =
        properties.with_headers(headers).with_expiration(retention.as_millis().to_string().into());
    Outgoing { queue: topology.rejected(), body: arrival.0.data.clone(), properties }
}

/// As many headers as fit in `room` bytes.
fn smallest(headers: &FieldTable, mut room: usize) -> FieldTable {
    let size = |value| Some(gen_value(value)(Vec::new().into()).ok()?.position as usize);
    let mut sized: Vec<_> = (headers.into_iter())
        .filter_map(|(name, value)| Some((1 + name.len() + size(value)?, name, value)))
        .collect();
    sized.sort_by_key(|(size, ..)| *size);
    let mut kept = FieldTable::default();
    for (size, name, value) in sized {
        let Some(left) = room.checked_sub(size) else { break };
        room = left;
        kept.insert(name.clone(), value.clone());
    }
    kept
}

/// Every property but the expiration, and the `user_id`, which the broker refuses from any other user.
fn republishable(delivery: &Delivery) -> BasicProperties {
    let original = &delivery.properties;
    let mut headers = original.headers().as_ref().map(|headers| headers.inner().clone()).unwrap_or_default();
    headers.retain(|name, _| !BROKER_HEADERS.contains(&name.as_str()));
    let mut copy = BasicProperties::default().with_headers(FieldTable::from(headers));
    macro_rules! keep {
        ($($get:ident $set:ident),+) => {$(
            if let Some(value) = original.$get() {
                copy = copy.$set(value.to_owned());
            }
        )+};
    }
    keep!(
        content_type with_content_type, content_encoding with_content_encoding, priority with_priority,
        correlation_id with_correlation_id, reply_to with_reply_to, message_id with_message_id,
        timestamp with_timestamp, kind with_type, app_id with_app_id
    );
    copy
}

impl Broker {
    /// The oldest messages, oldest first. They stay in the queue.
    pub async fn peek_rejected(&self, limit: usize) -> Result<Vec<Rejected>> {
        let mut reader = Reader::open(self).await?;
        let mut found = Vec::new();
        while found.len() < limit
            && let Some(arrival) = reader.next().await?
        {
            found.push(Rejected::read(&arrival));
        }
        reader.close().await.map(|()| found)
    }

    /// Sends the messages with these ids, or all, back to their intake queues. Returns how many.
    pub async fn requeue_rejected(&self, ids: Option<&[String]>) -> Result<u64> {
        let (mut reader, mut publisher, mut moved) = (Reader::open(self).await?, Publisher::new(self), 0);
        let topology = &self.0.topology;
        while ids.is_none_or(|ids| moved < ids.len())
            && let Some(arrival) = reader.next().await?
        {
            let Rejected { id, source, .. } = Rejected::read(&arrival);
            // One whose source is no longer configured has nowhere to go.
            let intake = topology.intakes().find(|known| known.map(|known| &known.name) == source.as_ref());
            let Some(intake) = intake.filter(|_| ids.is_none_or(|ids| ids.contains(&id))) else { continue };
            let (properties, Arrival(delivery)) = (republishable(&arrival.0), arrival);
            publisher
                .publish(&[Outgoing { queue: topology.intake(intake), body: delivery.data, properties }])
                .await?;
            in_time(delivery.acker.ack(BasicAckOptions::default())).await?;
            reader.held -= 1;
            moved += 1;
        }
        reader.close().await.map(|()| moved as u64)
    }
}

/// Reads what was in the queue when it began, so that a message which is rejected again is not met twice.
struct Reader<'a> {
    broker: &'a Broker,
    channel: Channel,
    left: u32,
    /// Read, and not acked.
    held: u32,
}

impl<'a> Reader<'a> {
    async fn open(broker: &'a Broker) -> Result<Self> {
        let channel = broker.0.consuming.channel().await?;
        Ok(Self { left: broker.0.topology.rejected().depth(&channel).await?, broker, channel, held: 0 })
    }

    async fn next(&mut self) -> Result<Option<Arrival>> {
        if self.left == 0 {
            return Ok(None);
        }
        let queue = self.broker.0.topology.rejected().name;
        let message = in_time(self.channel.basic_get(queue, BasicGetOptions::default())).await?;
        self.left = if message.is_some() { self.left - 1 } else { 0 };
        self.held += u32::from(message.is_some());
        Ok(message.map(|message| Arrival(message.delivery)))
    }

    /// Returns what was not acked to the queue, and waits to see it there: the broker answers a close before that,
    /// and the next reader would miss it. Not for long, since messages also expire or go to another reader.
    async fn close(self) -> Result<()> {
        in_time(self.channel.close(REPLY_SUCCESS, "done".into())).await?;
        let (queue, channel) = (self.broker.0.topology.rejected(), self.broker.0.consuming.channel().await?);
        let deadline = Instant::now() + Duration::from_secs(2);
        while queue.depth(&channel).await? < self.left + self.held && Instant::now() < deadline {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Ok(())
    }
}
