//! Which events an endpoint takes, and the body that it gets for them.

use std::sync::Arc;

use super::Settings;
use crate::event::Event;
use crate::filter::Filter;
use crate::pattern::Subscription;
use crate::profile::Profile;
use crate::template::Template;
use crate::{Invalid, Json, TenantId};

pub struct Format {
    pub profile: Arc<Profile>,
    pub subscription: Subscription,
    pub filter: Option<Filter>,
    pub template: Option<Template>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Match {
    Wanted,
    NotSubscribed,
    FilteredOut,
}

impl Format {
    pub fn new(settings: &Settings, profile: Arc<Profile>) -> Result<Self, Invalid> {
        let filter = settings.filter.as_ref().map(Filter::compile).transpose();
        let template = settings.template.as_ref().map(Template::compile).transpose();
        Ok(Self {
            profile,
            subscription: Subscription::new(settings.event_types.as_deref())?,
            filter: filter.map_err(|error| error.within("filter"))?,
            template: template.map_err(|error| error.within("template"))?,
        })
    }

    pub fn matches(&self, tenant: &TenantId, event: &Event) -> Match {
        if !self.subscription.includes(&event.event_type) {
            return Match::NotSubscribed;
        }
        // A body that cannot be made is let through, so that the attempt fails where the customer can see it.
        let passes =
            |filter: &Filter| self.profile.body(tenant, event).map_or(true, |b| filter.matches(&b.node()));
        if self.filter.as_ref().is_none_or(passes) { Match::Wanted } else { Match::FilteredOut }
    }

    pub fn body(&self, tenant: &TenantId, event: &Event) -> Result<Json, Invalid> {
        let body = self.profile.body(tenant, event)?;
        match &self.template {
            Some(template) => template.render(&body.node()),
            None => Ok(body),
        }
    }
}
