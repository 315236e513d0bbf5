//! A message as its publisher sent it, and what can be told of one that is no event.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Read;
use std::time::Duration;

use flate2::read::{MultiGzDecoder, ZlibDecoder};

use crate::event::{Defaults, MAX_EVENT_BYTES, MAX_SUBJECTS, NewEvent, check_size};
use crate::ids::check_label;
use crate::json::{Kind, Node};
use crate::{Fault, Invalid, Json, TenantId};

/// A message, as far as events are made from it.
#[derive(Debug, Default)]
pub struct Published<'a> {
    pub body: &'a [u8],
    pub content_encoding: Option<String>,
    pub routing_key: String,
    pub message_id: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub timestamp: Option<String>,
}

enum Compression {
    Gzip,
    Zlib,
}

impl Published<'_> {
    /// Reads a message whose body is the event, as those of Pombo's own exchange are.
    pub fn event(&self, retention: Duration) -> Result<NewEvent, Invalid> {
        NewEvent::parse(&self.plain_body()?, self.defaults(), retention)
    }

    pub(super) fn defaults(&self) -> Defaults<'_> {
        Defaults {
            tenant: self.headers.get("tenant").map(String::as_str),
            event_type: Some(self.routing_key.as_str()).filter(|key| !key.is_empty()),
            id: self.message_id.as_deref(),
            ..Defaults::default()
        }
    }

    /// Whom such a message is about.
    pub fn about(&self) -> About {
        let about = self.json_body().map(|event| About::read(&event)).unwrap_or_default();
        About {
            tenant: about.tenant.or_else(|| TenantId::customer(self.headers.get("tenant")?).ok()),
            event_id: about.event_id.or_else(|| self.message_id.clone()),
            ..about
        }
    }

    pub(super) fn json_body(&self) -> Result<Json, Invalid> {
        Json::parse(&self.plain_body()?)
    }

    pub fn is_compressed(&self) -> bool {
        self.compression().is_some()
    }

    /// The body, inflated no further than an event's limit.
    fn plain_body(&self) -> Result<Cow<'_, [u8]>, Invalid> {
        let inflater: Box<dyn Read> = match self.compression() {
            None => return check_size(self.body).map(|()| self.body.into()),
            Some(Compression::Gzip) => Box::new(MultiGzDecoder::new(self.body)),
            Some(Compression::Zlib) => Box::new(ZlibDecoder::new(self.body)),
        };
        let mut plain = Vec::new();
        let inflated = inflater.take(MAX_EVENT_BYTES as u64 + 1).read_to_end(&mut plain);
        inflated
            .map_err(|error| Invalid::new("", format!("the body is not compressed as it says: {error}")))?;
        if plain.len() > MAX_EVENT_BYTES {
            return Err(
                Invalid::new("", "the body inflates past the limit of 1 MiB").because(Fault::TooLarge)
            );
        }
        Ok(plain.into())
    }

    fn compression(&self) -> Option<Compression> {
        // Celery says so in a header of its own, and what it calls gzip is zlib.
        if self.headers.get("compression").is_some_and(|name| name == "application/x-gzip") {
            return Some(Compression::Zlib);
        }
        // Spring AMQP adds the charset, as in `gzip, UTF-8`. Many clients give only a charset.
        match self.content_encoding.as_ref()?.split([',', ':']).next()?.trim().to_ascii_lowercase().as_str() {
            "gzip" | "x-gzip" => Some(Compression::Gzip),
            "deflate" => Some(Compression::Zlib),
            _ => None,
        }
    }
}

/// As much as can be told of a message that is not a valid event, so that an erasure finds it.
#[derive(Debug, Default)]
pub struct About {
    pub tenant: Option<TenantId>,
    pub event_id: Option<String>,
    pub subjects: Vec<String>,
}

impl About {
    pub(super) fn read(event: &Json) -> Self {
        let event = event.node();
        let label = |node: &Node<'_>| {
            let text = node.text().or((node.kind() == Kind::Number).then(|| node.raw().into()))?;
            check_label("", &text).is_ok().then(|| text.into_owned())
        };
        let subjects = event.child("subjects").map_or(&[][..], Node::items);
        Self {
            tenant: event.child("tenant").and_then(label).and_then(|name| TenantId::customer(&name).ok()),
            event_id: event.child("id").and_then(label),
            subjects: subjects.iter().take(MAX_SUBJECTS).filter_map(label).collect(),
        }
    }
}
