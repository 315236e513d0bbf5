//! Commits a group of submissions.
//!
//! It plans from its caches and assumes that every id is new. The statement checks all that, and stores the group
//! or says what was wrong, so the usual group costs one round trip and a stale cache costs another, never a mistake.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;
use pombo_broker::Jobs;
use pombo_core::catalogue::Catalogue;
use pombo_core::event::{Event, NewEvent};
use pombo_core::{Stamp, TenantId};
use pombo_store::accept::{Obstacle, StoredEvent};
use pombo_store::{Db, Error, Store, TenantCache};
use pombo_tasks::Parts;

use crate::matcher::Matcher;
use crate::plan::{Facts, Holder, Planner, Refusal, Submission, Verdict, is_repeat};

/// Each try learns something or loses a race to another replica, so a group needs few.
const MAX_TRIES: usize = 100;

pub struct Acceptor {
    pub store: Store,
    pub matcher: Matcher,
    tenant_cache: TenantCache,
    jobs: Jobs,
    /// With the fleet's version at which it was read.
    catalogue: Mutex<(i64, Arc<Catalogue>)>,
}

/// One group's progress. What was read after the group arrived is recent enough, and is not checked again: a
/// tenant that changes all the time could otherwise starve it.
#[derive(Default)]
struct Round {
    facts: Facts,
    fleet_version: Option<i64>,
    reloaded: BTreeMap<TenantId, i64>,
}

impl Acceptor {
    pub fn new(store: Store, tenant_cache: TenantCache, jobs: Jobs) -> Self {
        Self {
            store,
            matcher: Matcher::new(tenant_cache.clone()),
            tenant_cache,
            jobs,
            catalogue: Mutex::new((-1, Arc::default())),
        }
    }

    /// The work that a submission could take, as the bytes that would take as long to write.
    pub fn weight(&self, submission: &Submission) -> usize {
        const EVENT_ROWS: usize = 1024;
        const NANOS_A_BYTE: usize = 10;
        let weigh = |new: &NewEvent| {
            let cost =
                self.tenant_cache.cached(&new.tenant, 0).map(|tenant| tenant.cost.for_event(&new.event));
            new.event.size() + EVENT_ROWS + cost.unwrap_or_default().as_nanos() as usize / NANOS_A_BYTE
        };
        submission.events.iter().map(weigh).sum()
    }

    /// One verdict for each submission. After an error, any of them may or may not have been stored.
    ///
    /// `over_budget` is as in [`Facts`], and gains the tenants that are refused for that here.
    pub async fn accept(
        &self,
        submissions: &mut [Submission],
        over_budget: &mut HashSet<TenantId>,
    ) -> Result<Vec<Verdict>, Error> {
        let mut verdicts = Vec::with_capacity(submissions.len());
        let mut parts = Parts::new(submissions.len());
        while let Some(part) = parts.next() {
            match self.accept_together(&mut submissions[part.clone()], over_budget).await {
                Ok(more) => {
                    for (submission, verdict) in submissions[part].iter().zip(more) {
                        if matches!(verdict, Err(Refusal::OverBudget)) {
                            over_budget.extend(submission.events.iter().map(|new| new.tenant.clone()));
                        }
                        verdicts.push(verdict);
                    }
                }
                Err(error) if !error.is_permanent() => return Err(error),
                Err(_) if parts.split(&part) => {}
                Err(error) => verdicts.push(Err(Refusal::Unstorable(error.to_string()))),
            }
        }
        Ok(verdicts)
    }

    /// The same for lone events that no other tenant's are waiting behind, whatever their cost. Takes at least one,
    /// and leaves as over budget those that would make this a long turn.
    pub async fn accept_apart(&self, submissions: &mut [Submission]) -> Result<Vec<Verdict>, Error> {
        let matched = self.matcher.run_briefly(submissions).await?;
        let mut verdicts = self.accept(&mut submissions[..matched], &mut HashSet::new()).await?;
        verdicts.resize_with(submissions.len(), || Err(Refusal::OverBudget));
        Ok(verdicts)
    }

    async fn accept_together(
        &self,
        submissions: &mut [Submission],
        over_budget: &HashSet<TenantId>,
    ) -> Result<Vec<Verdict>, Error> {
        let (version, catalogue) = self.catalogue.lock().clone();
        let facts = Facts { catalogue, over_budget: over_budget.clone(), ..Facts::default() };
        let mut round = Round { facts, fleet_version: Some(version), ..Round::default() };
        for tries_left in (0..MAX_TRIES).rev() {
            match self.try_once(submissions, &mut round).await {
                Ok(Some(verdicts)) => return Ok(verdicts),
                Ok(None) => {}
                Err(error) if error.is_lost_race() && tries_left > 0 => {}
                Err(error) if error.is_missing_partition() => self.store.open_period(Stamp::next()).await?,
                Err(error) => return Err(error),
            }
            // The stamps may be what clashed with another process's, or what had no partition.
            for new in submissions.iter_mut().flat_map(|submission| &mut submission.events) {
                new.stamp = Stamp::next();
            }
        }
        Err(Error::Timeout)
    }

    async fn try_once(
        &self,
        submissions: &[Submission],
        round: &mut Round,
    ) -> Result<Option<Vec<Verdict>>, Error> {
        let wanted: Vec<_> = (submissions.iter().flat_map(|submission| &submission.events))
            .map(|new| (&new.tenant, round.reloaded.get(&new.tenant).copied().unwrap_or(0)))
            .collect();
        round.facts.tenants = self.tenant_cache.tenants_unless_large(&wanted).await?;
        // A tenant that is not at hand is over its budget, unless its events have been through that already.
        let matched = submissions.iter().filter(|submission| submission.matches.is_some());
        for new in matched.flat_map(|submission| &submission.events) {
            if !round.facts.tenants.contains_key(&new.tenant) {
                let version = round.reloaded.get(&new.tenant).copied().unwrap_or(0);
                round
                    .facts
                    .tenants
                    .insert(new.tenant.clone(), self.tenant_cache.tenant(&new.tenant, version).await?);
            }
        }
        let mut db = self.store.db().await?;

        let mut planner = Planner::new(&round.facts, &self.jobs);
        let verdicts = submissions.iter().map(|submission| planner.add(submission)).collect();
        let Planner { mut plan, hints, .. } = planner;
        let unchecked =
            round.facts.tenants.values().filter(|tenant| !round.reloaded.contains_key(&tenant.id));
        plan.versions = unchecked.map(|tenant| (&tenant.id, tenant.version)).collect();
        plan.fleet_version = round.fleet_version;

        let obstacles = db.accept(&plan).await?;
        if obstacles.is_empty() {
            self.jobs.send(hints);
            return Ok(Some(verdicts));
        }
        let mut taken = Vec::new();
        for obstacle in obstacles {
            match obstacle {
                Obstacle::TenantChanged { tenant, version } => drop(round.reloaded.insert(tenant, version)),
                Obstacle::KeyRevoked(key) => drop(round.facts.revoked_keys.insert(key)),
                Obstacle::IdTaken { tenant, by } => taken.push((tenant, by)),
                Obstacle::CatalogueChanged => {
                    let (version, catalogue) = db.catalogue().await?;
                    round.fleet_version = None;
                    round.facts.catalogue = Arc::new(catalogue);
                    *self.catalogue.lock() = (version, round.facts.catalogue.clone());
                }
            }
        }
        if !taken.is_empty() {
            round.facts.stored.extend(compare_with_stored(&mut db, submissions, &taken).await?);
        }
        Ok(None)
    }
}

/// Reads the events that hold the taken ids. A small submission can name many large events, so those are read a few at
/// a time, and one is kept only if a submitted event repeats it.
async fn compare_with_stored(
    db: &mut Db,
    submissions: &[Submission],
    taken: &[(TenantId, Stamp)],
) -> Result<HashMap<(TenantId, String), Holder>, Error> {
    const SMALL_BYTES: usize = 8 << 10;
    const LARGE_AT_ONCE: usize = 8;
    let mut submitted = HashMap::<_, Vec<&Event>>::new();
    for new in submissions.iter().flat_map(|submission| &submission.events) {
        submitted.entry((&new.tenant, new.event.id.as_str())).or_default().push(&new.event);
    }
    let judge = |stored: StoredEvent| {
        let rivals = submitted.get(&(&stored.tenant, stored.id.as_str())).map_or(&[][..], Vec::as_slice);
        let holder = match stored.event {
            None => Holder::Erased,
            Some(event) if rivals.iter().any(|rival| is_repeat(&event, rival)) => Holder::Known(event),
            Some(_) => Holder::Other,
        };
        ((stored.tenant, stored.id), holder)
    };
    let (large, small): (Vec<_>, Vec<_>) = db
        .load_events_up_to(taken, SMALL_BYTES)
        .await?
        .into_iter()
        .partition(|stored| stored.bytes > SMALL_BYTES);
    let mut holders: HashMap<_, _> = small.into_iter().map(judge).collect();
    for some in large.chunks(LARGE_AT_ONCE) {
        let keys: Vec<_> = some.iter().map(|stored| (stored.tenant.clone(), stored.stamp)).collect();
        holders.extend(db.load_events(&keys).await?.into_iter().map(judge));
    }
    Ok(holders)
}
