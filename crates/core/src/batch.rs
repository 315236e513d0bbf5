//! Many events in one request: how the request names them, and how many fit.

use std::borrow::Cow;

use http::{HeaderName, HeaderValue};
use percent_encoding::{AsciiSet, utf8_percent_encode};
use sha2::{Digest, Sha256};

use crate::Json;
use crate::event::Event;
use crate::ids::MAX_NAME_LENGTH;
use crate::versions::Versioned;

/// Lists the events' ids, in the order of the body. A retry may group the events otherwise, and not every profile's
/// body has an id, so this is how a receiver drops repeats.
pub(crate) const EVENT_IDS: HeaderName = HeaderName::from_static("webhook-event-ids");
pub(crate) const EVENT_IDS_SPELLING: &str = "Webhook-Event-Ids";
/// Leaves room for the other headers, within the 8 KiB at which common servers refuse a request.
const MAX_EVENT_IDS_BYTES: usize = 6 << 10;
/// The most that nginx takes by default.
const MAX_BODY_BYTES: usize = 1 << 20;

pub(crate) struct Batch {
    /// Takes an event's place in the profile's headers. Its id is a hash of `event_ids`, so a signature that covers
    /// the id covers those too.
    pub stand_in: Event,
    pub event_ids: HeaderValue,
}

impl Batch {
    pub fn of(events: &[Versioned<'_>]) -> Self {
        let ids = events.iter().map(|each| listed(&each.event.id)).collect::<Vec<_>>().join(",");
        let stand_in = Event {
            id: format!("batch_{}", hex::encode(&Sha256::digest(&ids)[..16])),
            event_type: "batch".to_owned(),
            created_at: events[0].event.created_at,
            data: Json::of(&()),
            context: None,
            key: None,
            channels: Vec::new(),
            traceparent: None,
        };
        Self { stand_in, event_ids: ids.try_into().expect("an id is visible ASCII") }
    }
}

fn listed(id: &str) -> Cow<'_, str> {
    const ESCAPED: &AsciiSet = &AsciiSet::EMPTY.add(b',').add(b'%');
    utf8_percent_encode(id, ESCAPED).into()
}

/// What the events of a batch take so far.
#[derive(Default)]
pub struct Fill {
    body_bytes: usize,
    id_bytes: usize,
}

impl Fill {
    /// Counts one more event, and says whether it fits. The first always does. `id` is `None` if it is not known yet.
    pub fn add(&mut self, id: Option<&str>, largest_body: usize) -> bool {
        let is_first = self.body_bytes == 0;
        self.body_bytes += largest_body + 2;
        self.id_bytes += id.map_or(MAX_NAME_LENGTH, |id| listed(id).len()) + 1;
        is_first || (self.body_bytes <= MAX_BODY_BYTES && self.id_bytes <= MAX_EVENT_IDS_BYTES)
    }
}
