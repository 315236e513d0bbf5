//! Pull endpoints, whose receivers ask for their events.
//!
//! A pull does a worker's part with the same statements: it claims held deliveries within the endpoint's limits, and
//! signs them. An ack records their success. A lease that runs out is swept like any other, so no event is skipped.

mod ack;
mod lease;
mod routes;

use std::sync::Arc;
use std::time::Duration;

use pombo_access::{Caller, Code, Principal, Problem};
use pombo_core::endpoint::{Endpoint, Kind, Record};
use pombo_core::tenant::Tenant;
use pombo_core::{EndpointKey, Invalid, TenantId};
use pombo_store::Store;
use pombo_tasks::{BatchLimits, Batcher, Supervisor, batcher};
use prometheus::{IntCounter, Opts, Registry};
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;
use utoipa::ToSchema;

use crate::Api;
use crate::turns::Turns;
use lease::PulledEvent;

pub(crate) use routes::routes;

const MAX_EVENTS: u32 = 1000;
const MAX_WAIT_SECONDS: u32 = 60;
const MAX_LEASE_SECONDS: u32 = 12 * 3600;
/// All the pulls that wait share one query this often.
const LOOK_EVERY: Duration = Duration::from_millis(100);

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PullRequest {
    /// The most events to give. There are fewer where they would pass 8 MiB.
    #[schema(minimum = 1, maximum = 1000, default = 100)]
    max: Option<u32>,
    /// How long to wait if there is none.
    #[schema(maximum = 60, default = 0)]
    wait_seconds: Option<u32>,
    /// An event that is not acked within this time is given again.
    #[schema(minimum = 1, maximum = 43_200, default = 30)]
    lease_seconds: Option<u32>,
}

#[derive(Serialize, ToSchema)]
pub struct Pulled {
    data: Vec<PulledEvent>,
}

/// What one process's pulls share.
#[derive(Clone)]
pub struct Pulls {
    /// A pool of their own, so that busy receivers do not keep the portal waiting.
    store: Store,
    turns: Turns,
    /// Answers, after a pause, whether an endpoint has a delivery that may go.
    looks: Batcher<EndpointKey, bool>,
    stop: CancellationToken,
    leased: IntCounter,
    acked: IntCounter,
}

impl Pulls {
    pub fn start(store: Store, registry: &Registry, supervisor: &Supervisor) -> prometheus::Result<Self> {
        let limits =
            BatchLimits { linger: LOOK_EVERY, quiet_linger: LOOK_EVERY, ..BatchLimits::up_to(usize::MAX) };
        let (looks, batches) = batcher(limits);
        let reader = store.clone();
        supervisor
            .spawn("look for events to pull", batches.serve(|_| 1, move |keys| look(reader.clone(), keys)));

        let options = Opts::new("pombo_pulled_total", "Events that receivers have pulled, and have acked.");
        let counts = prometheus::IntCounterVec::new(options, &["step"])?;
        registry.register(Box::new(counts.clone()))?;
        Ok(Self {
            store,
            turns: Turns::for_reads(),
            looks,
            stop: supervisor.stop_token(),
            leased: counts.with_label_values(&["leased"]),
            acked: counts.with_label_values(&["acked"]),
        })
    }

    /// Returns false if the time runs out, or the process stops, before the endpoint has anything.
    async fn wait_for_events(&self, endpoint: EndpointKey, until: Instant) -> bool {
        let looking = async { while self.looks.call(endpoint).await == Ok(false) {} };
        Instant::now() < until
            && matches!(self.stop.run_until_cancelled(timeout_at(until, looking)).await, Some(Ok(())))
    }
}

/// After a failure it says yes, so that each pull meets the failure and reports it.
async fn look(store: Store, endpoints: Vec<EndpointKey>) -> Vec<bool> {
    let found = async { store.db().await?.worth_pulling(&endpoints).await }.await;
    endpoints.iter().map(|key| found.as_ref().map_or(true, |found| found.contains(key))).collect()
}

impl Api {
    pub async fn pull(
        &self,
        (who, caller): (&Principal, Caller),
        tenant: &TenantId,
        id: &str,
        request: PullRequest,
    ) -> Result<Pulled, Problem> {
        who.require_pull(tenant, id)?;
        let most = within("max", request.max.unwrap_or(100), 1, MAX_EVENTS)?;
        let wait = within("wait_seconds", request.wait_seconds.unwrap_or(0), 0, MAX_WAIT_SECONDS)?;
        let lease = within("lease_seconds", request.lease_seconds.unwrap_or(30), 1, MAX_LEASE_SECONDS)?;
        let until = Instant::now() + Duration::from_secs(wait.into());
        loop {
            let turn = self.pulls.turns.take(tenant.as_str()).await?;
            let (current, endpoint) = self.pulled_endpoint(tenant, id).await?;
            let data = self.lease(&current, &endpoint, most, Duration::from_secs(lease.into())).await?;
            drop(turn);
            if !data.is_empty() || !self.pulls.wait_for_events(endpoint.record.key, until).await {
                self.pulls.leased.inc_by(data.len() as u64);
                return Ok(Pulled { data });
            }
            // The token may have been replaced during the wait.
            self.authenticator.authenticate(caller).await?;
        }
    }

    async fn pulled_endpoint(
        &self,
        tenant: &TenantId,
        id: &str,
    ) -> Result<(Arc<Tenant>, Arc<Endpoint>), Problem> {
        let current = self.tenant_cache.loading_from(self.pulls.store.clone()).current(tenant).await?;
        let endpoint = current.endpoints.iter().find(|endpoint| endpoint.record.id == id).cloned();
        let endpoint = endpoint.ok_or_else(|| Problem::not_found("endpoint"))?;
        check_is_pulled(&endpoint.record)?;
        Ok((current, endpoint))
    }
}

pub(crate) fn check_is_pulled(endpoint: &Record) -> Result<(), Problem> {
    if endpoint.settings.kind == Kind::Pull {
        return Ok(());
    }
    Err(Problem::of(Code::Conflict, "the endpoint's kind is not `pull`"))
}

fn within(field: &str, value: u32, least: u32, most: u32) -> Result<u32, Invalid> {
    if (least..=most).contains(&value) {
        return Ok(value);
    }
    Err(Invalid::new(field, format!("must be from {least} to {most}")))
}
