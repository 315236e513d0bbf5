//! Builds what a receiver gets: the body, its signature and the profile's headers.
//!
//! The worker, the API's `sign` call and the log all take a request from here, so what the log shows is what was
//! sent. A destination adds only its own transport and credentials.

use std::borrow::Cow;
use std::collections::BTreeMap;

use bytes::Bytes;
use http::{HeaderName, HeaderValue};

use crate::batch::{self, Batch};
use crate::endpoint::{Endpoint, Format, Settings};
use crate::event::Event;
use crate::versions::Versioned;
use crate::{Invalid, TenantId, Time};

/// Stands for the value of a header that is a credential.
const HIDDEN: &str = "<hidden>";

pub struct SignedRequest<'a> {
    format: &'a Format,
    /// The names of the headers that the endpoint adds. Their values are credentials, and are not kept here.
    own_headers: &'a [String],
    tenant: &'a TenantId,
    /// What the headers and the signature name: the event, or what stands for a batch.
    pub subject: Cow<'a, Event>,
    event_ids: Option<HeaderValue>,
    pub at: Time,
    /// The value of the signature's header.
    pub signature: String,
    pub body: Bytes,
}

pub struct SignedHeader<'a> {
    /// The name in its own letter case.
    pub spelling: &'a str,
    pub name: HeaderName,
    pub value: HeaderValue,
}

/// What the log says of a request that could not be built.
pub fn unbuilt(error: &Invalid) -> String {
    format!("The body could not be made: {error}.")
}

impl<'a> SignedRequest<'a> {
    /// Takes one event, or those of a batch. Fails if the template makes no body of one. During a rotation's overlap
    /// there are two signatures, and `new_secret_last` gives their order.
    pub fn new(
        endpoint: &'a Endpoint,
        events: &[Versioned<'a>],
        at: Time,
        new_secret_last: bool,
    ) -> Result<Self, Invalid> {
        let record = &endpoint.record;
        let mut request = Self::rebuild(&endpoint.format, &record.settings, &record.tenant, events, at, "")?;
        request.signature = endpoint.sign(&request.subject, &request.body, at, new_secret_last);
        Ok(request)
    }

    /// A request of the past, from the endpoint as it was then and the signature that the log has kept.
    pub fn rebuild(
        format: &'a Format,
        settings: &'a Settings,
        tenant: &'a TenantId,
        events: &[Versioned<'a>],
        at: Time,
        signature: &str,
    ) -> Result<Self, Invalid> {
        let (subject, event_ids, body) = if format.is_batched {
            let bodies: Vec<_> =
                events.iter().map(|event| format.encoded_body(tenant, *event)).collect::<Result<_, _>>()?;
            let Batch { stand_in, event_ids } = Batch::of(events);
            (Cow::Owned(stand_in), Some(event_ids), format!("[{}]", bodies.join(",")))
        } else {
            (Cow::Borrowed(events[0].event), None, format.encoded_body(tenant, events[0])?)
        };
        Ok(Self {
            format,
            own_headers: &settings.header_names,
            tenant,
            subject,
            event_ids,
            at,
            signature: signature.to_owned(),
            body: body.into(),
        })
    }

    /// The profile's headers, without any that one of the endpoint's own replaces, and then a batch's.
    pub fn headers(&self) -> impl Iterator<Item = SignedHeader<'_>> {
        let timestamp = self.at.unix_seconds();
        let of_profile = self.format.headers_beside(self.own_headers).filter_map(move |header| {
            let value = match self.format.changed_headers.iter().find(|(name, _)| *name == header.name) {
                Some((_, changed)) => changed.clone(),
                None => header.value(self.tenant, &self.subject, timestamp, &self.signature)?,
            };
            Some(SignedHeader { spelling: &header.spelling, name: header.name.clone(), value })
        });
        of_profile.chain(self.event_ids.clone().map(|value| SignedHeader {
            spelling: batch::EVENT_IDS_SPELLING,
            name: batch::EVENT_IDS,
            value,
        }))
    }

    /// Every header as text, with the values of the endpoint's own, for a receiver that gets no HTTP request.
    pub fn all_headers(&self, endpoint: &Endpoint) -> BTreeMap<String, String> {
        let own = endpoint.record.credentials.headers.iter();
        self.headers_as_text()
            .chain(own.map(|(name, value)| (name.clone(), value.trim().to_owned())))
            .collect()
    }

    /// The content type, and the other headers, for a service that keeps the two apart.
    pub fn message_headers(&self, endpoint: &Endpoint) -> (String, BTreeMap<String, String>) {
        let mut headers = self.all_headers(endpoint);
        let content_type = headers.extract_if(.., |name, _| name.eq_ignore_ascii_case("content-type")).next();
        (content_type.map(|(_, value)| value).unwrap_or_default(), headers)
    }

    /// Every header as people are shown it: spelt as on the wire, and with the endpoint's own values hidden.
    pub fn shown_headers(&self) -> BTreeMap<String, String> {
        let own = self.own_headers.iter().map(|name| (self.spelling_on_the_wire(name), HIDDEN.to_owned()));
        self.headers_as_text().chain(own).collect()
    }

    fn headers_as_text(&self) -> impl Iterator<Item = (String, String)> {
        let text = |value: HeaderValue| String::from_utf8_lossy(value.as_bytes()).into();
        self.headers().map(move |header| (header.spelling.to_owned(), text(header.value)))
    }

    /// Release 0.1.0, whose definitions have no `accept`, sent an endpoint's own names in title case.
    fn spelling_on_the_wire(&self, name: &str) -> String {
        if self.format.profile.definition.accept.is_some() {
            return name.to_owned();
        }
        let capitalised = |word: &str| word[..1].to_ascii_uppercase() + &word[1..].to_ascii_lowercase();
        name.split_inclusive('-').map(capitalised).collect()
    }
}
