//! Takes held rows back out of Postgres.
//!
//! Work is found from the rows themselves, and never from a flag on their endpoint, so none can be stranded.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pombo_core::Time;
use pombo_core::delivery::{Gate, HoldReason};
use pombo_core::tenant::Tenant;
use pombo_store::waiting::Ask;
use pombo_store::{Error, Store};
use tokio_util::sync::CancellationToken;

use crate::Services;
use crate::dispatcher::{Signal, Signals};
use crate::job::{Job, Origin, START_WITHIN, lease_for};
use crate::scheduler::Want;

const LOOK_EVERY: Duration = Duration::from_millis(200);
/// Probes start this often, and slow down as an outage goes on.
const PROBE_EVERY: (Duration, Duration) = (Duration::from_secs(2), Duration::from_secs(30));

/// Tells the dispatcher which endpoints have held rows that may go.
pub async fn discover(store: Store, signals: Signals, stop: CancellationToken) {
    pombo_tasks::every("look for held deliveries", LOOK_EVERY, &stop, || async {
        let mut db = store.db().await?;
        let began = Instant::now();
        let backlogs = db.backlogged().await?;
        drop(db);
        signals.send(Signal::Backlogs(backlogs)).ok();
        // With very many endpoints held, looking must not become the database's main work.
        tokio::time::sleep((began.elapsed() * 10).saturating_sub(LOOK_EVERY).min(Duration::from_secs(1)))
            .await;
        Ok::<_, Error>(())
    })
    .await;
}

/// Leases held rows for these wants, and gives them to the dispatcher with their sizes and small events.
pub async fn take(services: Arc<Services>, wants: Vec<Want>, signals: Signals) {
    let (filled, jobs) = try_take(&services, &wants).await.unwrap_or_else(|error| {
        tracing::warn!(%error, "could not take held deliveries");
        (vec![false; wants.len()], Vec::new())
    });
    signals.send(Signal::Taken(wants.into_iter().zip(filled).collect(), jobs)).ok();
}

async fn try_take(services: &Services, wants: &[Want]) -> Result<(Vec<bool>, Vec<Job>), Error> {
    let versions: Vec<_> =
        wants.iter().map(|Want { backlog, .. }| (&backlog.tenant, backlog.version)).collect();
    let tenants = services.tenant_cache.tenants_unless_large(&versions).await?;
    let (asks, owners): (Vec<_>, Vec<_>) = (wants.iter())
        .filter_map(|want| Some((want, tenants.get(&want.backlog.tenant)?)))
        // The rows of an endpoint that this worker cannot use are left for another.
        .filter(|(want, tenant)| !tenant.unusable.contains(&want.backlog.endpoint))
        .map(|(want, tenant)| (ask(want, tenant), &tenant.id))
        .unzip();
    // For each endpoint: its ask, its tenant, and how many rows it got.
    let mut tally: HashMap<_, _> =
        asks.iter().zip(owners).map(|(ask, id)| (ask.endpoint, (ask, id, 0))).collect();

    let mut db = services.store.db().await?;
    let leased_at = Instant::now();
    let rows = db.take(&asks).await?;
    let mut jobs = Vec::with_capacity(rows.len());
    let now = Instant::now();
    drop(db);
    for row in rows {
        let Some((ask, tenant, count)) = tally.get_mut(&row.ticket.delivery.endpoint) else { continue };
        *count += 1;
        let origin = Origin::Held {
            leased_at,
            start_at: now + row.wait,
            failures: row.failures,
            is_manual: row.manual,
            is_unmatched: row.unmatched,
            is_paced: ask.paced,
            waited: row.waited,
        };
        jobs.push(Job {
            tenant: tenant.clone(),
            version: row.version,
            ticket: row.ticket,
            bytes: 0,
            reserved_bytes: 0,
            event: None,
            origin,
        });
    }
    services.ledger.load_small_events(&mut jobs).await?;
    jobs.iter_mut().for_each(|job| job.reserve_for(tenants.get(&job.tenant)));
    let was_filled = |want: &Want| {
        tally.get(&want.backlog.endpoint).is_some_and(|(ask, _, count)| *count >= ask.room.max(1))
    };
    Ok((wants.iter().map(was_filled).collect(), jobs))
}

fn ask(want: &Want, tenant: &Tenant) -> Ask {
    let plain = Ask::open(want.backlog.endpoint, want.now + want.ahead, START_WITHIN);
    // A deleted endpoint's rows are taken only to be canceled.
    let Some(endpoint) = tenant.endpoint(plain.endpoint) else { return plain };
    let settings = &endpoint.record.settings;
    let now = Time::now();
    let gate = tenant.gate(endpoint, now);
    let opened_at =
        endpoint.record.condition.circuit_opened_at.filter(|_| gate == Gate::Paced(HoldReason::CircuitOpen));
    Ask {
        room: if gate == Gate::Open { plain.room } else { want.now },
        lease: lease_for(endpoint),
        paced: gate != Gate::Open,
        closed: matches!(gate, Gate::Closed(_)),
        ordered: settings.ordered,
        max_in_flight: settings.max_in_flight,
        rate_limit: settings.rate_limit,
        probe_every: opened_at.map(|at| (now.since(at) / 2).clamp(PROBE_EVERY.0, PROBE_EVERY.1)),
        ..plain
    }
}
