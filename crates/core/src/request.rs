//! Builds what a receiver gets: the body, its signature and the profile's headers.
//!
//! The worker, the API's `sign` call and the log all take a request from here, so what the log shows is what was
//! sent. A destination adds only its own transport and credentials.

use std::collections::BTreeMap;

use bytes::Bytes;
use http::HeaderValue;

use crate::endpoint::{Endpoint, Format, Settings};
use crate::event::Event;
use crate::profile::{Header, Profile};
use crate::{Invalid, TenantId, Time};

/// Stands for the value of a header that is a credential.
const HIDDEN: &str = "<hidden>";

pub struct SignedRequest<'a> {
    profile: &'a Profile,
    /// The names of the headers that the endpoint adds. Their values are credentials, and are not kept here.
    own_headers: &'a [String],
    tenant: &'a TenantId,
    event: &'a Event,
    pub at: Time,
    /// The value of the signature's header.
    pub signature: String,
    pub body: Bytes,
}

impl<'a> SignedRequest<'a> {
    /// Fails if the template makes no body of this event. During a rotation's overlap there are two signatures, and
    /// `new_secret_last` gives their order.
    pub fn new(
        endpoint: &'a Endpoint,
        event: &'a Event,
        at: Time,
        new_secret_last: bool,
    ) -> Result<Self, Invalid> {
        let record = &endpoint.record;
        let mut request = Self::rebuild(&endpoint.format, &record.settings, &record.tenant, event, at, "")?;
        request.signature = endpoint.sign(event, &request.body, at, new_secret_last);
        Ok(request)
    }

    /// A request of the past, from the endpoint as it was then and the signature that the log has kept.
    pub fn rebuild(
        format: &'a Format,
        settings: &'a Settings,
        tenant: &'a TenantId,
        event: &'a Event,
        at: Time,
        signature: &str,
    ) -> Result<Self, Invalid> {
        Ok(Self {
            profile: &format.profile,
            own_headers: &settings.header_names,
            tenant,
            event,
            at,
            signature: signature.to_owned(),
            body: format.body(tenant, event)?.into_string().into(),
        })
    }

    /// The profile's headers, without any that one of the endpoint's own replaces.
    pub fn headers(&self) -> impl Iterator<Item = (&Header, HeaderValue)> {
        let timestamp = self.at.unix_seconds();
        self.profile.header_values(self.own_headers, self.tenant, self.event, timestamp, &self.signature)
    }

    /// Every header as people are shown it: spelt as on the wire, and with the endpoint's own values hidden.
    pub fn shown_headers(&self) -> BTreeMap<String, String> {
        let mut shown = BTreeMap::new();
        for (header, value) in self.headers() {
            shown.insert(header.spelling.clone(), String::from_utf8_lossy(value.as_bytes()).into());
        }
        for name in self.own_headers {
            shown.insert(self.spelling_on_the_wire(name), HIDDEN.to_owned());
        }
        shown
    }

    /// Release 0.1.0, whose definitions have no `accept`, sent an endpoint's own names in title case.
    fn spelling_on_the_wire(&self, name: &str) -> String {
        if self.profile.definition.accept.is_some() {
            return name.to_owned();
        }
        let capitalised = |word: &str| word[..1].to_ascii_uppercase() + &word[1..].to_ascii_lowercase();
        name.split_inclusive('-').map(capitalised).collect()
    }
}
