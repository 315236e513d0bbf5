//! A tenant's endpoints at one moment.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use crate::delivery::{Gate, Move};
use crate::endpoint::Endpoint;
use crate::event::Event;
use crate::filter::Filter;
use crate::pattern::Subscription;
use crate::versions::{History, Versioned};
use crate::{EndpointKey, Fault, Invalid, Stamp, TenantId, Time, challenge};

/// An estimate of the time that it takes to match an event against some endpoints and to store its deliveries.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    nanos: u64,
    /// Filters read the event, so they cost more for each of its bytes.
    nanos_per_kib: u64,
}

impl Cost {
    const DELIVERY_NANOS: u64 = 2500;
    const PATTERN_BYTE_NANOS: u64 = 2;
    const FILTER_VALUE_NANOS: u64 = 100;
    const PARSE_NANOS_PER_KIB: u64 = 2000;
    /// A `$contains` may have to compare every item of a long list.
    const SEARCH_NANOS_PER_KIB: u64 = 5000;

    fn of(endpoints: &[Arc<Endpoint>]) -> Self {
        let mut cost = Self::default();
        for endpoint in endpoints {
            let settings = &endpoint.record.settings;
            let pattern_bytes: usize =
                settings.event_types.iter().chain(&settings.channels).flatten().map(String::len).sum();
            let (filter_values, searches) =
                endpoint.format.filter.as_ref().map_or((0, 0), Filter::count_work);
            cost.nanos += Self::DELIVERY_NANOS
                + Self::PATTERN_BYTE_NANOS * pattern_bytes as u64
                + Self::FILTER_VALUE_NANOS * filter_values;
            cost.nanos_per_kib += Self::SEARCH_NANOS_PER_KIB * searches;
        }
        if endpoints.iter().any(|endpoint| endpoint.format.filter.is_some()) {
            cost.nanos_per_kib += Self::PARSE_NANOS_PER_KIB;
        }
        cost
    }

    pub fn for_event(self, event: &Event) -> Duration {
        Duration::from_nanos(self.nanos + self.nanos_per_kib * event.size() as u64 / 1024)
    }
}

/// The event types that a tenant may see and receive.
#[derive(Clone, Default)]
pub struct Plan(Subscription);

impl Plan {
    /// `None` allows every type, and an empty list none.
    pub fn new(patterns: Option<&[String]>) -> Result<Self, Invalid> {
        match patterns {
            Some([]) => Ok(Self(Subscription::nothing())),
            _ => Subscription::new(patterns).map(Self),
        }
    }

    pub fn allows(&self, event_type: &str) -> bool {
        self.0.includes(event_type) || event_type == challenge::EVENT_TYPE
    }

    pub fn allows_all(&self) -> bool {
        self.0.includes_all()
    }

    pub fn check(&self, field: &str, event_type: &str) -> Result<(), Invalid> {
        if self.allows(event_type) {
            return Ok(());
        }
        Err(Invalid::new(field, format!("`{event_type}` is not in the tenant's plan"))
            .because(Fault::NotInPlan))
    }
}

pub struct Tenant {
    pub id: TenantId,
    /// Grows with every change to the tenant, its endpoints or the fleet's settings.
    pub version: i64,
    /// The tenant is paused, or the whole fleet.
    pub paused: bool,
    pub plan: Plan,
    /// In key order, without the deleted and the unusable.
    pub endpoints: Vec<Arc<Endpoint>>,
    /// The endpoints that this process lacks a profile or a key for, or cannot compile. Their deliveries wait for a
    /// process that can.
    pub unusable: Vec<EndpointKey>,
    pub cost: Cost,
    /// The versions of payloads, which all tenants share.
    pub versions: Arc<History>,
}

impl Tenant {
    pub fn new(
        id: TenantId,
        version: i64,
        paused: bool,
        plan: Plan,
        endpoints: Vec<Arc<Endpoint>>,
        unusable: Vec<EndpointKey>,
        versions: Arc<History>,
    ) -> Self {
        Self { id, version, paused, plan, cost: Cost::of(&endpoints), endpoints, unusable, versions }
    }

    pub fn endpoint(&self, key: EndpointKey) -> Option<&Arc<Endpoint>> {
        let index = self.endpoints.binary_search_by_key(&key, |endpoint| endpoint.record.key).ok()?;
        Some(&self.endpoints[index])
    }

    pub fn versioned<'a>(&'a self, endpoint: &Endpoint, stamp: Stamp, event: &'a Event) -> Versioned<'a> {
        self.versions.versioned(event, stamp, endpoint.record.settings.version.as_deref())
    }

    /// The most bytes that are made of an event of this size on the way to the endpoint's request, in any version.
    pub fn largest_body(&self, endpoint: &Endpoint, event_type: Option<&str>, event_bytes: usize) -> usize {
        endpoint.format.largest_body(self.versions.largest_event(event_type, event_bytes))
    }

    /// The endpoints that take this event. However many have filters, the body of each profile and version is made and
    /// parsed once.
    pub fn wanting(&self, stamp: Stamp, event: &Event) -> Vec<&Endpoint> {
        if !self.plan.allows(&event.event_type) {
            return Vec::new();
        }
        let is_subscribed = |endpoint: &&Endpoint| endpoint.format.is_subscribed_to(event);
        let mut endpoints: Vec<_> = self.endpoints.iter().map(Arc::as_ref).filter(is_subscribed).collect();
        let body_key = |endpoint: &Endpoint| {
            let version = self.versioned(endpoint, stamp, event).template.map(std::ptr::from_ref);
            (endpoint.profile().fingerprint, version)
        };
        let mut bodies = BTreeMap::new();
        for each in endpoints.iter().filter(|each| each.format.filter.is_some()) {
            let make = || each.format.profile_body(&self.id, self.versioned(each, stamp, event)).ok();
            bodies.entry(body_key(each)).or_insert_with(make);
        }
        if bodies.is_empty() {
            return endpoints;
        }
        let nodes: BTreeMap<_, _> =
            bodies.iter().filter_map(|(key, body)| Some((key, body.as_ref()?.node()))).collect();
        endpoints.retain(|each| each.format.lets_through(nodes.get(&body_key(each))));
        endpoints
    }

    /// The move that takes the place of an attempt, if the event is not for the endpoint after all. `is_unmatched` says
    /// that nobody has checked yet that the endpoint wants it.
    pub fn withholds(&self, endpoint: &Endpoint, event: Versioned<'_>, is_unmatched: bool) -> Option<Move> {
        let event_type = &event.event.event_type;
        // The plan or the URL has changed since the delivery was made. Only a manual one passes an unverified URL's gate.
        let awaits_challenge = endpoint.record.condition.unverified && event_type != challenge::EVENT_TYPE;
        if !self.plan.allows(event_type) || awaits_challenge {
            return Some(Move::Cancel);
        }
        (is_unmatched && !endpoint.format.wants(&self.id, event)).then_some(Move::Skip)
    }

    pub fn gate(&self, endpoint: &Endpoint, now: Time) -> Gate {
        Gate::of(&endpoint.record, self.paused, now)
    }
}
