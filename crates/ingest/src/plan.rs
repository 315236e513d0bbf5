//! Decides, with no I/O, what a group of submissions should store, from what is known so far.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use pombo_broker::Destination;
use pombo_core::catalogue::Catalogue;
use pombo_core::delivery::{Gate, Place};
use pombo_core::endpoint::Endpoint;
use pombo_core::event::{Event, NewEvent};
use pombo_core::job::{Due, Hint, Lane, MAX_INLINE_BYTES};
use pombo_core::tenant::Tenant;
use pombo_core::{EndpointKey, Fault, Invalid, TenantId};
use pombo_store::accept::{NewDelivery, Plan};
use serde::Serialize;
use utoipa::ToSchema;

use crate::lanes::Lanes;

/// A submission is one statement, which other tenants wait behind.
const MAX_DELIVERIES: usize = 200_000;

/// Events that are stored together or not at all.
pub struct Submission {
    pub events: Vec<NewEvent>,
    /// A key that was trusted from memory, and must still exist.
    pub api_key: Option<String>,
}

impl From<NewEvent> for Submission {
    fn from(event: NewEvent) -> Self {
        Self { events: vec![event], api_key: None }
    }
}

/// An event that is safely stored.
#[derive(Debug, Serialize, ToSchema)]
pub struct Accepted {
    pub id: String,
    /// The tenant already had this event, so nothing was added.
    pub duplicate: bool,
    /// How many deliveries this request created.
    pub deliveries: usize,
}

#[derive(Debug)]
pub enum Refusal {
    Invalid {
        index: usize,
        cause: Invalid,
    },
    KeyRevoked,
    /// This process lacks a profile or a key that one of the tenant's endpoints needs.
    TenantUnusable,
}

pub type Verdict = Result<Vec<Accepted>, Refusal>;

/// What a plan is made from. The database corrects it by naming obstacles.
#[derive(Default)]
pub struct Facts {
    pub tenants: HashMap<TenantId, Arc<Tenant>>,
    pub catalogue: Arc<Catalogue>,
    /// Stored events that have the id of a submitted one. An erased one is `None`.
    pub stored: HashMap<(TenantId, String), Option<Event>>,
    pub revoked_keys: HashSet<String>,
}

pub struct Planner<'a> {
    facts: &'a Facts,
    lanes: &'a parking_lot::Mutex<Lanes>,
    /// The events that hold each id, stored or planned.
    holders: HashMap<(&'a TenantId, &'a str), Option<&'a Event>>,
    woken: HashSet<EndpointKey>,
    pub plan: Plan<'a>,
    pub hints: Vec<(Destination, Hint)>,
}

impl<'a> Planner<'a> {
    pub fn new(facts: &'a Facts, lanes: &'a parking_lot::Mutex<Lanes>) -> Self {
        let holders =
            facts.stored.iter().map(|((tenant, id), event)| ((tenant, id.as_str()), event.as_ref()));
        let holders = holders.collect();
        Self { facts, lanes, holders, woken: HashSet::new(), plan: Plan::default(), hints: Vec::new() }
    }

    pub fn add(&mut self, submission: &'a Submission) -> Verdict {
        if let Some(key) = submission.api_key.as_deref() {
            if self.facts.revoked_keys.contains(key) {
                return Err(Refusal::KeyRevoked);
            }
            if !self.plan.api_keys.contains(&key) {
                self.plan.api_keys.push(key);
            }
        }
        if !submission.events.iter().all(|new| self.facts.tenants.contains_key(&new.tenant)) {
            return Err(Refusal::TenantUnusable);
        }
        // For each event, the endpoints that want it if it is new.
        let (mut routes, mut deliveries) = (Vec::with_capacity(submission.events.len()), 0);
        for (index, new) in submission.events.iter().enumerate() {
            let outcome = self.admit(new).and_then(|is_new| {
                let route = is_new.then(|| self.facts.tenants[&new.tenant].wanting(&new.event));
                deliveries += route.as_ref().map_or(0, Vec::len);
                routes.push(route);
                check_fan_out(deliveries)
            });
            if let Err(cause) = outcome {
                for (earlier, _) in submission.events.iter().zip(routes).filter(|(_, route)| route.is_some())
                {
                    self.holders.remove(&(&earlier.tenant, earlier.event.id.as_str()));
                }
                return Err(Refusal::Invalid { index, cause });
            }
        }
        let accept = |(new, route): (&'a NewEvent, Option<Vec<&Endpoint>>)| Accepted {
            id: new.event.id.clone(),
            duplicate: route.is_none(),
            deliveries: route.map_or(0, |endpoints| self.route(new, &endpoints)),
        };
        Ok(submission.events.iter().zip(routes).map(accept).collect())
    }

    /// Whether the event is new. If so, it now holds its id.
    fn admit(&mut self, new: &'a NewEvent) -> Result<bool, Invalid> {
        if new.id_is_generated {
            return self.facts.catalogue.check(&new.event).map(|()| true);
        }
        let id = (&new.tenant, new.event.id.as_str());
        match self.holders.get(&id) {
            Some(Some(holder)) if !holder.says_the_same_as(&new.event) => {
                let cause = format!("`{}` belongs to an earlier event with another `type` or `data`", id.1);
                Err(Invalid::new("id", cause).because(Fault::Conflict))
            }
            Some(_) => Ok(false),
            None => {
                // Before the schema is checked, since a repeat of an event from before the schema is no mistake.
                self.plan.unseen.push(new);
                if !new.tenant.is_platform() {
                    self.facts.catalogue.check(&new.event)?;
                }
                self.holders.insert(id, Some(&new.event));
                Ok(true)
            }
        }
    }

    /// Plans the event and its deliveries, and returns how many those are.
    fn route(&mut self, new: &'a NewEvent, endpoints: &[&Endpoint]) -> usize {
        let (tenant, mut open) = (&self.facts.tenants[&new.tenant], Vec::new());
        for endpoint in endpoints {
            let key = endpoint.record.key;
            let gate = new.deliver_at.is_none().then(|| tenant.gate(endpoint, new.stamp.time()));
            if gate == Some(Gate::Open) {
                open.push(key);
                continue;
            }
            let ordering_key =
                new.key.as_deref().filter(|_| endpoint.record.settings.ordered && gate.is_some());
            self.plan.deliveries.push(NewDelivery {
                event: new,
                endpoint: key,
                place: Place::Held,
                ordering_key,
            });
            if matches!(gate, Some(Gate::Paced(_))) && self.woken.insert(key) {
                let hint = Hint::Held { tenant: tenant.id.clone(), version: tenant.version, endpoint: key };
                self.hints.push((Destination::Now(Lane::Live), hint));
            }
        }
        if !open.is_empty() {
            self.queue(new, tenant, open);
        }
        self.plan.events.push(new);
        endpoints.len()
    }

    fn queue(&mut self, new: &'a NewEvent, tenant: &Tenant, endpoints: Vec<EndpointKey>) {
        let lane = self.lanes.lock().choose(&tenant.id, endpoints.len(), Instant::now());
        let delivery = |key: &EndpointKey| NewDelivery {
            event: new,
            endpoint: *key,
            place: lane.place(),
            ordering_key: None,
        };
        self.plan.deliveries.extend(endpoints.iter().map(delivery));
        let event = (new.event.size() <= MAX_INLINE_BYTES).then(|| Arc::new(new.event.clone()));
        let due = Due {
            tenant: tenant.id.clone(),
            version: tenant.version,
            stamp: new.stamp,
            endpoints,
            generation: 0,
            bytes: new.event.size(),
            event,
        };
        self.hints.push((Destination::Now(lane), Hint::Due(due)));
    }
}

fn check_fan_out(deliveries: usize) -> Result<(), Invalid> {
    if deliveries > MAX_DELIVERIES {
        let message =
            format!("takes the batch past {MAX_DELIVERIES} deliveries; send fewer events at a time");
        return Err(Invalid::new("", message).because(Fault::TooLarge));
    }
    Ok(())
}
