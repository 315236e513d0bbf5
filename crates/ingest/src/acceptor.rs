//! Commits a batch of submissions.
//!
//! The acceptor plans from its caches, and assumes that every id is new. The statement checks those assumptions, and
//! stores the batch or reports the conflicts. So the usual batch costs one round trip, and a stale cache costs
//! another, never a mistake.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;
use pombo_broker::Jobs;
use pombo_core::catalogue::Catalogue;
use pombo_core::event::NewEvent;
use pombo_core::job::Hint;
use pombo_core::tenant::Tenant;
use pombo_core::{Stamp, TenantId};
use pombo_store::accept::Conflict;
use pombo_store::{Error, Store, TenantCache};
use pombo_tasks::Bisection;

use crate::earlier::compare_with_stored;
use crate::matcher::Matcher;
use crate::plan::{PlanInputs, Planner};
use crate::submission::{Refusal, Submission, Verdict};

/// Each try learns something or loses a race to another replica, so a batch needs few.
const MAX_TRIES: usize = 100;

pub struct Acceptor {
    pub store: Store,
    pub matcher: Matcher,
    tenant_cache: TenantCache,
    jobs: Jobs,
    /// The catalogue, with the fleet's version at which it was read.
    catalogue: Mutex<(i64, Arc<Catalogue>)>,
}

/// One batch's progress. What was read after the batch arrived is recent enough, and is not checked again: a
/// tenant that changes all the time could otherwise starve it.
#[derive(Default)]
struct Progress {
    inputs: PlanInputs,
    catalogue_version: Option<i64>,
    /// The tenants that Postgres has reported as changed, with their versions.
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
        const NANOS_PER_BYTE: usize = 10;
        let weigh = |new: &NewEvent| {
            let cost =
                self.tenant_cache.cached(&new.tenant, 0).map(|tenant| tenant.cost.for_event(&new.event));
            new.event.size() + EVENT_ROWS + cost.unwrap_or_default().as_nanos() as usize / NANOS_PER_BYTE
        };
        submission.events.iter().map(weigh).sum()
    }

    /// One verdict for each submission. After an error, any of them may or may not have been stored.
    ///
    /// `over_budget` is as in [`PlanInputs`], and gains the tenants that are refused for that here.
    pub async fn accept(
        &self,
        submissions: &mut [Submission],
        over_budget: &mut HashSet<TenantId>,
    ) -> Result<Vec<Verdict>, Error> {
        let mut verdicts = Vec::with_capacity(submissions.len());
        let mut bisection = Bisection::new(submissions.len());
        while let Some(range) = bisection.next() {
            let part = &mut submissions[range.clone()];
            match self.accept_together(part, over_budget).await {
                Ok(more) => {
                    for (submission, verdict) in part.iter().zip(more) {
                        if matches!(verdict, Err(Refusal::OverBudget)) {
                            over_budget.extend(submission.events.iter().map(|new| new.tenant.clone()));
                        }
                        verdicts.push(verdict);
                    }
                }
                Err(error) if !error.is_permanent() => return Err(error),
                Err(_) if range.len() > 1 => bisection.split(range),
                Err(error) => verdicts.push(Err(Refusal::Unstorable(error.to_string()))),
            }
        }
        Ok(verdicts)
    }

    /// Like [`Self::accept`], but with no budget, for submissions of one event each that no other tenant's are waiting
    /// behind. Takes at least one, and refuses as over budget those that would make the call a long one.
    pub async fn accept_apart(&self, submissions: &mut [Submission]) -> Result<Vec<Verdict>, Error> {
        let matched = self.matcher.match_first_few(submissions).await?;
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
        let inputs = PlanInputs { catalogue, over_budget: over_budget.clone(), ..PlanInputs::default() };
        let mut progress = Progress { inputs, catalogue_version: Some(version), ..Progress::default() };
        for tries_left in (0..MAX_TRIES).rev() {
            match self.try_once(submissions, &mut progress).await {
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

    /// Plans the batch and tries to store it. `None` if there were conflicts, which `progress` has then learnt from.
    async fn try_once(
        &self,
        submissions: &[Submission],
        progress: &mut Progress,
    ) -> Result<Option<Vec<Verdict>>, Error> {
        progress.inputs.tenants = self.load_tenants(submissions, &progress.reloaded).await?;
        let mut db = self.store.db().await?;

        let choose_lane = |tenant: &TenantId, jobs| self.jobs.lane_for(tenant, jobs);
        let mut planner = Planner::new(&progress.inputs, &choose_lane);
        let verdicts = submissions.iter().map(|submission| planner.add(submission)).collect();
        let Planner { mut plan, mut hints, .. } = planner;
        let unchecked =
            progress.inputs.tenants.values().filter(|tenant| !progress.reloaded.contains_key(&tenant.id));
        plan.assumptions.tenant_versions = unchecked.map(|tenant| (&tenant.id, tenant.version)).collect();
        plan.assumptions.replaceable.clone_from(&progress.inputs.replaceable);
        plan.assumptions.catalogue_version = progress.catalogue_version;

        let conflicts = db.accept(&plan).await?;
        drop(db);
        if !conflicts.is_empty() {
            self.learn_from(conflicts, submissions, progress).await?;
            return Ok(None);
        }
        if self.jobs.is_broker_away() {
            // Workers find held deliveries by polling too.
            hints.retain(|(_, hint)| matches!(hint, Hint::Due(_)));
        }
        self.jobs.send(hints);
        Ok(Some(verdicts))
    }

    /// Leaves out a tenant that would take long to load, which makes it over its budget. A tenant whose events have
    /// come back with their matches is loaded however long that takes.
    async fn load_tenants(
        &self,
        submissions: &[Submission],
        reloaded: &BTreeMap<TenantId, i64>,
    ) -> Result<HashMap<TenantId, Arc<Tenant>>, Error> {
        let version_of = |tenant: &TenantId| reloaded.get(tenant).copied().unwrap_or(0);
        let events = submissions.iter().flat_map(|submission| &submission.events);
        let wanted: Vec<_> = events.map(|new| (&new.tenant, version_of(&new.tenant))).collect();
        let mut tenants = self.tenant_cache.tenants_unless_large(&wanted).await?;

        for submission in submissions.iter().filter(|submission| submission.matches.is_some()) {
            for new in &submission.events {
                if !tenants.contains_key(&new.tenant) {
                    let tenant = self.tenant_cache.tenant(&new.tenant, version_of(&new.tenant)).await?;
                    tenants.insert(new.tenant.clone(), tenant);
                }
            }
        }
        Ok(tenants)
    }

    async fn learn_from(
        &self,
        conflicts: Vec<Conflict>,
        submissions: &[Submission],
        progress: &mut Progress,
    ) -> Result<(), Error> {
        let mut taken = Vec::new();
        for conflict in conflicts {
            match conflict {
                Conflict::TenantChanged { tenant, version } => {
                    progress.reloaded.insert(tenant, version);
                }
                Conflict::KeyRevoked(key) => {
                    progress.inputs.revoked_keys.insert(key);
                }
                Conflict::IdTaken { tenant, by } => taken.push((tenant, by)),
                Conflict::CatalogueChanged => {
                    let (version, catalogue) = self.store.db().await?.catalogue().await?;
                    progress.catalogue_version = None;
                    progress.inputs.catalogue = Arc::new(catalogue);
                    *self.catalogue.lock() = (version, progress.inputs.catalogue.clone());
                }
            }
        }
        if !taken.is_empty() {
            compare_with_stored(&self.store, submissions, &taken, &mut progress.inputs).await?;
        }
        Ok(())
    }
}
