//! Watches results for what should change how an endpoint is called, and reports them for statistics.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use pombo_core::EndpointKey;
use pombo_core::delivery::Cause;
use pombo_core::endpoint::Endpoint;
use pombo_store::health::{Change, Reaction, Tally};
use pombo_store::waiting::Attempt;
use pombo_store::{Store, TenantCache, retry_outages};
use pombo_tasks::{Grouped, Grouping, Parts, Supervisor, grouped};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::send::Sent;

/// Outages in a row, on one worker, that open the circuit for all.
const BREAKER_STREAK: u32 = 20;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(3600);

type Tallies = Arc<Mutex<HashMap<EndpointKey, Tally>>>;

pub struct Health {
    tallies: Tallies,
    outage_streaks: Mutex<HashMap<EndpointKey, u32>>,
    reactions: Grouped<Reaction, ()>,
    _last_report: DropGuard,
}

impl Health {
    pub fn start(store: &Store, tenant_cache: &TenantCache, supervisor: &Supervisor) -> Self {
        let (reactions, groups) = grouped(Grouping::up_to(1000));
        let tallies = Tallies::default();
        let done = CancellationToken::new();
        supervisor.spawn(
            "report attempts",
            report(store.clone(), tallies.clone(), reactions.clone(), done.clone()),
        );
        let store = store.clone();
        let tenant_cache = tenant_cache.clone();
        supervisor.spawn(
            "change conditions",
            groups.serve(|_| 1, move |group| react(store.clone(), tenant_cache.clone(), group)),
        );
        Self { tallies, outage_streaks: Mutex::default(), reactions, _last_report: done.drop_guard() }
    }

    pub fn count(&self, endpoint: &Endpoint, attempts: &[Attempt], is_exhausted: bool) {
        let mut tallies = self.tallies.lock();
        let tally = tallies.entry(endpoint.record.key).or_default();
        for attempt in attempts {
            tally.total += attempt.duration;
            tally.longest = tally.longest.max(attempt.duration);
            if attempt.failure.is_none() {
                tally.succeeded += 1;
                tally.streak = 0;
                tally.exhausted = false;
            } else {
                tally.failed += 1;
                tally.streak += 1;
            }
        }
        tally.exhausted |= is_exhausted;
        tally.disable_after = endpoint.profile().definition.disable_after;
    }

    /// What the last answer calls for, as far as the endpoint's profile allows.
    pub fn changes(&self, endpoint: &Endpoint, sent: &Sent, last: &Attempt) -> Vec<Change> {
        let profile = &endpoint.profile().definition;
        let condition = &endpoint.record.condition;
        let mut changes = Vec::new();
        match (last.status_code, sent.retry_after) {
            (Some(410), _) if profile.disable_on_gone => changes.push(Change::DisableAsGone),
            (Some(429 | 503), Some(wait)) if profile.honour_retry_after && !wait.is_zero() => {
                changes.push(Change::HoldFor(wait.min(MAX_RETRY_AFTER)));
            }
            _ => {}
        }
        if last.failure.is_none() && sent.new_secret_last != condition.new_secret_last {
            changes.push(Change::SignWithNewSecretLast(sent.new_secret_last));
        }

        let key = endpoint.record.key;
        let mut streaks = self.outage_streaks.lock();
        match (condition.circuit_opened_at.is_some(), is_outage(last) && profile.circuit_breaker) {
            (false, true) => {
                let streak = streaks.entry(key).or_default();
                *streak = streak.saturating_add(1);
                changes.extend((*streak >= BREAKER_STREAK).then_some(Change::OpenCircuit));
            }
            (is_open, is_outage) => {
                streaks.remove(&key);
                changes.extend((is_open && !is_outage).then_some(Change::CloseCircuit));
            }
        }
        changes
    }

    /// Returns once the changes are stored and this worker's cache has them.
    pub async fn apply(&self, endpoint: &Endpoint, changes: Vec<Change>) {
        let record = &endpoint.record;
        for change in changes {
            let tenant = record.tenant.clone();
            let endpoint = record.key;
            let revision = record.revision;
            self.reactions.call(Reaction { tenant, endpoint, revision, change }).await.ok();
        }
    }
}

/// The receiver is down, as opposed to disliking this request.
fn is_outage(attempt: &Attempt) -> bool {
    attempt.failure.as_ref().is_some_and(|(cause, _)| match cause {
        Cause::Timeout | Cause::Dns | Cause::Refused | Cause::Connect | Cause::Tls | Cause::Closed => true,
        Cause::Status => attempt.status_code.is_some_and(|status| status >= 500),
        Cause::Redirect | Cause::Blocked | Cause::Oauth | Cause::Template => false,
    })
}

async fn react(store: Store, tenant_cache: TenantCache, mut reactions: Vec<Reaction>) -> Vec<()> {
    let answers = vec![(); reactions.len()];
    reactions.sort_unstable();
    reactions.dedup();
    for reactions in reactions.chunk_by(|a, b| a.tenant == b.tenant) {
        let tenant = &reactions[0].tenant;
        let stored = async { store.react(tenant, reactions).await.and(tenant_cache.current(tenant).await) };
        // Not retried: the endpoint's next answer will call for the same change.
        if let Err(error) = stored.await {
            tracing::warn!(%error, %tenant, "could not record a change in an endpoint's condition");
        }
    }
    answers
}

async fn report(store: Store, tallies: Tallies, reactions: Grouped<Reaction, ()>, done: CancellationToken) {
    let mut pause = Duration::ZERO;
    loop {
        let is_last = done.run_until_cancelled(tokio::time::sleep(pause)).await.is_none();
        let mut batch: Vec<_> = tallies.lock().drain().collect();
        // Each endpoint costs a row, so the more there are, the longer they gather.
        pause =
            Duration::from_millis(batch.len() as u64).clamp(Duration::from_secs(1), Duration::from_secs(10));
        batch.sort_unstable_by_key(|(key, _)| *key);
        for chunk in batch.chunks(1000) {
            let mut parts = Parts::new(chunk.len());
            while let Some(part) = parts.next() {
                match retry_outages("report attempts", || store.report(&chunk[part.clone()])).await {
                    Ok(overdue) => overdue.into_iter().for_each(|reaction| drop(reactions.call(reaction))),
                    Err(_) if parts.split(&part) => {}
                    Err(error) => {
                        tracing::error!(%error, "dropped an endpoint's statistics, which cannot be stored")
                    }
                }
            }
        }
        if is_last {
            return;
        }
    }
}
