//! Profiles: the wire format that receivers see. Profiles are data, and the built-in ones are in `profiles.toml`.

mod definition;
mod registry;
mod signature;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;
use std::time::Duration;

use http::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use http::{HeaderName, HeaderValue};
use percent_encoding::{AsciiSet, utf8_percent_encode};
use pombo_signature::{Key, Message, Scheme};
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::event::Event;
use crate::json::Node;
use crate::template::{Growth, Template};
use crate::{Invalid, Json, TenantId, vault};

pub use definition::Definition;
pub use registry::Profiles;
pub use signature::Signature;

pub const MAX_SECRET_BYTES: usize = 1024;
pub const MAX_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_DELAY: Duration = Duration::from_secs(365 * 24 * 3600);

/// What a body template can read. Headers get the first five, which are always fit for a header.
const ROOTS: [&str; 7] = ["id", "type", "tenant", "created_at", "created_unix", "data", "context"];
const HEADER_ROOTS: usize = 5;

/// Headers that frame the request, which neither a profile nor an endpoint may set.
const RESERVED_HEADERS: [&str; 12] = [
    "connection",
    "content-encoding",
    "content-length",
    "expect",
    "host",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

pub struct Profile {
    pub name: String,
    pub definition: Definition,
    /// Identifies the definition, so that the log can rebuild a request after the profile has changed.
    pub fingerprint: i64,
    /// The waits between attempts.
    pub retry: Vec<Duration>,
    body: Template,
    pub headers: Vec<Header>,
}

pub struct Header {
    /// The name in the profile's own letter case.
    pub spelling: String,
    pub name: HeaderName,
    value: Content,
}

impl Header {
    /// Whether an endpoint may send a header of its own in this one's place.
    pub fn is_replaceable(&self) -> bool {
        [CONTENT_TYPE, USER_AGENT, ACCEPT].contains(&self.name)
    }
}

enum Content {
    Fixed(HeaderValue),
    Template(Template),
    Id,
    Timestamp,
    Signature,
}

impl Profile {
    pub fn new(name: &str, definition: Definition) -> Result<Self, Invalid> {
        let retry: Vec<Duration> = definition.retry.iter().map(|delay| **delay).collect();
        if retry
            .iter()
            .any(|delay| delay.is_zero() || delay.subsec_nanos() % 1_000_000 != 0 || *delay > MAX_DELAY)
        {
            return Err(Invalid::new("retry", "each delay must be whole milliseconds, from 1ms to 365d"));
        }
        if definition.timeout.is_zero() || definition.timeout > MAX_TIMEOUT {
            return Err(Invalid::new("timeout", "must be more than zero, and 2m at most"));
        }
        definition.signature.check().map_err(|error| error.within("signature"))?;
        let body = Json::parse(definition.body.as_bytes()).and_then(|json| compile(&json, &ROOTS));
        let digest = Sha256::digest(Json::of(&definition).as_str());
        Ok(Self {
            name: name.to_owned(),
            fingerprint: i64::from_be_bytes(std::array::from_fn(|index| digest[index])),
            retry,
            body: body.map_err(|error| error.within("body"))?,
            headers: headers(&definition)?,
            definition,
        })
    }

    pub fn scheme(&self) -> Scheme {
        self.definition.signature.scheme
    }

    pub fn new_secret(&self) -> String {
        let prefix = if self.definition.signature.ed25519 { "whsk" } else { "whsec" };
        format!("{prefix}_{}", vault::random_key())
    }

    pub fn key(&self, secret: &str) -> Result<Key, Invalid> {
        if secret.len() > MAX_SECRET_BYTES {
            return Err(Invalid::new("secret", format!("is longer than {MAX_SECRET_BYTES} bytes")));
        }
        Key::new(self.scheme(), secret)
            .map_err(|error| Invalid::new("secret", format!("{error}, for the profile `{}`", self.name)))
    }

    /// The key of an inbound connection. A profile that signs nothing has none, since anyone could post to it.
    pub fn inbound_key(&self, secret: &str) -> Result<Key, Invalid> {
        if self.scheme() == Scheme::Unsigned {
            let message = format!(
                "the profile `{}` signs nothing, and a connection takes only what is signed",
                self.name
            );
            return Err(Invalid::new("", message));
        }
        self.key(secret)
    }

    /// The longest that a delivery's attempts can take, from the first to the last.
    pub fn schedule_length(&self) -> Duration {
        self.retry.iter().map(|delay| *delay + self.definition.timeout).sum()
    }

    /// The body that goes out unless the endpoint has a template, and that its filter and template read.
    pub fn body(&self, tenant: &TenantId, event: &Event) -> Result<Json, Invalid> {
        with_scope(tenant, event, |scope| self.body.render(scope))
    }

    pub(crate) fn body_growth(&self) -> Growth {
        self.body.growth()
    }

    /// The signature header's value.
    pub fn sign(&self, keys: &[&Key], event: &Event, timestamp: i64, body: &[u8]) -> String {
        self.definition.signature.sign(keys, Message { id: &message_id(event), timestamp, body })
    }

    /// The profile's headers that go out beside an endpoint's own.
    pub fn headers_beside<'a>(&'a self, own_names: &'a [String]) -> impl Iterator<Item = &'a Header> {
        let is_replaced =
            |header: &Header| own_names.iter().any(|own| own.eq_ignore_ascii_case(&header.spelling));
        self.headers.iter().filter(move |header| !is_replaced(header))
    }

    /// The headers of [`Self::headers_beside`], with their values for one request. Both the worker and the log take
    /// them from here.
    pub fn header_values<'a>(
        &'a self,
        own_names: &'a [String],
        tenant: &'a TenantId,
        event: &'a Event,
        timestamp: i64,
        signature: &'a str,
    ) -> impl Iterator<Item = (&'a Header, HeaderValue)> {
        let text = |text: &str| HeaderValue::from_str(text).ok();
        self.headers_beside(own_names).filter_map(move |header| {
            let value = match &header.value {
                Content::Fixed(value) => value.clone(),
                Content::Template(template) => {
                    let value = with_scope(tenant, event, |scope| template.render(scope)).ok()?;
                    text(&value.node().text().unwrap_or(value.as_str().into()))?
                }
                Content::Id => text(&message_id(event))?,
                Content::Timestamp => timestamp.into(),
                Content::Signature => text(signature)?,
            };
            Some((header, value))
        })
    }
}

/// Reads the name of a header that a profile or an endpoint adds.
pub(crate) fn header_name(spelling: &str) -> Result<HeaderName, Invalid> {
    let name: HeaderName = spelling.parse().map_err(|_| Invalid::new("", "is not a valid header name"))?;
    if RESERVED_HEADERS.contains(&name.as_str()) {
        return Err(Invalid::new("", "is set by the HTTP client, and cannot be given"));
    }
    Ok(name)
}

pub(crate) fn header_value(text: &str) -> Result<HeaderValue, Invalid> {
    if !text.is_ascii() {
        return Err(Invalid::new("", "holds an accent or another character that is not ASCII"));
    }
    HeaderValue::from_str(text.trim_matches([' ', '\t']))
        .map_err(|_| Invalid::new("", "holds a line break or another control character"))
}

fn headers(definition: &Definition) -> Result<Vec<Header>, Invalid> {
    let signature = &definition.signature;
    let user_agent = header_value(&definition.user_agent).map_err(|error| error.within("user_agent"))?;
    let mut contents = vec![
        ("Content-Type", Content::Fixed(HeaderValue::from_static("application/json"))),
        ("User-Agent", Content::Fixed(user_agent)),
    ];
    let has_own_accept = definition.headers.keys().any(|name| name.eq_ignore_ascii_case("accept"));
    if let Some(accept) = definition.accept.as_ref().filter(|_| !has_own_accept) {
        contents
            .push(("Accept", Content::Fixed(header_value(accept).map_err(|error| error.within("accept"))?)));
    }
    for (name, text) in &definition.headers {
        let template = header_value(text).and_then(|_| compile(&Json::of(text), &ROOTS[..HEADER_ROOTS]));
        contents.push((name, Content::Template(template.map_err(|e| e.within(format!("headers.{name}")))?)));
    }
    if let (Scheme::Standard, Some(id), Some(timestamp)) =
        (signature.scheme, &signature.id_header, &signature.timestamp_header)
    {
        contents.extend([(id.as_str(), Content::Id), (timestamp.as_str(), Content::Timestamp)]);
    }
    if signature.scheme != Scheme::Unsigned {
        contents.push((&signature.header, Content::Signature));
    }

    let mut headers: Vec<Header> = Vec::new();
    for (spelling, value) in contents {
        let field = format!("headers.{spelling}");
        let name = header_name(spelling).map_err(|error| error.within(&field))?;
        if headers.iter().any(|earlier| earlier.name == name) {
            return Err(Invalid::new(field, "is set twice"));
        }
        headers.push(Header { spelling: spelling.to_owned(), name, value });
    }
    Ok(headers)
}

fn compile(source: &Json, roots: &[&str]) -> Result<Template, Invalid> {
    let template = Template::compile(source)?;
    template.check_roots(roots)?;
    Ok(template)
}

fn with_scope<T>(tenant: &TenantId, event: &Event, read: impl FnOnce(&Node<'_>) -> T) -> T {
    // The event's own values are written as JSON into one text, since this runs for every attempt.
    let mut text = Vec::with_capacity(256);
    let own = [
        append(&mut text, &event.id),
        append(&mut text, &event.event_type),
        append(&mut text, tenant),
        append(&mut text, &event.created_at),
        append(&mut text, &event.created_at.unix_seconds()),
    ];
    let text = str::from_utf8(&text).expect("JSON is UTF-8");
    let payloads = [&event.data].into_iter().chain(&event.context).map(Json::as_str);
    read(&Node::scope(ROOTS.into_iter().zip(own.map(|range| &text[range]).into_iter().chain(payloads))))
}

fn append(text: &mut Vec<u8>, value: &impl Serialize) -> Range<usize> {
    let start = text.len();
    serde_json::to_writer(&mut *text, value).expect("names, times and numbers always serialise");
    start..text.len()
}

/// The event's id as it is signed, with dots escaped. A dot in the id would make the signed `<id>.<t>.<body>`
/// ambiguous.
fn message_id(event: &Event) -> Cow<'_, str> {
    const AMBIGUOUS: &AsciiSet = &AsciiSet::EMPTY.add(b'.').add(b'%');
    utf8_percent_encode(&event.id, AMBIGUOUS).into()
}
