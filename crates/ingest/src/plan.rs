//! Decides, with no I/O, what a group of submissions should store, from what is known so far.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use pombo_broker::{Destination, Jobs};
use pombo_core::catalogue::Catalogue;
use pombo_core::delivery::{Gate, Place};
use pombo_core::event::{Event, NewEvent};
use pombo_core::job::{Due, Hint, Lane, MAX_INLINE_BYTES};
use pombo_core::tenant::Tenant;
use pombo_core::{EndpointKey, Fault, Invalid, TenantId};
use pombo_store::accept::{NewDelivery, Plan};
use serde::Serialize;
use utoipa::ToSchema;

/// A submission is one statement, which other tenants wait behind.
const MAX_DELIVERIES: usize = 200_000;
/// How much of a group's time one tenant's events may cost. The rest are matched apart, where only that tenant waits.
const TENANT_BUDGET: Duration = Duration::from_millis(20);

/// Events that are stored together or not at all.
pub struct Submission {
    pub events: Vec<NewEvent>,
    /// A key that was trusted from memory, and must still exist.
    pub api_key: Option<String>,
    /// For each event, the endpoints that want it, if they have been found beforehand.
    pub matches: Option<Vec<Matches>>,
}

/// The endpoints that an event goes to.
#[derive(Clone)]
pub struct Matches {
    wanting: Vec<EndpointKey>,
    /// Those that this process cannot ask.
    unusable: Vec<EndpointKey>,
}

impl Matches {
    pub fn find(tenant: &Tenant, event: &Event) -> Self {
        let wanting = tenant.wanting(event).iter().map(|endpoint| endpoint.record.key).collect();
        Self { wanting, unusable: tenant.unusable.clone() }
    }

    pub fn count(&self) -> usize {
        self.wanting.len() + self.unusable.len()
    }
}

impl From<NewEvent> for Submission {
    fn from(event: NewEvent) -> Self {
        Self { events: vec![event], api_key: None, matches: None }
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
    /// Its tenant is over its budget in this group. It can come again with its `matches`.
    OverBudget,
    /// Postgres refuses it, and always will.
    Unstorable(String),
}

pub type Verdict = Result<Vec<Accepted>, Refusal>;

/// The event that has an id already.
#[derive(Clone, Copy)]
pub enum Holder<E = Event> {
    Known(E),
    /// It cannot be compared, so any event counts as its repeat.
    Erased,
    /// It is known to differ from every submitted event.
    Other,
}

impl Holder {
    fn as_ref(&self) -> Holder<&Event> {
        match self {
            Self::Known(event) => Holder::Known(event),
            Self::Erased => Holder::Erased,
            Self::Other => Holder::Other,
        }
    }
}

/// What a plan is made from. The database corrects it by naming obstacles.
#[derive(Default)]
pub struct Facts {
    pub tenants: HashMap<TenantId, Arc<Tenant>>,
    pub catalogue: Arc<Catalogue>,
    /// Stored events that have the id of a submitted one.
    pub stored: HashMap<(TenantId, String), Holder>,
    pub revoked_keys: HashSet<String>,
    /// Tenants whose earlier events are still to come again. No later one may overtake those.
    pub over_budget: HashSet<TenantId>,
}

pub struct Planner<'a> {
    facts: &'a Facts,
    jobs: &'a Jobs,
    spent: HashMap<&'a TenantId, Duration>,
    /// The events that hold each id, stored or planned.
    holders: HashMap<(&'a TenantId, &'a str), Holder<&'a Event>>,
    woken: HashSet<EndpointKey>,
    pub plan: Plan<'a>,
    pub hints: Vec<(Destination, Hint)>,
}

impl<'a> Planner<'a> {
    pub fn new(facts: &'a Facts, jobs: &'a Jobs) -> Self {
        let holders =
            facts.stored.iter().map(|((tenant, id), event)| ((tenant, id.as_str()), event.as_ref()));
        let holders = holders.collect();
        Self {
            facts,
            jobs,
            spent: HashMap::new(),
            holders,
            woken: HashSet::new(),
            plan: Plan::default(),
            hints: Vec::new(),
        }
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
        if submission.matches.is_none() && !self.afford(&submission.events) {
            return Err(Refusal::OverBudget);
        }
        // For each event, the endpoints that want it if it is new.
        let mut routes = Vec::with_capacity(submission.events.len());
        let mut deliveries = 0;
        for (index, new) in submission.events.iter().enumerate() {
            let outcome = self.admit(new).and_then(|is_new| {
                let route = is_new.then(|| match &submission.matches {
                    Some(matches) => matches[index].clone(),
                    None => Matches::find(&self.facts.tenants[&new.tenant], &new.event),
                });
                deliveries += route.as_ref().map_or(0, Matches::count);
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
        let accept = |(new, route): (&'a NewEvent, Option<Matches>)| Accepted {
            id: new.event.id.clone(),
            duplicate: route.is_none(),
            deliveries: route.map_or(0, |matches| self.route(new, &matches)),
        };
        Ok(submission.events.iter().zip(routes).map(accept).collect())
    }

    /// Charges the events to their tenants, and says whether all of those are still within their budgets.
    fn afford(&mut self, events: &'a [NewEvent]) -> bool {
        events.iter().all(|new| {
            let Some(tenant) = self.facts.tenants.get(&new.tenant) else { return false };
            let spent = self.spent.entry(&new.tenant).or_default();
            *spent += tenant.cost.for_event(&new.event);
            *spent <= TENANT_BUDGET && !self.facts.over_budget.contains(&new.tenant)
        })
    }

    /// Whether the event is new. If so, it now holds its id.
    fn admit(&mut self, new: &'a NewEvent) -> Result<bool, Invalid> {
        if new.id_is_generated {
            return self.facts.catalogue.check(&new.event).map(|()| true);
        }
        let id = (&new.tenant, new.event.id.as_str());
        match self.holders.get(&id) {
            Some(Holder::Erased) => Ok(false),
            Some(Holder::Known(holder)) if is_repeat(holder, &new.event) => Ok(false),
            Some(Holder::Known(_) | Holder::Other) => {
                let cause = format!("`{}` belongs to an earlier event with another `type` or `data`", id.1);
                Err(Invalid::new("id", cause).because(Fault::Conflict))
            }
            None => {
                // Before the schema is checked, since a repeat of an event from before the schema is no mistake.
                self.plan.unseen.push(new);
                if !new.tenant.is_platform() {
                    self.facts.catalogue.check(&new.event)?;
                }
                self.holders.insert(id, Holder::Known(&new.event));
                Ok(true)
            }
        }
    }

    /// Plans the event and its deliveries, and returns how many those are.
    fn route(&mut self, new: &'a NewEvent, matches: &Matches) -> usize {
        let tenant = &self.facts.tenants[&new.tenant];
        let earlier_deliveries = self.plan.deliveries.len();
        let held = |endpoint, is_ordered: bool| NewDelivery {
            event: new,
            endpoint,
            place: Place::Held,
            // A scheduled event stands outside the order.
            ordering_key: new.key.as_deref().filter(|_| is_ordered && new.deliver_at.is_none()),
            is_unmatched: false,
        };
        let mut open = Vec::new();
        for endpoint in matches.wanting.iter().filter_map(|key| tenant.endpoint(*key)) {
            let key = endpoint.record.key;
            let gate = new.deliver_at.is_none().then(|| tenant.gate(endpoint, new.stamp.time()));
            if gate == Some(Gate::Open) {
                open.push(key);
                continue;
            }
            self.plan.deliveries.push(held(key, endpoint.record.settings.ordered));
            if matches!(gate, Some(Gate::Paced(_))) && self.woken.insert(key) {
                self.wake(tenant, key);
            }
        }
        // An unusable endpoint may be ordered, and a key does no harm to one that is not.
        let unmatched = |key: &EndpointKey| NewDelivery { is_unmatched: true, ..held(*key, true) };
        self.plan.deliveries.extend(matches.unusable.iter().map(unmatched));
        if !open.is_empty() {
            match self.jobs.lane_for(&tenant.id, open.len()) {
                Some(lane) => self.queue(new, tenant, open, lane),
                None => self.plan.deliveries.extend(open.into_iter().map(|key| held(key, false))),
            }
        }
        self.plan.events.push(new);
        self.plan.deliveries.len() - earlier_deliveries
    }

    fn wake(&mut self, tenant: &Tenant, endpoint: EndpointKey) {
        if !self.jobs.is_broker_away() {
            let hint = Hint::Held { tenant: tenant.id.clone(), version: tenant.version, endpoint };
            self.hints.push((Destination::Now(Lane::Live), hint));
        }
    }

    fn queue(&mut self, new: &'a NewEvent, tenant: &Tenant, endpoints: Vec<EndpointKey>, lane: Lane) {
        let delivery = |key: &EndpointKey| NewDelivery {
            event: new,
            endpoint: *key,
            place: lane.place(),
            ordering_key: None,
            is_unmatched: false,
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

pub fn is_repeat(earlier: &Event, later: &Event) -> bool {
    /// To compare more would hold up the runtime's other tasks.
    const INLINE_BYTES: usize = 64 << 10;
    pombo_tasks::set_aside_if(earlier.size() + later.size() > INLINE_BYTES, || {
        earlier.says_the_same_as(later)
    })
}

fn check_fan_out(deliveries: usize) -> Result<(), Invalid> {
    if deliveries > MAX_DELIVERIES {
        let message =
            format!("takes the batch past {MAX_DELIVERIES} deliveries; send fewer events at a time");
        return Err(Invalid::new("", message).because(Fault::TooLarge));
    }
    Ok(())
}
