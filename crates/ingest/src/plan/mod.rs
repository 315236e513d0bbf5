//! Decides, with no I/O, what a batch of submissions should store, from what is known so far.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use pombo_broker::Route;
use pombo_core::catalogue::Catalogue;
use pombo_core::delivery::{Gate, HoldReason, Place};
use pombo_core::event::{Event, NewEvent};
use pombo_core::job::{Due, Hint, Lane, MAX_INLINE_BYTES};
use pombo_core::tenant::Tenant;
use pombo_core::{EndpointKey, Fault, Invalid, Stamp, TenantId};
use pombo_store::accept::{NewDelivery, Plan};

use crate::submission::{Accepted, Matches, Refusal, Submission, Verdict};

/// A submission is one statement, which other tenants wait behind.
const MAX_DELIVERIES: usize = 200_000;
/// How much of a batch's time one tenant's events may cost. The rest are matched apart, where only that tenant waits.
const TENANT_BUDGET: Duration = Duration::from_millis(20);
/// To compare more of two events would hold up the runtime's other tasks.
pub const INLINE_COMPARISON_BYTES: usize = 64 << 10;

/// The earlier event that has a submitted event's id.
#[derive(Clone, Copy)]
pub enum Earlier<E = Event> {
    Known(E),
    /// The earlier event is erased, so any event counts as its repeat.
    Erased,
    /// The earlier event is retracted and erased, so nobody can tell its correction from its repeat.
    RetractedAndErased,
    /// The earlier event differs from every submitted one.
    Different,
    /// The earlier event cannot be read, so nobody can tell.
    Damaged,
}

impl Earlier {
    fn as_ref(&self) -> Earlier<&Event> {
        match self {
            Self::Known(event) => Earlier::Known(event),
            Self::Erased => Earlier::Erased,
            Self::RetractedAndErased => Earlier::RetractedAndErased,
            Self::Different => Earlier::Different,
            Self::Damaged => Earlier::Damaged,
        }
    }
}

/// What a plan is made from. Each conflict that Postgres reports corrects it.
#[derive(Default)]
pub struct PlanInputs {
    pub tenants: HashMap<TenantId, Arc<Tenant>>,
    pub catalogue: Arc<Catalogue>,
    /// Stored events that have the id of a submitted one.
    pub stored: HashMap<(TenantId, String), Earlier>,
    /// Stored events that are not among those, since they are retracted and give their ids up.
    pub replaceable: Vec<Stamp>,
    pub revoked_keys: HashSet<String>,
    /// Tenants with earlier events deferred for being over budget. Their later events are deferred too, to keep the
    /// order.
    pub over_budget: HashSet<TenantId>,
}

/// Gives the lane for this many of a tenant's jobs, or `None` while the broker takes no jobs.
pub type ChooseLane<'a> = &'a (dyn Fn(&TenantId, usize) -> Option<Lane> + Sync);

pub struct Planner<'a> {
    inputs: &'a PlanInputs,
    choose_lane: ChooseLane<'a>,
    spent: HashMap<&'a TenantId, Duration>,
    /// The event that has each id, stored or planned.
    ids: HashMap<(&'a TenantId, &'a str), Earlier<&'a Event>>,
    /// The paced endpoints that already have a hint among `hints`.
    hinted: HashSet<EndpointKey>,
    pub plan: Plan<'a>,
    /// What to publish once the plan is stored.
    pub hints: Vec<(Route, Hint)>,
}

impl<'a> Planner<'a> {
    pub fn new(inputs: &'a PlanInputs, choose_lane: ChooseLane<'a>) -> Self {
        let stored = inputs.stored.iter();
        Self {
            inputs,
            choose_lane,
            spent: HashMap::new(),
            ids: stored.map(|((tenant, id), earlier)| ((tenant, id.as_str()), earlier.as_ref())).collect(),
            hinted: HashSet::new(),
            plan: Plan::default(),
            hints: Vec::new(),
        }
    }

    /// Plans all of the submission's events, or none.
    pub fn add(&mut self, submission: &'a Submission) -> Verdict {
        if let Some(key) = submission.api_key.as_deref() {
            if self.inputs.revoked_keys.contains(key) {
                return Err(Refusal::KeyRevoked);
            }
            if !self.plan.assumptions.api_keys.contains(&key) {
                self.plan.assumptions.api_keys.push(key);
            }
        }
        if submission.matches.is_none() && !self.charge(&submission.events) {
            return Err(Refusal::OverBudget);
        }
        let matches = self.match_new_events(submission)?;

        let mut results = Vec::with_capacity(matches.len());
        for (new, matches) in submission.events.iter().zip(matches) {
            results.push(Accepted {
                id: new.event.id.clone(),
                duplicate: matches.is_none(),
                deliveries: matches.map_or(0, |matches| self.plan_event(new, &matches)),
            });
        }
        Ok(results)
    }

    /// Charges the events to their tenants, and says whether all of those are still within their budgets.
    fn charge(&mut self, events: &'a [NewEvent]) -> bool {
        for new in events {
            // A tenant that is missing was too large to load in time.
            let Some(tenant) = self.inputs.tenants.get(&new.tenant) else { return false };
            let spent = self.spent.entry(&new.tenant).or_default();
            *spent += tenant.cost.for_event(&new.event);
            if *spent > TENANT_BUDGET || self.inputs.over_budget.contains(&new.tenant) {
                return false;
            }
        }
        true
    }

    /// For each event, the endpoints that want it, or `None` if it is a duplicate.
    fn match_new_events(&mut self, submission: &'a Submission) -> Result<Vec<Option<Matches>>, Refusal> {
        let mut all_matches = Vec::with_capacity(submission.events.len());
        let mut deliveries = 0;
        for (index, new) in submission.events.iter().enumerate() {
            let is_new = match self.reserve_id(new) {
                Ok(is_new) => is_new,
                Err(cause) => return Err(self.refuse(submission, &all_matches, index, cause)),
            };
            let matches = is_new.then(|| match &submission.matches {
                Some(matches) => matches[index].clone(),
                None => Matches::find(&self.inputs.tenants[&new.tenant], new),
            });
            deliveries += matches.as_ref().map_or(0, Matches::count);
            all_matches.push(matches);
            if deliveries > MAX_DELIVERIES {
                return Err(self.refuse(submission, &all_matches, index, too_many_deliveries()));
            }
        }
        Ok(all_matches)
    }

    /// Frees the ids that the submission's events have reserved so far, since none of them will be stored.
    fn refuse(
        &mut self,
        submission: &'a Submission,
        matches_so_far: &[Option<Matches>],
        index: usize,
        cause: Invalid,
    ) -> Refusal {
        for (new, matches) in submission.events.iter().zip(matches_so_far) {
            if matches.is_some() {
                self.ids.remove(&(&new.tenant, new.event.id.as_str()));
            }
        }
        Refusal::Invalid { index, cause }
    }

    /// Checks the event, and returns whether it is new. If so, its id is now taken.
    fn reserve_id(&mut self, new: &'a NewEvent) -> Result<bool, Invalid> {
        if new.id_is_generated {
            self.inputs.catalogue.check(&new.event)?;
            return Ok(true);
        }
        let id = new.event.id.as_str();
        match self.ids.get(&(&new.tenant, id)) {
            Some(Earlier::Erased) => Ok(false),
            Some(Earlier::Known(earlier)) if is_repeat(earlier, &new.event) => Ok(false),
            Some(Earlier::Known(_) | Earlier::Different) => {
                let cause =
                    format!("`{id}` belongs to an earlier event with another `type`, `data` or `channels`");
                Err(Invalid::new("id", cause).because(Fault::IdTaken))
            }
            Some(Earlier::RetractedAndErased) => {
                let cause = format!(
                    "`{id}` belongs to an event that was retracted and erased; give its correction a new id"
                );
                Err(Invalid::new("id", cause).because(Fault::IdTaken))
            }
            Some(Earlier::Damaged) => {
                let cause = format!("`{id}` belongs to an earlier event, whose stored `data` is damaged");
                Err(Invalid::new("id", cause).because(Fault::IdTaken))
            }
            None => {
                // Postgres checks the id even if the schema refuses the event, since a repeat of an event from
                // before the schema is no mistake.
                self.plan.assumptions.new_ids.push(new);
                if !new.tenant.is_platform() {
                    self.inputs.catalogue.check(&new.event)?;
                }
                self.ids.insert((&new.tenant, id), Earlier::Known(&new.event));
                Ok(true)
            }
        }
    }

    /// Plans the event and its deliveries, and returns how many those are.
    fn plan_event(&mut self, new: &'a NewEvent, matches: &Matches) -> usize {
        let tenant = &self.inputs.tenants[&new.tenant];
        let earlier_deliveries = self.plan.deliveries.len();
        let mut open = Vec::new();
        for endpoint in matches.wanting.iter().filter_map(|key| tenant.endpoint(*key)) {
            let key = endpoint.record.key;
            let held = held(new, key, endpoint.record.settings.ordered);
            match tenant.gate(endpoint, new.stamp.time()) {
                _ if new.deliver_at.is_some() => self.plan.deliveries.push(held),
                Gate::Open => open.push(key),
                Gate::Closed(_) | Gate::Paced(HoldReason::Pull) => self.plan.deliveries.push(held),
                Gate::Paced(_) => {
                    self.plan.deliveries.push(held);
                    self.hint_at_held(tenant, key);
                }
            }
        }
        for key in &matches.unusable {
            // An unusable endpoint may be ordered, and a key does no harm to one that is not.
            self.plan.deliveries.push(NewDelivery { is_unmatched: true, ..held(new, *key, true) });
        }
        if !open.is_empty() {
            match (self.choose_lane)(&tenant.id, open.len()) {
                Some(lane) => self.queue(new, tenant, open, lane),
                None => self.plan.deliveries.extend(open.into_iter().map(|key| held(new, key, false))),
            }
        }
        self.plan.events.push(new);
        self.plan.deliveries.len() - earlier_deliveries
    }

    fn hint_at_held(&mut self, tenant: &Tenant, endpoint: EndpointKey) {
        if self.hinted.insert(endpoint) {
            let hint = Hint::Held { tenant: tenant.id.clone(), version: tenant.version, endpoint };
            self.hints.push((Route::Now(Lane::Live), hint));
        }
    }

    fn queue(&mut self, new: &'a NewEvent, tenant: &Tenant, endpoints: Vec<EndpointKey>, lane: Lane) {
        self.plan.deliveries.extend(endpoints.iter().map(|key| NewDelivery {
            event: new,
            endpoint: *key,
            place: lane.place(),
            ordering_key: None,
            is_unmatched: false,
        }));
        let due = Due {
            tenant: tenant.id.clone(),
            version: tenant.version,
            stamp: new.stamp,
            endpoints,
            generation: 0,
            bytes: new.event.size(),
            event: (new.event.size() <= MAX_INLINE_BYTES).then(|| Arc::new(new.event.clone())),
        };
        self.hints.push((Route::Now(lane), Hint::Due(due)));
    }
}

fn held(new: &NewEvent, endpoint: EndpointKey, is_ordered: bool) -> NewDelivery<'_> {
    // A scheduled event stands outside the order.
    let ordering_key = new.event.key.as_deref().filter(|_| is_ordered && new.deliver_at.is_none());
    NewDelivery { event: new, endpoint, place: Place::Held, ordering_key, is_unmatched: false }
}

pub fn is_repeat(earlier: &Event, later: &Event) -> bool {
    pombo_tasks::set_aside_if(earlier.size() + later.size() > INLINE_COMPARISON_BYTES, || {
        earlier.says_the_same_as(later)
    })
}

fn too_many_deliveries() -> Invalid {
    let message = format!("takes the batch past {MAX_DELIVERIES} deliveries; send fewer events at a time");
    Invalid::new("", message).because(Fault::TooLarge)
}

#[cfg(test)]
mod tests;
