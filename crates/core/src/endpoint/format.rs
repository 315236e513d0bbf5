//! Which events an endpoint takes, and the body that it gets for them.

use std::sync::Arc;

use super::settings::Settings;
use crate::event::Event;
use crate::filter::Filter;
use crate::ids::MAX_NAME_LENGTH;
use crate::json::Node;
use crate::pattern::Subscription;
use crate::profile::Profile;
use crate::template::{Growth, Template};
use crate::{Invalid, Json, TenantId, challenge};

pub struct Format {
    pub profile: Arc<Profile>,
    pub subscription: Subscription,
    pub filter: Option<Filter>,
    pub template: Option<Template>,
    body_growth: Growth,
    template_growth: Option<Growth>,
}

impl Format {
    pub fn new(settings: &Settings, profile: Arc<Profile>) -> Result<Self, Invalid> {
        let filter = settings.filter.as_ref().map(Filter::compile).transpose();
        let template = settings.template.as_ref().map(Template::compile).transpose();
        Ok(Self {
            body_growth: profile.body_growth(),
            template_growth: template.as_ref().ok().and_then(Option::as_ref).map(Template::growth),
            profile,
            subscription: Subscription::new(settings.event_types.as_deref())?,
            filter: filter.map_err(|error| error.within("filter"))?,
            template: template.map_err(|error| error.within("template"))?,
        })
    }

    pub fn wants(&self, tenant: &TenantId, event: &Event) -> bool {
        self.subscription.includes(&event.event_type) && {
            let body = self.filter.as_ref().and_then(|_| self.profile.body(tenant, event).ok());
            self.lets_through(body.as_ref().map(Json::node).as_ref())
        }
    }

    /// Whether the filter passes the profile's body. A body that could not be made is let through, so that the attempt
    /// fails where the customer can see it.
    pub(crate) fn lets_through(&self, body: Option<&Node<'_>>) -> bool {
        self.filter.as_ref().zip(body).is_none_or(|(filter, body)| filter.matches(body))
    }

    /// The most bytes that [`Self::body`] can have, for an event of this size.
    pub fn largest_body(&self, event_bytes: usize) -> usize {
        /// An event's id, type, tenant and times, which its size leaves out.
        const ENVELOPE_BYTES: usize = 3 * MAX_NAME_LENGTH + 64;
        let body = self.body_growth.largest_output(event_bytes + ENVELOPE_BYTES);
        self.template_growth.map_or(body, |growth| growth.largest_output(body))
    }

    pub fn body(&self, tenant: &TenantId, event: &Event) -> Result<Json, Invalid> {
        let body = self.profile.body(tenant, event)?;
        // A template could leave the challenge out.
        match self.template.as_ref().filter(|_| event.event_type != challenge::EVENT_TYPE) {
            Some(template) => template.render(&body.node()),
            None => Ok(body),
        }
    }
}
