//! Decides, with no I/O, what a group of submissions should store, from what is known so far.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use pombo_broker::Destination;
use pombo_core::catalogue::Catalogue;
use pombo_core::delivery::{Gate, Place};
use pombo_core::endpoint::Match;
use pombo_core::event::{Event, NewEvent};
use pombo_core::job::{Due, Hint, Lane, MAX_INLINE_BYTES};
use pombo_core::tenant::Tenant;
use pombo_core::{EndpointKey, Fault, Invalid, TenantId};
use pombo_store::accept::{NewDelivery, Plan};
use serde::Serialize;
use utoipa::ToSchema;

use crate::lanes::Lanes;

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
        let mut are_new = Vec::with_capacity(submission.events.len());
        for (index, new) in submission.events.iter().enumerate() {
            match self.admit(new) {
                Ok(is_new) => are_new.push(is_new),
                Err(cause) => {
                    for (earlier, _) in submission.events.iter().zip(are_new).filter(|(_, is_new)| *is_new) {
                        self.holders.remove(&(&earlier.tenant, earlier.event.id.as_str()));
                    }
                    return Err(Refusal::Invalid { index, cause });
                }
            }
        }
        let accept = |(new, is_new): (&'a NewEvent, bool)| Accepted {
            id: new.event.id.clone(),
            duplicate: !is_new,
            deliveries: if is_new { self.route(new) } else { 0 },
        };
        Ok(submission.events.iter().zip(are_new).map(accept).collect())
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
    fn route(&mut self, new: &'a NewEvent) -> usize {
        let tenant = &self.facts.tenants[&new.tenant];
        let (before, mut open) = (self.plan.deliveries.len(), Vec::new());
        let wanted = tenant
            .endpoints
            .iter()
            .filter(|each| each.format.matches(&tenant.id, &new.event) == Match::Wanted);
        for endpoint in wanted {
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
        self.plan.deliveries.len() - before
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
            event,
        };
        self.hints.push((Destination::Now(lane), Hint::Due(due)));
    }
}
