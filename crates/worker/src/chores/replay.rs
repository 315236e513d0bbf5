//! Advances bulk replays. A replay reopens deliveries as held rows, and keeps only a small window of them ahead of
//! each endpoint. So a replay never enters the work queues, and a live event that is held waits behind little of it.

use std::time::Duration;

use pombo_core::delivery::{Gate, HoldReason, Selection, replay_window};
use pombo_core::endpoint::Endpoint;
use pombo_core::tenant::Tenant;
use pombo_core::{Stamp, Time};
use pombo_store::packs::PackReader;
use pombo_store::replay::cursor::{Candidate, Cursor};
use pombo_store::waiting::test_event_id;
use pombo_store::{Db, Errand, Error, Store, TenantCache};
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

use crate::timing::lease_for;

/// The most events that one turn looks at.
const TURN_EVENTS: usize = 500;
/// How many payloads are in memory at once, for an endpoint's filter to read.
const PAYLOADS: usize = 32;
/// How long one turn, which holds a transaction and every other replay's place, may wait for packs.
const PACKS_WITHIN: Duration = Duration::from_secs(3);
const IDLE: Duration = Duration::from_millis(200);
/// How long to leave an endpoint that takes nothing for now.
const CLOSED_REST: Duration = Duration::from_secs(2);

pub async fn run(store: Store, tenant_cache: TenantCache, packs: PackReader, stop: CancellationToken) {
    pombo_tasks::every("advance replays", IDLE, &stop, || async {
        store.wait_for(Errand::Replay).await;
        while take_turn(&store, &tenant_cache, &packs).await? {}
        Ok::<_, Error>(())
    })
    .await;
}

/// Returns false if no turn was due.
async fn take_turn(store: &Store, tenant_cache: &TenantCache, packs: &PackReader) -> Result<bool, Error> {
    let mut db = store.begin().await?;
    let Some(mut cursor) = db.due_replay_cursor().await? else { return Ok(false) };
    let tenant = tenant_cache.tenant(&cursor.tenant, cursor.tenant_version).await?;
    let untried = cursor.untried();
    db.count_outcomes(&mut cursor).await?;
    let mut reopened = 0;
    let rest = match tenant.endpoint(cursor.endpoint) {
        Some(endpoint) if cursor.position >= cursor.until => {
            let rest = if cursor.untried() < untried { IDLE / 2 } else { 2 * IDLE };
            (cursor.untried() > 0 && can_expect_outcomes(&cursor, &tenant, endpoint)).then_some(rest)
        }
        Some(endpoint) => match room(&mut db, &mut cursor, endpoint).await? {
            Some(room) => {
                reopened = top_up(&mut db, packs, &mut cursor, (&tenant, endpoint), room).await?;
                Some(Duration::ZERO)
            }
            None => match tenant.gate(endpoint, Time::now()) {
                Gate::Closed(_) | Gate::Paced(HoldReason::CircuitOpen) => Some(CLOSED_REST),
                Gate::Paced(_) | Gate::Open => Some(IDLE / 2),
            },
        },
        None if tenant.unusable.contains(&cursor.endpoint) => Some(CLOSED_REST),
        None => {
            cursor.position = cursor.until;
            (cursor.untried() > 0).then_some(IDLE)
        }
    };
    db.save_replay_cursor(&cursor, reopened, rest).await?;
    db.commit().await?;
    Ok(true)
}

/// Whether the deliveries that are in line will be tried soon. A replay does not wait for a person, or out an outage.
fn can_expect_outcomes(cursor: &Cursor, tenant: &Tenant, endpoint: &Endpoint) -> bool {
    let now = Time::now();
    match tenant.gate(endpoint, now) {
        Gate::Closed(reason) => reason == HoldReason::RetryAfter,
        // A circuit that was open already is probed at the start.
        Gate::Paced(HoldReason::CircuitOpen) => {
            endpoint.record.condition.circuit_opened_at < Some(cursor.started_at)
                && now.since(cursor.started_at) < lease_for(endpoint)
        }
        Gate::Paced(_) | Gate::Open => true,
    }
}

/// How many deliveries to reopen now. `None` while enough are ahead of the endpoint.
async fn room(db: &mut Db, cursor: &mut Cursor, endpoint: &Endpoint) -> Result<Option<usize>, Error> {
    if cursor.unseen.is_none() {
        cursor.unseen = Some(db.count_candidates(cursor).await?);
    }
    let window = replay_window(&endpoint.record.settings);
    let due = db.count_due(cursor.endpoint, window).await?;
    Ok((due <= window / 2).then(|| window - due))
}

/// Reopens up to `room` deliveries, and moves the cursor past the events that it has dealt with.
async fn top_up(
    db: &mut Db,
    packs: &PackReader,
    cursor: &mut Cursor,
    (tenant, endpoint): (&Tenant, &Endpoint),
    room: usize,
) -> Result<u64, Error> {
    let mut candidates = db.replay_candidates(cursor, TURN_EVENTS).await?;
    let mut last_seen = candidates.get(TURN_EVENTS - 1).map(|last| last.stamp);
    candidates.retain(|event| !event.is_followed);
    let stamps = Vec::from_iter(candidates.iter().map(|event| event.stamp));
    candidates.retain(|event| {
        !event.is_unfit && event.id != test_event_id(event.stamp) && tenant.plan.allows(&event.event_type)
    });
    let mut choice = Choice {
        tenant,
        endpoint,
        packs,
        read_by: Instant::now() + PACKS_WITHIN,
        chosen: Vec::new(),
        unread: Vec::new(),
    };
    for batch in candidates.chunks(PAYLOADS) {
        choice.consider(db, cursor.selection, batch).await?;
        if choice.chosen.len() > room {
            choice.chosen.sort_unstable();
            choice.chosen.truncate(room);
            last_seen = choice.chosen.last().copied();
            break;
        }
    }
    cursor.position = last_seen.map_or(cursor.until, |last| Stamp(last.0 + 1));
    let seen = stamps.partition_point(|stamp| *stamp < cursor.position) as i64;
    cursor.unseen = cursor.unseen.map(|unseen| unseen - seen).filter(|unseen| *unseen > 0);
    let reopened =
        db.reopen(&cursor.tenant, cursor.endpoint, cursor.selection, &choice.chosen, &choice.unread).await?;
    db.follow(cursor, &choice.chosen).await?;
    Ok(reopened)
}

/// The candidates of one turn that the replay is for.
struct Choice<'a> {
    tenant: &'a Tenant,
    endpoint: &'a Endpoint,
    packs: &'a PackReader,
    read_by: Instant,
    /// In any order.
    chosen: Vec<Stamp>,
    /// Those that are chosen only because the endpoint's filter could not read them. A worker asks it later.
    unread: Vec<Stamp>,
}

impl Choice<'_> {
    async fn consider(
        &mut self,
        db: &mut Db,
        selection: Selection,
        candidates: &[Candidate],
    ) -> Result<(), Error> {
        let format = &self.endpoint.format;
        let tenant = &self.endpoint.record.tenant;
        let mut to_filter = Vec::new();
        for event in candidates {
            if event.has_been_tried {
                if selection != Selection::Missing {
                    self.chosen.push(event.stamp);
                }
            } else if format.subscription.includes(&event.event_type) {
                if format.chooses_by_payload() {
                    to_filter.push((tenant.clone(), event.stamp));
                } else {
                    self.chosen.push(event.stamp);
                }
            }
        }
        if to_filter.is_empty() {
            return Ok(());
        }

        let mut events = Vec::new();
        for stored in db.load_events(&to_filter).await? {
            let stamp = stored.header.stamp;
            match timeout_at(self.read_by, self.packs.event(stored)).await {
                Ok(Ok(event)) => events.extend(event.map(|event| (stamp, event))),
                Ok(Err(_)) | Err(_) => {
                    self.chosen.push(stamp);
                    self.unread.push(stamp);
                }
            }
        }
        // A costly filter must not hold up the runtime's other tasks.
        let is_wanted =
            |(stamp, event): &_| format.wants(tenant, self.tenant.versioned(self.endpoint, *stamp, event));
        tokio::task::block_in_place(|| events.retain(is_wanted));
        self.chosen.extend(events.iter().map(|(stamp, _)| *stamp));
        Ok(())
    }
}
