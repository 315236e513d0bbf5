//! Compares submitted events with the stored ones that have their ids.

use std::collections::HashMap;
use std::time::Duration;

use pombo_core::event::Event;
use pombo_core::{Stamp, TenantId};
use pombo_store::events::{StoredEvent, StoredPayload};
use pombo_store::packs::PackReader;
use pombo_store::{Error, Store};
use tokio::time::{Instant, timeout_at};

use crate::plan::{Earlier, is_repeat};
use crate::submission::Submission;

const SMALL_BYTES: usize = 8 << 10;
const LARGE_AT_ONCE: usize = 8;
/// Other tenants' events wait in the same batch, so a slow bucket is not waited for.
const PACKS_WITHIN: Duration = Duration::from_millis(500);

struct Comparison<'a> {
    store: &'a Store,
    packs: &'a PackReader,
    submitted: HashMap<(&'a TenantId, &'a str), Vec<&'a Event>>,
    time_left_for_packs: Duration,
    found: HashMap<(TenantId, String), Earlier>,
}

/// Reads the events that hold the taken ids. A small submission can name many large events, so those are read a few at
/// a time, and an event is kept only if a submitted event repeats it.
pub async fn compare_with_stored(
    store: &Store,
    packs: &PackReader,
    submissions: &[Submission],
    taken: &[(TenantId, Stamp)],
) -> Result<HashMap<(TenantId, String), Earlier>, Error> {
    let mut submitted = HashMap::<_, Vec<&Event>>::new();
    for new in submissions.iter().flat_map(|submission| &submission.events) {
        submitted.entry((&new.tenant, new.event.id.as_str())).or_default().push(&new.event);
    }
    let mut comparison =
        Comparison { store, packs, submitted, time_left_for_packs: PACKS_WITHIN, found: HashMap::new() };

    let mut large = Vec::new();
    let events = store.db().await?.load_events_up_to(taken, SMALL_BYTES).await?;
    for stored in events {
        match stored.payload {
            StoredPayload::TooLarge => large.push((stored.header.tenant, stored.header.stamp)),
            _ => comparison.add(stored).await,
        }
    }
    for keys in large.chunks(LARGE_AT_ONCE) {
        let events = store.db().await?.load_events(keys).await?;
        for stored in events {
            comparison.add(stored).await;
        }
    }
    Ok(comparison.found)
}

impl Comparison<'_> {
    async fn add(&mut self, stored: StoredEvent) {
        let key = (stored.header.tenant.clone(), stored.header.id.clone());
        let mut namesakes = self.submitted.get(&(&key.0, key.1.as_str())).cloned().unwrap_or_default();
        namesakes.retain(|namesake| namesake.event_type == stored.header.event_type);
        let earlier = self.judge(stored, &namesakes).await;
        self.found.insert(key, earlier);
    }

    /// `namesakes` are the submitted events with the stored one's id and type.
    async fn judge(&mut self, stored: StoredEvent, namesakes: &[&Event]) -> Earlier {
        match &stored.payload {
            StoredPayload::Erased => return Earlier::Erased,
            _ if namesakes.is_empty() => return Earlier::Different,
            StoredPayload::Packed(packed) => {
                // A repeat nearly always has the same bytes, which the pack's row can tell.
                let has_data = |event: &&&Event| {
                    packed.has_data(&stored.header.tenant, &event.data, self.store.keyring())
                };
                if let Some(same) = namesakes.iter().find(has_data) {
                    return Earlier::Known((*same).clone());
                }
            }
            _ => {}
        }
        let read_by = Instant::now() + self.time_left_for_packs;
        let read = timeout_at(read_by, self.packs.event(stored)).await;
        self.time_left_for_packs = read_by.saturating_duration_since(Instant::now());
        match read {
            Ok(Ok(Some(event))) if namesakes.iter().any(|namesake| is_repeat(&event, namesake)) => {
                Earlier::Known(event)
            }
            Ok(Ok(_)) => Earlier::Different,
            Ok(Err(_)) | Err(_) => Earlier::Unread,
        }
    }
}
