//! Which events an endpoint takes, and the body that it gets for them.

use std::sync::Arc;

use http::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use http::{HeaderName, HeaderValue};

use super::chat::{self, ChatFormat};
use super::form;
use super::kind::{Encoding, Kind};
use super::settings::Settings;
use crate::channels::Channels;
use crate::event::Event;
use crate::filter::Filter;
use crate::ids::MAX_NAME_LENGTH;
use crate::json::Node;
use crate::pattern::Subscription;
use crate::profile::{Header, Profile};
use crate::template::{Growth, Template};
use crate::versions::Versioned;
use crate::{Invalid, Json, TenantId, challenge};

const CLOUD_EVENT: &str = "application/cloudevents+json";
const CLOUD_EVENTS_BATCH: &str = "application/cloudevents-batch+json; charset=utf-8";

pub struct Format {
    pub profile: Arc<Profile>,
    pub subscription: Subscription,
    channels: Channels,
    pub filter: Option<Filter>,
    pub template: Option<Template>,
    kind: Kind,
    encoding: Encoding,
    chat: Option<ChatFormat>,
    pub(crate) is_batched: bool,
    /// The headers of the profile's that need other values for this body.
    pub(crate) changed_headers: Vec<(HeaderName, HeaderValue)>,
    body_growth: Growth,
    template_growth: Option<Growth>,
}

impl Format {
    pub fn new(settings: &Settings, profile: Arc<Profile>) -> Result<Self, Invalid> {
        let filter = settings.filter.as_ref().map(Filter::compile).transpose();
        let template = settings.template.as_ref().map(Template::compile).transpose();
        Ok(Self {
            kind: settings.kind,
            encoding: settings.encoding,
            chat: settings.format,
            is_batched: settings.batch.is_some(),
            changed_headers: changed_headers(settings, &profile),
            body_growth: profile.body_growth(),
            template_growth: template.as_ref().ok().and_then(Option::as_ref).map(Template::growth),
            profile,
            subscription: Subscription::new(settings.event_types.as_deref())?,
            channels: Channels::new(settings.channels.as_deref())?,
            filter: filter.map_err(|error| error.within("filter"))?,
            template: template.map_err(|error| error.within("template"))?,
        })
    }

    /// Whether the event's type and channels are the endpoint's.
    pub(crate) fn is_subscribed_to(&self, event: &Event) -> bool {
        self.subscription.includes(&event.event_type) && self.channels.include(&event.channels)
    }

    /// Whether it takes more than an event's type to tell if the endpoint [wants](Self::wants) it.
    pub fn chooses_by_payload(&self) -> bool {
        self.filter.is_some() || !self.channels.include(&[])
    }

    pub fn wants(&self, tenant: &TenantId, event: Versioned<'_>) -> bool {
        self.is_subscribed_to(event.event) && {
            let body = self.filter.as_ref().and_then(|_| self.profile_body(tenant, event).ok());
            self.lets_through(body.as_ref().map(Json::node).as_ref())
        }
    }

    /// Whether the filter passes the profile's body. A body that could not be made is let through, so that the attempt
    /// fails where the customer can see it.
    pub(crate) fn lets_through(&self, body: Option<&Node<'_>>) -> bool {
        self.filter.as_ref().zip(body).is_none_or(|(filter, body)| filter.matches(body))
    }

    /// The most bytes that are made of an event of this size on the way to its request.
    pub fn largest_body(&self, event_bytes: usize) -> usize {
        /// An event's id, type, tenant and times, which its size leaves out.
        const ENVELOPE_BYTES: usize = 3 * MAX_NAME_LENGTH + 64;
        let body = self.body_growth.largest_output(event_bytes + ENVELOPE_BYTES);
        let body = self.template_growth.map_or(body, |growth| growth.largest_output(body));
        match (self.encoding, self.chat) {
            (Encoding::Form, _) => form::largest(body),
            (Encoding::Json, Some(_)) => body.max(chat::LARGEST_MESSAGE_BYTES),
            (Encoding::Json, None) => body,
        }
    }

    /// What the filter and the template read.
    pub fn profile_body(&self, tenant: &TenantId, event: Versioned<'_>) -> Result<Json, Invalid> {
        self.profile.body(tenant, &*event.shaped()?)
    }

    /// One event's body, before it is encoded or joins a batch.
    pub fn body(&self, tenant: &TenantId, event: Versioned<'_>) -> Result<Json, Invalid> {
        let event_type = &event.event.event_type;
        let mut body = self.profile_body(tenant, event)?;
        // A template could leave the challenge out.
        if let Some(template) = self.template.as_ref().filter(|_| event_type != challenge::EVENT_TYPE) {
            body = template.render(&body.node())?;
        }
        Ok(match self.chat {
            Some(service) => service.message(event_type, &body),
            None => body,
        })
    }

    /// One event's body, as the bytes that are signed and sent.
    pub(crate) fn encoded_body(&self, tenant: &TenantId, event: Versioned<'_>) -> Result<String, Invalid> {
        let body = self.body(tenant, event)?;
        Ok(match (self.encoding, self.kind) {
            (Encoding::Form, _) => form::encode(&body)?,
            // SQS refuses these two characters. They can only stand in a string, where an escape means the same.
            (_, Kind::Sqs) if body.as_str().contains(['\u{fffe}', '\u{ffff}']) => {
                body.as_str().replace('\u{fffe}', "\\ufffe").replace('\u{ffff}', "\\uffff")
            }
            _ => body.into_string(),
        })
    }

    /// The profile's headers that go out beside the endpoint's own.
    pub fn headers_beside<'a>(&'a self, own_names: &'a [String]) -> impl Iterator<Item = &'a Header> {
        let is_only_for_http = |header: &Header| header.name == USER_AGENT || header.name == ACCEPT;
        let headers = self.profile.headers_beside(own_names);
        headers.filter(move |header| !(self.kind.is_service() && is_only_for_http(header)))
    }
}

fn changed_headers(settings: &Settings, profile: &Profile) -> Vec<(HeaderName, HeaderValue)> {
    let is_cloud_event =
        profile.definition.content_type.as_ref().is_some_and(|it| it.starts_with(CLOUD_EVENT));
    let content_type = match settings {
        Settings { encoding: Encoding::Form, .. } => Some(form::CONTENT_TYPE),
        Settings { format: Some(_), .. } => Some("application/json"),
        Settings { batch: Some(_), .. } if is_cloud_event => Some(CLOUD_EVENTS_BATCH),
        _ => None,
    };
    let user_agent = (settings.format == Some(ChatFormat::Discord)).then_some(chat::DISCORD_USER_AGENT);
    [(CONTENT_TYPE, content_type), (USER_AGENT, user_agent)]
        .into_iter()
        .filter_map(|(name, value)| Some((name, HeaderValue::from_static(value?))))
        .collect()
}
