//! What travels through the work queues and the delay queues.
//!
//! A message is a format byte and then postcard, which is sealed if it carries an event. Messages outlive an upgrade,
//! so a change to these types needs a new format byte, and the old one must still be read.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::delivery::Place;
use crate::event::Event;
use crate::keyring::{Compression, Keyring};
use crate::{EndpointKey, Invalid, Stamp, TenantId, Time};

const PLAIN: u8 = 1;
const SEALED: u8 = 2;
/// A message can hold events of many tenants, so it is sealed for a name that none can have.
const OWNER: &str = "_jobs";

/// A larger event travels by its key, and the worker reads it from Postgres.
pub const MAX_INLINE_BYTES: usize = 16 << 10;

/// How long a job of the live lane may wait in the express queue, before it moves to the lane's own.
pub const EXPRESS_WAIT: Duration = Duration::from_secs(5);

/// The two work queues. A tenant's burst takes the second, so that it is never ahead of other tenants' events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    Live,
    Bulk,
}

impl Lane {
    pub const ALL: [Self; 2] = [Self::Live, Self::Bulk];

    pub fn place(self) -> Place {
        match self {
            Self::Live => Place::Live,
            Self::Bulk => Place::Bulk,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Message {
    Hints(Vec<Hint>),
    /// Published at this time, by the database's clock. When a marker comes out of a queue, so has every job that
    /// was ahead of it, which is how the sweeper tells a lost job from a late one.
    Marker(Time),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Hint {
    Due(Due),
    /// This paced endpoint has new held deliveries. Workers also poll for those, so this only saves the wait.
    Held {
        tenant: TenantId,
        version: i64,
        endpoint: EndpointKey,
    },
}

/// The deliveries of one event that are due.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Due {
    pub tenant: TenantId,
    /// The tenant's version, as the publisher knew it.
    pub version: i64,
    pub stamp: Stamp,
    pub endpoints: Vec<EndpointKey>,
    /// Zero for a first attempt.
    pub generation: i32,
    /// The event's size, so that a worker can make room for it before reading it.
    pub bytes: usize,
    /// Only for a first attempt, so that no payload waits in a delay queue.
    pub event: Option<Arc<Event>>,
}

impl Hint {
    /// How many deliveries the hint stands for.
    pub fn jobs(&self) -> usize {
        match self {
            Self::Due(due) => due.endpoints.len(),
            Self::Held { .. } => 1,
        }
    }

    /// Roughly how many bytes the hint takes.
    pub fn size(&self) -> usize {
        const OVERHEAD: usize = 128;
        match self {
            Self::Due(Due { event: Some(event), .. }) => OVERHEAD + event.size(),
            _ => OVERHEAD,
        }
    }
}

impl Message {
    pub fn encode(&self, keyring: &Keyring) -> Vec<u8> {
        let plain = postcard::to_extend(self, vec![PLAIN]).expect("a vector has room for any message");
        let has_event = |hint: &Hint| matches!(hint, Hint::Due(due) if due.event.is_some());
        match self {
            Self::Hints(hints) if hints.iter().any(has_event) => {
                [&[SEALED][..], &keyring.seal(OWNER, &plain[1..], Compression::None)].concat()
            }
            _ => plain,
        }
    }

    pub fn decode(bytes: &[u8], keyring: &Keyring) -> Result<Self, Invalid> {
        let parse = |plain: &[u8]| postcard::from_bytes(plain).map_err(|error| Invalid::new("", error));
        match bytes.split_first() {
            Some((&PLAIN, plain)) => parse(plain),
            Some((&SEALED, sealed)) => {
                parse(&keyring.open(OWNER, sealed).map_err(|error| Invalid::new("", error))?)
            }
            _ => Err(Invalid::new("", "unknown job format")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::{json, keyring, refusal};

    /// If this fails, jobs that wait in a queue during an upgrade could no longer be read.
    #[test]
    fn the_format_is_pinned() {
        let tenant = TenantId::customer("acme").unwrap();
        let version = 3;
        let created_at = "1970-01-01T00:00:01Z".parse().unwrap();
        let data = json("1.10");
        let context = Some(json("{}"));
        let traceparent = Some("tp".into());
        let event = Some(
            Event {
                id: "e1".into(),
                event_type: "a.b".into(),
                created_at,
                data,
                context,
                key: None,
                channels: Vec::new(),
                traceparent,
            }
            .into(),
        );
        let endpoints = vec![EndpointKey(1), EndpointKey(2)];
        let due = Due {
            tenant: tenant.clone(),
            version,
            stamp: Stamp(1000),
            endpoints,
            generation: 4,
            bytes: 6,
            event,
        };
        let pinned: [(Message, &[u8]); 3] = [
            (
                Message::Hints(vec![Hint::Due(due)]),
                b"\x01\x00\x01\x00\x04acme\x06\xd0\x0f\x02\x02\x04\x08\x06\x01\x02e1\x03a.b\x80\x89\x7a\x041.10\x01\x02{}\x01\x02tp",
            ),
            (
                Message::Hints(vec![Hint::Held { tenant, version, endpoint: EndpointKey(1) }]),
                b"\x01\x00\x01\x01\x04acme\x06\x02",
            ),
            (Message::Marker(created_at), b"\x01\x01\x80\x89\x7a"),
        ];
        let keyring = keyring();
        for (index, (message, bytes)) in pinned.into_iter().enumerate() {
            let encoded = message.encode(&keyring);
            let has_event = index == 0;
            if has_event {
                assert_eq!(encoded[0], 2);
                assert_eq!(keyring.open("_jobs", &encoded[1..]).unwrap(), bytes[1..]);
            } else {
                assert_eq!(encoded, bytes);
            }
            assert_eq!(Message::decode(&encoded, &keyring).as_ref(), Ok(&message));
            assert_eq!(Message::decode(bytes, &keyring), Ok(message));
            assert!((0..bytes.len()).all(|length| Message::decode(&bytes[..length], &keyring).is_err()));
        }
        refusal(Message::decode(b"\x03\x01\x00", &keyring), "", "unknown job format");
    }
}
