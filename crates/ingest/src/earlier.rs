//! Compares submitted events with the stored ones that have their ids. That opens no pack, so intake never waits for
//! the bucket.

use std::collections::HashMap;

use pombo_core::event::Event;
use pombo_core::keyring::Keyring;
use pombo_core::{Stamp, TenantId};
use pombo_store::events::{StoredEvent, StoredPayload};
use pombo_store::{Error, Store};

use crate::plan::{Earlier, INLINE_COMPARISON_BYTES, PlanInputs, is_repeat};
use crate::submission::Submission;

const SMALL_BYTES: usize = 8 << 10;
const LARGE_AT_ONCE: usize = 8;

struct Comparison<'a> {
    keyring: &'a Keyring,
    submitted: HashMap<(&'a TenantId, &'a str), Vec<&'a Event>>,
    found: Vec<((TenantId, String), Stamp, Earlier)>,
}

/// Reads the events that hold the taken ids, and adds what it learns to `inputs`.
///
/// A small submission can name many large events, so those are read a few at
/// a time, and an event is kept only if a submitted event repeats it.
pub async fn compare_with_stored(
    store: &Store,
    submissions: &[Submission],
    taken: &[(TenantId, Stamp)],
    inputs: &mut PlanInputs,
) -> Result<(), Error> {
    let mut submitted = HashMap::<_, Vec<&Event>>::new();
    for new in submissions.iter().flat_map(|submission| &submission.events) {
        submitted.entry((&new.tenant, new.event.id.as_str())).or_default().push(&new.event);
    }
    let mut comparison = Comparison { keyring: store.keyring(), submitted, found: Vec::new() };

    let mut large = Vec::new();
    let events = store.db().await?.load_events_up_to(taken, SMALL_BYTES).await?;
    for stored in events {
        match stored.payload {
            StoredPayload::TooLarge => large.push((stored.header.tenant, stored.header.stamp)),
            _ => comparison.add(stored),
        }
    }
    for keys in large.chunks(LARGE_AT_ONCE) {
        let events = store.db().await?.load_events(keys).await?;
        for stored in events {
            comparison.add(stored);
        }
    }

    let are_all_repeats = comparison.found.iter().all(|(.., earlier)| matches!(earlier, Earlier::Known(_)));
    let replaceable =
        if are_all_repeats { Vec::new() } else { store.db().await?.replaceable_events(taken).await? };
    for (key, stamp, earlier) in comparison.found {
        match (earlier, replaceable.contains(&stamp)) {
            (Earlier::Different, true) => inputs.replaceable.push(stamp),
            (Earlier::Erased, true) => drop(inputs.stored.insert(key, Earlier::RetractedAndErased)),
            (earlier, _) => drop(inputs.stored.insert(key, earlier)),
        }
    }
    Ok(())
}

impl Comparison<'_> {
    fn add(&mut self, stored: StoredEvent) {
        let key = (stored.header.tenant.clone(), stored.header.id.clone());
        let mut namesakes = self.submitted.get(&(&key.0, key.1.as_str())).cloned().unwrap_or_default();
        namesakes.retain(|namesake| namesake.event_type == stored.header.event_type);
        let stamp = stored.header.stamp;
        let earlier = self.judge(stored, &namesakes);
        self.found.push((key, stamp, earlier));
    }

    /// `namesakes` are the submitted events with the stored one's id and type.
    fn judge(&self, stored: StoredEvent, namesakes: &[&Event]) -> Earlier {
        match stored.payload {
            StoredPayload::Erased => Earlier::Erased,
            _ if namesakes.is_empty() => Earlier::Different,
            StoredPayload::Read(payload) => {
                let event = stored.header.with(payload);
                let is_repeated = namesakes.iter().any(|namesake| is_repeat(&event, namesake));
                if is_repeated { Earlier::Known(event) } else { Earlier::Different }
            }
            StoredPayload::Packed(packed) => {
                let repeat = namesakes.iter().find(|namesake| {
                    pombo_tasks::set_aside_if(namesake.size() > INLINE_COMPARISON_BYTES, || {
                        packed.is_that_of(&stored.header.tenant, namesake, self.keyring)
                    })
                });
                repeat.map_or(Earlier::Different, |repeat| Earlier::Known((*repeat).clone()))
            }
            StoredPayload::TooLarge | StoredPayload::Unreadable => Earlier::Damaged,
        }
    }
}
