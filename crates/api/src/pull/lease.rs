//! Leases a pull endpoint's deliveries, and makes of each what a POST would have carried.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use pombo_access::Problem;
use pombo_core::delivery::{Attempt, Cause, Move, Outcome, Pacing, Place, Trigger};
use pombo_core::endpoint::Endpoint;
use pombo_core::event::Event;
use pombo_core::job::MAX_INLINE_BYTES;
use pombo_core::notice::Exhausted;
use pombo_core::request::{SignedRequest, unbuilt};
use pombo_core::tenant::Tenant;
use pombo_core::{Stamp, Time};
use pombo_store::events::{StoredEvent, StoredPayload};
use pombo_store::waiting::{ClaimedRow, HeldClaim, Receipt, RowMove};
use serde::Serialize;
use tokio::time::{Instant, timeout_at};
use utoipa::ToSchema;

use crate::Api;

const MAX_REPLY_BYTES: usize = 8 << 20;
const PACKS_WITHIN: Duration = Duration::from_secs(2);
/// A delivery whose event cannot be read now stands aside for this long.
const HOLD_UNREAD_FOR: Duration = Duration::from_secs(5);

#[derive(Serialize, ToSchema)]
pub struct PulledEvent {
    /// What acks it.
    receipt: String,
    event_id: String,
    /// With the signature.
    headers: BTreeMap<String, String>,
    /// Exactly the text that the signature covers.
    body: String,
}

/// An event, or the move of the deliveries that cannot have it.
type Loaded = Result<Event, Move>;

impl Api {
    pub(super) async fn lease(
        &self,
        tenant: &Tenant,
        endpoint: &Endpoint,
        most: u32,
        lease: Duration,
    ) -> Result<Vec<PulledEvent>, Problem> {
        let store = &self.pulls.store;
        let now = Time::now();
        let pacing = Pacing::of(tenant.gate(endpoint, now), &endpoint.record, now);
        let mut rows =
            store.claim_for_pull(HeldClaim { endpoint: endpoint.record.key, most, lease, pacing }).await?;
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        rows.sort_unstable_by_key(|each| each.row.delivery.stamp);
        // The claim may show a newer tenant, with a pause or a version of the payloads that must be kept to.
        let tenant = self.tenant_cache.tenant(&tenant.id, rows[0].tenant_version).await?;
        let events = self.load_for_reply(&tenant, endpoint, &rows).await?;

        let mut pulled = Vec::with_capacity(rows.len());
        let mut moves = Vec::new();
        for claimed in &rows {
            let event = events.get(&claimed.row.delivery.stamp).unwrap_or(&Err(Move::Cancel));
            match self.hand_out(&tenant, claimed, event) {
                Ok(event) => pulled.push(event),
                Err(instead) => moves.push(*instead),
            }
        }
        if !moves.is_empty() {
            store.db().await?.record_moves(&moves).await?;
        }
        Ok(pulled)
    }

    /// Reads the events in order, for as long as they fit the reply. One that has expired is left out.
    async fn load_for_reply(
        &self,
        tenant: &Tenant,
        endpoint: &Endpoint,
        rows: &[ClaimedRow],
    ) -> Result<HashMap<Stamp, Loaded>, Problem> {
        let mut db = self.pulls.store.db().await?;
        let keys: Vec<_> = rows.iter().map(|each| (tenant.id.clone(), each.row.delivery.stamp)).collect();
        let mut stored = db.load_events_up_to(&keys, MAX_INLINE_BYTES).await?;
        stored.sort_unstable_by_key(|each| each.header.stamp);

        let mut loaded = HashMap::with_capacity(stored.len());
        let (mut wanted, mut large) = (Vec::new(), Vec::new());
        let mut bytes = 0;
        for each in stored {
            bytes += tenant.largest_body(endpoint, Some(&each.header.event_type), each.bytes);
            if bytes > MAX_REPLY_BYTES {
                loaded.insert(each.header.stamp, Err(Move::Hold));
            } else if matches!(each.payload, StoredPayload::TooLarge) {
                large.push((each.header.tenant, each.header.stamp));
            } else {
                wanted.push(each);
            }
        }
        if !large.is_empty() {
            wanted.extend(db.load_events(&large).await?);
        }
        drop(db);

        let read_by = Instant::now() + PACKS_WITHIN;
        for each in wanted {
            loaded.insert(each.header.stamp, self.read(each, read_by).await);
        }
        Ok(loaded)
    }

    async fn read(&self, stored: StoredEvent, read_by: Instant) -> Loaded {
        match timeout_at(read_by, self.packs.event(stored)).await {
            Ok(Ok(event)) => event.ok_or(Move::Cancel),
            Ok(Err(_)) | Err(_) => Err(Move::HoldFor(HOLD_UNREAD_FOR)),
        }
    }

    /// Fails with the move that the delivery makes instead.
    fn hand_out(
        &self,
        tenant: &Tenant,
        claimed: &ClaimedRow,
        event: &Loaded,
    ) -> Result<PulledEvent, Box<RowMove>> {
        let row = claimed.row;
        let instead = |kind| {
            // Only its due time takes a manual delivery through a closed gate.
            let kind = if claimed.is_manual && matches!(kind, Move::HoldFor(_)) { Move::Hold } else { kind };
            let tenant = tenant.id.clone();
            Box::new(RowMove {
                tenant,
                row,
                kind,
                retry_place: Place::Held,
                attempts: Vec::new(),
                notice: None,
            })
        };
        let event = event.as_ref().map_err(|kind| instead(*kind))?;
        let endpoint = tenant.endpoint(row.delivery.endpoint).ok_or_else(|| instead(Move::Hold))?;
        let trigger = tenant.gate(endpoint, Time::now()).admit(claimed.is_manual, true);
        let mut attempt = Attempt::blank(endpoint, trigger.ok_or_else(|| instead(Move::Hold))?);
        let versioned = tenant.versioned(endpoint, row.delivery.stamp, event);
        if let Some(kind) = tenant.withholds(endpoint, versioned, claimed.is_unmatched) {
            return Err(instead(kind));
        }

        let record = &endpoint.record;
        let signed =
            match SignedRequest::new(endpoint, &[versioned], attempt.at, record.condition.new_secret_last) {
                Ok(signed) => signed,
                Err(error) => {
                    attempt.failure = Some((Cause::Template, unbuilt(&error)));
                    let kind = Move::after(
                        Outcome::Rejected,
                        attempt.trigger,
                        claimed.failures,
                        &endpoint.profile().retry,
                    );
                    let is_exhausted = kind == Move::Exhaust && attempt.trigger == Trigger::Schedule;
                    let notice =
                        Exhausted::data(record, row.delivery, event, &attempt).filter(|_| is_exhausted);
                    return Err(Box::new(RowMove { attempts: vec![attempt], notice, ..*instead(kind) }));
                }
            };
        let headers = signed.all_headers(endpoint);
        let receipt = Receipt::new(row, Attempt { signature: signed.signature, ..attempt });
        Ok(PulledEvent {
            receipt: receipt.seal(record.key, self.store.keyring()),
            event_id: event.id.clone(),
            headers,
            body: String::from_utf8(signed.body.into()).expect("a body is made as text"),
        })
    }
}
