//! A tenant's endpoints at one moment.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::delivery::{Gate, HoldReason};
use crate::endpoint::Endpoint;
use crate::event::Event;
use crate::{EndpointKey, TenantId, Time};

pub struct Tenant {
    pub id: TenantId,
    /// Grows with every change to the tenant, its endpoints or the fleet's settings.
    pub version: i64,
    /// The tenant is paused, or the whole fleet.
    pub paused: bool,
    /// In key order, without the deleted.
    pub endpoints: Vec<Arc<Endpoint>>,
}

impl Tenant {
    pub fn endpoint(&self, key: EndpointKey) -> Option<&Arc<Endpoint>> {
        let index = self.endpoints.binary_search_by_key(&key, |endpoint| endpoint.record.key).ok()?;
        Some(&self.endpoints[index])
    }

    /// The endpoints that take this event. However many have filters, each profile's body is made and parsed once.
    pub fn wanting(&self, event: &Event) -> Vec<&Endpoint> {
        let is_subscribed = |endpoint: &&Endpoint| endpoint.format.subscription.includes(&event.event_type);
        let mut endpoints: Vec<_> = self.endpoints.iter().map(Arc::as_ref).filter(is_subscribed).collect();
        let mut bodies = BTreeMap::new();
        for profile in endpoints.iter().filter(|each| each.format.filter.is_some()).map(|each| each.profile())
        {
            bodies.entry(profile.fingerprint).or_insert_with(|| profile.body(&self.id, event).ok());
        }
        let nodes: BTreeMap<_, _> =
            bodies.iter().filter_map(|(profile, body)| Some((profile, body.as_ref()?.node()))).collect();
        endpoints.retain(|each| each.format.lets_through(nodes.get(&each.profile().fingerprint)));
        endpoints
    }

    pub fn gate(&self, endpoint: &Endpoint, now: Time) -> Gate {
        let (condition, settings) = (&endpoint.record.condition, &endpoint.record.settings);
        if condition.disabled {
            Gate::Closed(HoldReason::Disabled)
        } else if self.paused || condition.paused {
            Gate::Closed(HoldReason::Paused)
        } else if condition.held_until.is_some_and(|until| until > now) {
            Gate::Closed(HoldReason::RetryAfter)
        } else if condition.circuit_opened_at.is_some() {
            Gate::Paced(HoldReason::CircuitOpen)
        } else if settings.ordered {
            Gate::Paced(HoldReason::Ordered)
        } else if settings.is_paced() {
            Gate::Paced(HoldReason::Limited)
        } else {
            Gate::Open
        }
    }
}
