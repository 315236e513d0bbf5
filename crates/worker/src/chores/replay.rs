//! Advances bulk replays. A replay reopens deliveries as held rows, and keeps only a small window of them ahead of
//! each endpoint. So a replay never enters the work queues, and a live event that is held waits behind little of it.

use std::time::Duration;

use pombo_core::delivery::{Gate, Selection, replay_window};
use pombo_core::endpoint::Endpoint;
use pombo_core::{Stamp, TenantId, Time};
use pombo_store::events::StoredEvent;
use pombo_store::replay::cursor::{Candidate, Cursor};
use pombo_store::waiting::test_event_id;
use pombo_store::{Db, Error, Store, TenantCache};
use tokio_util::sync::CancellationToken;

/// The most events that one turn looks at.
const TURN_EVENTS: usize = 500;
/// How many payloads are in memory at once, for an endpoint's filter to read.
const PAYLOADS: usize = 32;
const IDLE: Duration = Duration::from_millis(200);
/// How long to leave an endpoint that is full and takes nothing for now.
const CLOSED_REST: Duration = Duration::from_secs(2);

pub async fn run(store: Store, tenant_cache: TenantCache, stop: CancellationToken) {
    pombo_tasks::every("advance replays", IDLE, &stop, || async {
        while take_turn(&store, &tenant_cache).await? {}
        Ok::<_, Error>(())
    })
    .await;
}

/// Returns false if no turn was due.
async fn take_turn(store: &Store, tenant_cache: &TenantCache) -> Result<bool, Error> {
    let mut db = store.begin().await?;
    let Some(mut cursor) = db.due_replay_cursor().await? else { return Ok(false) };
    let tenant = tenant_cache.tenant(&cursor.tenant, cursor.tenant_version).await?;
    let mut reopened = 0;
    let mut rest = Duration::ZERO;
    if let Some(endpoint) = tenant.endpoint(cursor.endpoint) {
        let window = replay_window(&endpoint.record.settings);
        let due = db.count_due(cursor.endpoint, window).await?;
        if due <= window / 2 {
            reopened = top_up(&mut db, &mut cursor, endpoint, window - due).await?;
        } else if let Gate::Closed(_) = tenant.gate(endpoint, Time::now()) {
            rest = CLOSED_REST;
        } else {
            rest = IDLE / 2;
        }
    } else if tenant.unusable.contains(&cursor.endpoint) {
        rest = CLOSED_REST;
    } else {
        cursor.position = cursor.until;
    }
    db.save_replay_cursor(&cursor, reopened, rest).await?;
    db.commit().await?;
    Ok(true)
}

/// Reopens up to `room` deliveries, and moves the cursor past the events that it has dealt with.
async fn top_up(db: &mut Db, cursor: &mut Cursor, endpoint: &Endpoint, room: usize) -> Result<u64, Error> {
    let candidates = db.replay_candidates(cursor, TURN_EVENTS).await?;
    let mut last_seen = candidates.get(TURN_EVENTS - 1).map(|last| last.stamp);
    let mut chosen = Vec::new();
    for batch in candidates.chunks(PAYLOADS) {
        chosen.extend(choose(db, &cursor.tenant, endpoint, cursor.selection, batch).await?);
        if chosen.len() > room {
            chosen.sort_unstable();
            chosen.truncate(room);
            last_seen = chosen.last().copied();
            break;
        }
    }
    cursor.position = last_seen.map_or(cursor.until, |last| Stamp(last.0 + 1));
    db.reopen(&cursor.tenant, cursor.endpoint, cursor.selection, &chosen).await
}

/// The candidates that the replay is for, in any order.
async fn choose(
    db: &mut Db,
    tenant: &TenantId,
    endpoint: &Endpoint,
    selection: Selection,
    candidates: &[Candidate],
) -> Result<Vec<Stamp>, Error> {
    let format = &endpoint.format;
    let mut chosen = Vec::new();
    let mut to_filter = Vec::new();
    for event in candidates.iter().filter(|event| !event.is_unfit && event.id != test_event_id(event.stamp)) {
        if event.has_ended {
            if selection != Selection::Missing {
                chosen.push(event.stamp);
            }
        } else if format.subscription.includes(&event.event_type) {
            match format.filter {
                Some(_) => to_filter.push((tenant.clone(), event.stamp)),
                None => chosen.push(event.stamp),
            }
        }
    }
    if !to_filter.is_empty() {
        let events = db.load_events(&to_filter).await?;
        let is_wanted =
            |stored: &&StoredEvent| stored.event.as_ref().is_ok_and(|event| format.wants(tenant, event));
        // A costly filter must not hold up the runtime's other tasks.
        tokio::task::block_in_place(|| {
            chosen.extend(events.iter().filter(is_wanted).map(|stored| stored.stamp))
        });
    }
    Ok(chosen)
}
