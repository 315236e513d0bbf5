//! Matches the events of a tenant that is over its budget, off the runtime, where only that tenant waits for it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use pombo_core::event::NewEvent;
use pombo_core::tenant::Tenant;
use pombo_core::{Fault, Invalid, TenantId};
use pombo_store::{Error, TenantCache};
use pombo_tasks::Shares;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::submission::{Matches, Submission};

pub const THREADS: usize = 2;
/// After this long on a thread, a tenant lets the next have it.
const SLICE: Duration = Duration::from_millis(20);
/// A batch that would take longer is refused, once its speed is known. A single event never is.
const LONGEST_BATCH: Duration = Duration::from_secs(60);
const SPEED_KNOWN_AFTER: Duration = Duration::from_millis(500);
/// [`Matcher::match_first_few`] stops once it has passed either.
const BRIEF_TIME: Duration = Duration::from_millis(100);
const BRIEF_DELIVERIES: usize = 50_000;

pub struct Matcher {
    tenant_cache: TenantCache,
    turns: Shares<TenantId>,
    threads: Semaphore,
}

/// Some tenants, as they were after their events had arrived.
pub struct Tenants(HashMap<TenantId, Arc<Tenant>>);

impl Tenants {
    pub fn costliest(&self, submission: &Submission) -> TenantId {
        let cost = |new: &&NewEvent| self.0[&new.tenant].cost.for_event(&new.event);
        submission.events.iter().max_by_key(cost).map_or_else(TenantId::platform, |new| new.tenant.clone())
    }

    fn matches(&self, new: &NewEvent) -> Matches {
        Matches::find(&self.0[&new.tenant], new)
    }
}

impl Matcher {
    pub fn new(tenant_cache: TenantCache) -> Self {
        Self { tenant_cache, turns: Shares::new(1), threads: Semaphore::new(THREADS) }
    }

    pub async fn tenants_of(&self, submissions: &[Submission]) -> Result<Tenants, Error> {
        let ids: HashSet<_> =
            submissions.iter().flat_map(|each| &each.events).map(|new| &new.tenant).collect();
        self.tenant_cache.current_tenants(&Vec::from_iter(ids)).await.map(Tenants)
    }

    /// Waits until the tenant has no other submission being matched.
    pub async fn turn(&self, tenant: &TenantId) -> OwnedSemaphorePermit {
        self.turns.take(tenant, 1).await
    }

    /// Gives the first few of these submissions, of one event each, their `matches`, and returns how many those are.
    pub async fn match_first_few(&self, submissions: &mut [Submission]) -> Result<usize, Error> {
        let tenants = self.tenants_of(submissions).await?;
        let _thread = self.threads.acquire().await;
        let began = Instant::now();
        let mut matched = 0;
        let mut deliveries = 0;
        tokio::task::block_in_place(|| {
            for submission in submissions {
                let matches: Vec<_> = submission.events.iter().map(|new| tenants.matches(new)).collect();
                deliveries += matches.iter().map(Matches::count).sum::<usize>();
                submission.matches = Some(matches);
                matched += 1;
                if began.elapsed() > BRIEF_TIME || deliveries > BRIEF_DELIVERIES {
                    break;
                }
            }
        });
        Ok(matched)
    }

    /// Gives the submission its `matches`, in slices of time between which other tenants get the thread.
    pub async fn match_all(&self, tenants: &Tenants, submission: &mut Submission) -> Result<(), Invalid> {
        let events = &submission.events;
        let mut matches = Vec::with_capacity(events.len());
        let mut spent = Duration::ZERO;
        while matches.len() < events.len() {
            if spent > SPEED_KNOWN_AFTER && spent / matches.len() as u32 * events.len() as u32 > LONGEST_BATCH
            {
                let message =
                    "would take over a minute to match against the tenant's filters; send fewer at a time";
                return Err(Invalid::new("events", message).because(Fault::TooLarge));
            }
            let _thread = self.threads.acquire().await;
            let began = Instant::now();
            tokio::task::block_in_place(|| {
                for new in &events[matches.len()..] {
                    matches.push(tenants.matches(new));
                    if began.elapsed() > SLICE {
                        break;
                    }
                }
            });
            spent += began.elapsed();
        }
        submission.matches = Some(matches);
        Ok(())
    }
}
