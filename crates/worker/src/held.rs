//! Turns held deliveries into jobs: finds the endpoints that have some due, and claims as many as there is room for.
//!
//! Work is found from the rows themselves, and never from a flag on their endpoint, so none can be stranded.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use pombo_core::batch::Fill;
use pombo_core::delivery::{Move, Pacing};
use pombo_core::endpoint::Kind;
use pombo_core::tenant::Tenant;
use pombo_core::{EndpointKey, TenantId, Time};
use pombo_store::waiting::{ClaimedRow, HeldClaim};
use pombo_store::{Error, Store};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::job::{Arrivals, Job, Leased, Origin, Work};
use crate::recorder::Conclusion;
use crate::scheduler::Room;
use crate::services::Services;
use crate::timing::{POLL_HELD_EVERY, START_WITHIN, lease_for};

const LONGEST_EXTRA_PAUSE: Duration = Duration::from_secs(1);
/// One claim fills no more batches for an endpoint than have this many rows together.
const MAX_BATCHED_ROWS: u32 = 2000;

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
pub async fn claim(services: &Services, rooms: &[Room]) -> Result<Vec<Work>, Error> {
    let wanted: Vec<_> = rooms.iter().map(|room| (&room.due.tenant, room.due.tenant_version)).collect();
    let tenants = services.tenant_cache.tenants_unless_large(&wanted).await?;

    let now = Time::now();
    let mut claims = Vec::new();
    let mut owners: HashMap<EndpointKey, (&TenantId, Option<Pacing>)> = HashMap::new();
    for room in rooms {
        // A tenant that is still loading is found again by the next poll.
        let Some(tenant) = tenants.get(&room.due.tenant) else { continue };
        let Some(claim) = claim_for(room, tenant, now) else { continue };
        owners.insert(claim.endpoint, (&tenant.id, claim.pacing));
        claims.push(claim);
    }

    let mut db = services.store.db().await?;
    let claimed_at = Instant::now();
    let rows = db.claim_held(&claims).await?;
    let answered_at = Instant::now();
    drop(db);

    let mut jobs = Vec::with_capacity(rows.len());
    for ClaimedRow { row, failures, is_manual, is_unmatched, tenant_version, waited, request, start_in } in
        rows
    {
        let (tenant, pacing) = owners[&row.delivery.endpoint];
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
                is_paced: pacing.is_some(),
                batch: pacing.and_then(|pacing| pacing.batch).map(|_| request),
                waited,
            }),
        });
    }
    services.events.load_small(&mut jobs).await?;
    for job in &mut jobs {
        job.reserve_memory(tenants.get(&job.tenant));
    }
    Ok(gather(services, jobs))
}

/// Puts the jobs of each batch together. A claim cannot know the events' sizes, so a job that turns out not to fit is
/// put back.
fn gather(services: &Services, jobs: Vec<Job>) -> Vec<Work> {
    let mut work = Vec::new();
    let mut batches: BTreeMap<(EndpointKey, i32), Vec<Job>> = BTreeMap::new();
    for job in jobs {
        match job.batch() {
            Some(number) => batches.entry((job.endpoint(), number)).or_default().push(job),
            None => work.push(Work::Single(job)),
        }
    }
    for mut jobs in batches.into_values() {
        jobs.sort_unstable_by_key(|job| job.row.delivery.stamp);
        let mut fill = Fill::default();
        let fits = |job: &Job| {
            fill.add(job.event.as_ref().map(|event| event.id.as_str()), job.reserved_bytes - job.event_bytes)
        };
        let (fitting, left): (Vec<_>, Vec<_>) = jobs.into_iter().partition(fits);
        work.push(Work::Batch(fitting));
        for job in left {
            services.recorder.record(job, Conclusion::without_attempt(Move::Hold));
        }
    }
    work
}

/// `None` if this worker cannot use the endpoint's settings, and so leaves its deliveries for another, or if
/// its receiver pulls them.
fn claim_for(room: &Room, tenant: &Tenant, now: Time) -> Option<HeldClaim> {
    let key = room.due.endpoint;
    if tenant.unusable.contains(&key) {
        return None;
    }
    let Some(endpoint) = tenant.endpoint(key) else {
        // A deleted endpoint's deliveries are claimed only to be canceled.
        return Some(HeldClaim { endpoint: key, most: room.jobs, lease: START_WITHIN, pacing: None });
    };
    let settings = &endpoint.record.settings;
    if settings.kind == Kind::Pull {
        return None;
    }
    let most = settings.batch.map_or(room.jobs, |batch| room.jobs.min(MAX_BATCHED_ROWS / batch.max_events));
    let pacing = Pacing::of(tenant.gate(endpoint, now), &endpoint.record, now);
    Some(HeldClaim { endpoint: key, most, lease: lease_for(endpoint), pacing })
}
