//! Commits a group of submissions.
//!
//! It plans from its caches and assumes that every id is new. The statement checks all that, and stores the group
//! or says what was wrong, so the usual group costs one round trip and a stale cache costs another, never a mistake.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use pombo_broker::Jobs;
use pombo_core::catalogue::Catalogue;
use pombo_core::{Stamp, TenantId};
use pombo_store::accept::Obstacle;
use pombo_store::{Directory, Error, Store};

use crate::lanes::Lanes;
use crate::plan::{Facts, Planner, Submission, Verdict};

/// Each try learns something or loses a race to another replica, so a group needs few.
const MAX_TRIES: usize = 100;

pub struct Acceptor {
    pub store: Store,
    pub retention: Duration,
    directory: Directory,
    jobs: Jobs,
    lanes: Mutex<Lanes>,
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
    pub fn new(store: Store, directory: Directory, jobs: Jobs, retention: Duration) -> Self {
        let catalogue = Mutex::new((-1, Arc::default()));
        Self { store, retention, directory, jobs, lanes: Mutex::default(), catalogue }
    }

    /// About how many bytes a submission could write, if all of its tenants' endpoints wanted it.
    pub fn weight(&self, submission: &Submission) -> usize {
        const EVENT_ROWS: usize = 1024;
        const DELIVERY_ROW: usize = 256;
        let fan_out = |tenant| self.directory.cached(tenant, 0).map_or(0, |tenant| tenant.endpoints.len());
        submission
            .events
            .iter()
            .map(|new| new.event.size() + EVENT_ROWS + DELIVERY_ROW * fan_out(&new.tenant))
            .sum()
    }

    /// One verdict for each submission. After an error, the group may or may not have been stored.
    pub async fn accept(&self, submissions: &mut [Submission]) -> Result<Vec<Verdict>, Error> {
        let (version, catalogue) = self.catalogue.lock().clone();
        let facts = Facts { catalogue, ..Facts::default() };
        let mut round = Round { facts, fleet_version: Some(version), ..Round::default() };
        for _ in 0..MAX_TRIES {
            match self.try_once(submissions, &mut round).await {
                Ok(Some(verdicts)) => return Ok(verdicts),
                Ok(None) => {}
                Err(error) if error.is_lost_race() => {}
                Err(error) if error.is_missing_partition() => {
                    self.store.open_period(Stamp::next(), self.retention).await?
                }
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
        round.facts.tenants = self.directory.tenants(&wanted).await?;
        let mut db = self.store.db().await?;

        let mut planner = Planner::new(&round.facts, &self.lanes);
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
                    (round.fleet_version, round.facts.catalogue) = (None, Arc::new(catalogue));
                    *self.catalogue.lock() = (version, round.facts.catalogue.clone());
                }
            }
        }
        if !taken.is_empty() {
            let stored = db.load_events(&taken).await?;
            round.facts.stored.extend(stored.into_iter().map(|each| ((each.tenant, each.id), each.event)));
        }
        Ok(None)
    }
}
