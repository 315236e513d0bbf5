//! Profiles: the wire format that receivers see. Profiles are data, and the built-in ones are in `profiles.toml`.

mod definition;
mod registry;
mod scope;
mod signature;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::time::Duration;

use http::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use http::{HeaderName, HeaderValue};
use percent_encoding::{AsciiSet, utf8_percent_encode};
use pombo_signature::{Key, Message, Scheme};
use sha2::{Digest, Sha256};

use crate::event::Event;
use crate::template::{Growth, Template};
use crate::{Invalid, Json, TenantId, vault};

pub use definition::Definition;
pub use registry::Profiles;
pub(crate) use scope::TextTemplate;
use scope::{compile_body, with_scope};
pub use signature::Signature;

pub const MAX_SECRET_BYTES: usize = 1024;
pub const MAX_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_DELAY: Duration = Duration::from_secs(365 * 24 * 3600);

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

    /// The header's value in one request.
    pub(crate) fn value(
        &self,
        tenant: &TenantId,
        event: &Event,
        timestamp: i64,
        signature: &str,
    ) -> Option<HeaderValue> {
        let text = |text: &str| HeaderValue::from_str(text).ok();
        match &self.value {
            Content::Fixed(value) => Some(value.clone()),
            Content::Template(template) => text(&template.render(tenant, event)),
            Content::Id => text(&message_id(event)),
            Content::Timestamp => Some(timestamp.into()),
            Content::Signature => text(signature),
        }
    }
}

enum Content {
    Fixed(HeaderValue),
    Template(TextTemplate),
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
        let body = Json::parse(definition.body.as_bytes()).and_then(|json| compile_body(&json));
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
    let content_type = header_value(definition.content_type.as_deref().unwrap_or("application/json"));
    let mut contents = vec![
        ("Content-Type", Content::Fixed(content_type.map_err(|error| error.within("content_type"))?)),
        ("User-Agent", Content::Fixed(user_agent)),
    ];
    let has_own_accept = definition.headers.keys().any(|name| name.eq_ignore_ascii_case("accept"));
    if let Some(accept) = definition.accept.as_ref().filter(|_| !has_own_accept) {
        contents
            .push(("Accept", Content::Fixed(header_value(accept).map_err(|error| error.within("accept"))?)));
    }
    for (name, text) in &definition.headers {
        let template = header_value(text).and_then(|_| TextTemplate::compile(text));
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

/// The event's id as it is signed, with dots escaped. A dot in the id would make the signed `<id>.<t>.<body>`
/// ambiguous.
fn message_id(event: &Event) -> Cow<'_, str> {
    const AMBIGUOUS: &AsciiSet = &AsciiSet::EMPTY.add(b'.').add(b'%');
    utf8_percent_encode(&event.id, AMBIGUOUS).into()
}
