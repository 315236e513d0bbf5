//! Turns held deliveries into jobs: finds the endpoints that have some due, and claims as many as there is room for.
//!
//! Work is found from the rows themselves, and never from a flag on their endpoint, so none can be stranded.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use pombo_core::delivery::Pacing;
use pombo_core::tenant::Tenant;
use pombo_core::{EndpointKey, TenantId, Time};
use pombo_store::waiting::{ClaimedRow, HeldClaim};
use pombo_store::{Error, Store};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::job::{Arrivals, Job, Leased, Origin};
use crate::scheduler::Room;
use crate::services::Services;
use crate::timing::{POLL_HELD_EVERY, START_WITHIN, lease_for};

const LONGEST_EXTRA_PAUSE: Duration = Duration::from_secs(1);

/// Tells the dispatcher, again and again, which endpoints have held deliveries that may go.
pub async fn poll(store: Store, dispatcher: mpsc::Sender<Arrivals>, stop: CancellationToken) {
    pombo_tasks::every("look for held deliveries", POLL_HELD_EVERY, &stop, || async {
        let mut db = store.db().await?;
        let began = Instant::now();
        let due_endpoints = db.due_endpoints().await?;
        let took = began.elapsed();
        drop(db);
        if !due_endpoints.is_empty() {
            dispatcher.send(Arrivals { jobs: Vec::new(), due_endpoints }).await.ok();
        }
        // With very many endpoints held, polling must not become the database's main work.
        tokio::time::sleep((took * 10).saturating_sub(POLL_HELD_EVERY).min(LONGEST_EXTRA_PAUSE)).await;
        Ok::<_, Error>(())
    })
    .await;
}

/// Leases held deliveries for these rooms, and returns their jobs.
pub async fn claim(services: &Services, rooms: &[Room]) -> Result<Vec<Job>, Error> {
    let wanted: Vec<_> = rooms.iter().map(|room| (&room.due.tenant, room.due.tenant_version)).collect();
    let tenants = services.tenant_cache.tenants_unless_large(&wanted).await?;

    let now = Time::now();
    let mut claims = Vec::new();
    let mut owners: HashMap<EndpointKey, (&TenantId, bool)> = HashMap::new();
    for room in rooms {
        // A tenant that is still loading is found again by the next poll.
        let Some(tenant) = tenants.get(&room.due.tenant) else { continue };
        let Some(claim) = claim_for(room, tenant, now) else { continue };
        owners.insert(claim.endpoint, (&tenant.id, claim.pacing.is_some()));
        claims.push(claim);
    }

    let mut db = services.store.db().await?;
    let claimed_at = Instant::now();
    let rows = db.claim_held(&claims).await?;
    let answered_at = Instant::now();
    drop(db);

    let mut jobs = Vec::with_capacity(rows.len());
    for ClaimedRow { row, failures, is_manual, is_unmatched, tenant_version, waited, start_in } in rows {
        let (tenant, is_paced) = owners[&row.delivery.endpoint];
        let start_at = answered_at + start_in;
        jobs.push(Job {
            tenant: tenant.clone(),
            tenant_version,
            row,
            event_bytes: 0,
            reserved_bytes: 0,
            event: None,
            origin: Origin::Leased(Leased {
                claimed_at,
                start_at,
                failures,
                is_manual,
                is_unmatched,
                is_paced,
                waited,
            }),
        });
    }
    services.events.load_small(&mut jobs).await?;
    for job in &mut jobs {
        job.reserve_memory(tenants.get(&job.tenant));
    }
    Ok(jobs)
}

/// `None` if this worker cannot use the endpoint's settings, and so leaves its deliveries for another.
fn claim_for(room: &Room, tenant: &Tenant, now: Time) -> Option<HeldClaim> {
    let key = room.due.endpoint;
    if tenant.unusable.contains(&key) {
        return None;
    }
    let Some(endpoint) = tenant.endpoint(key) else {
        // A deleted endpoint's deliveries are claimed only to be canceled.
        return Some(HeldClaim { endpoint: key, most: room.jobs, lease: START_WITHIN, pacing: None });
    };
    let pacing = Pacing::of(tenant.gate(endpoint, now), &endpoint.record, now);
    Some(HeldClaim { endpoint: key, most: room.jobs, lease: lease_for(endpoint), pacing })
}
