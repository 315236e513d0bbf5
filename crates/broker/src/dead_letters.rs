//! Messages that left an intake queue without ingest taking them: where each was, and why it left.

use lapin::types::AMQPValue;
use pombo_core::Time;

use crate::message::header_text;
use crate::{Broker, Intake, Message};

pub struct DeadLetter {
    pub message: Message,
    /// The source whose queue the message left. `None` for Pombo's own exchange.
    pub source: Option<String>,
    pub reason: String,
    /// The message's id and time of rejection, if release 0.1.0 rejected it.
    pub rejected_as: Option<(String, Time)>,
}

impl Intake {
    /// Reads a message of [`Broker::dead_letters`].
    pub fn dead_letter(&self, message: Message) -> DeadLetter {
        if self.is_former() { rejected_earlier(message) } else { self.broker.dropped(message) }
    }
}

impl Broker {
    fn dropped(&self, mut message: Message) -> DeadLetter {
        // The broker lists the latest death first.
        let deaths = message.header("x-death").and_then(AMQPValue::as_array);
        let death = deaths.and_then(|deaths| deaths.as_slice().first()?.as_field_table());
        let field = |name: &str| death?.inner().get(name);

        let reason = match field("reason").and_then(header_text).as_deref() {
            Some("expired") => {
                "it expired before ingest took it, by its `expiration` or a policy's `message-ttl`"
            }
            Some("delivery_limit") => {
                "it went back to its queue more often than a policy's `delivery-limit` allows"
            }
            Some("maxlen") => "it was pushed out of its queue by a policy's `max-length`",
            _ => "the broker took it out of its queue",
        };
        let prefix = self.0.topology.intake(Some("")).name;
        let queue = field("queue").and_then(header_text);
        let source = queue.and_then(|queue| Some(queue.strip_prefix(prefix.as_str())?.to_owned()));
        let routing_key =
            field("routing-keys").and_then(|keys| header_text(keys.as_array()?.as_slice().first()?));
        if let Some(original) = routing_key {
            message.routing_key = original;
        }
        DeadLetter { message, source, reason: reason.to_owned(), rejected_as: None }
    }
}

fn rejected_earlier(message: Message) -> DeadLetter {
    let header = |name| message.header(name).and_then(header_text);
    let at = header("x-pombo-rejected-at").and_then(|at| at.parse().ok());
    DeadLetter {
        source: header("x-pombo-source").filter(|source| !source.is_empty()),
        reason: header("x-pombo-reason")
            .unwrap_or_else(|| "it was in the queue of rejected messages".to_owned()),
        rejected_as: header("x-pombo-id").zip(at),
        message,
    }
}
