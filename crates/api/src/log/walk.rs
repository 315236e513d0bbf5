//! Reads the log a step at a time, in either direction, for a front end that filters and pages it in its own way.

use std::collections::HashMap;

use pombo_access::{Need, Principal, Problem};
use pombo_core::job::MAX_INLINE_BYTES;
use pombo_core::{DeliveryKey, EndpointKey, Stamp, TenantId};
use pombo_store::events::StoredPayload;
use pombo_store::log::{EventDetails, Walk};

use super::{Attempt, Delivery};
use crate::Api;
use crate::mask::shown_url;
use crate::tenants::visible_types;

/// A step ends early once its payloads have passed this.
const STEP_BYTES: usize = 4 << 20;
const MOST_ATTEMPTS: i64 = 250;

pub struct Step {
    /// In the order of the walk.
    pub events: Vec<EventDetails>,
    /// The last stamp that the step covered. `None` if the walk has ended.
    pub reached: Option<Stamp>,
}

/// An attempt without its request, and with what it was an attempt at.
pub struct AttemptAt {
    pub delivery: DeliveryKey,
    pub event_id: String,
    pub endpoint_id: String,
    pub url: Option<String>,
    pub attempt: Attempt,
}

impl Api {
    pub async fn walk_log(
        &self,
        who: &Principal,
        tenant: &TenantId,
        walk: Walk<'_>,
    ) -> Result<Step, Problem> {
        who.require(Need::Read, Some(tenant))?;
        let mut db = self.store.snapshot().await?;
        let plan = visible_types(&mut db, who).await?;
        let stamps = db.walk(tenant, walk).await?;
        let mut summaries = db.event_summaries(tenant, &stamps).await?;
        summaries.retain(|summary| plan.allows(&summary.event_type));
        if walk.is_forward {
            summaries.reverse();
        }
        let keys = Vec::from_iter(summaries.iter().map(|summary| (tenant.clone(), summary.stamp)));
        let small = db.load_events_up_to(&keys, MAX_INLINE_BYTES).await?;
        db.commit().await?;

        let mut small: HashMap<_, _> =
            small.into_iter().map(|stored| (stored.header.stamp, stored)).collect();
        let reached = stamps.last().copied().filter(|_| stamps.len() as i64 == walk.most);
        let mut step = Step { events: Vec::new(), reached };
        let mut bytes = 0;
        for summary in summaries {
            let stored = match small.remove(&summary.stamp) {
                Some(stored) if !matches!(stored.payload, StoredPayload::TooLarge) => Some(stored),
                _ => self.store.db().await?.load_event(tenant, summary.stamp).await?,
            };
            let Some(stored) = stored else { continue };
            bytes += stored.bytes;
            let payload = self.packs.payload(&stored.header, stored.payload).await?;
            step.events.push(EventDetails::new(stored.header, payload, summary.retracted));
            if bytes > STEP_BYTES {
                step.reached = Some(summary.stamp);
                break;
            }
        }
        Ok(step)
    }

    /// The endpoint's deliveries of those of `events` that have one, in the same order.
    pub async fn deliveries_of(
        &self,
        who: &Principal,
        tenant: &TenantId,
        endpoint: EndpointKey,
        events: &[EventDetails],
    ) -> Result<Vec<Delivery>, Problem> {
        who.require(Need::Read, Some(tenant))?;
        let keys =
            Vec::from_iter(events.iter().map(|event| DeliveryKey { stamp: event.summary.stamp, endpoint }));
        let logged = self.store.snapshot().await?.deliveries(tenant, &keys).await?;
        self.show_deliveries(tenant, logged).await
    }

    /// The delivery's latest attempts, oldest first.
    pub async fn attempts_at(
        &self,
        who: &Principal,
        tenant: &TenantId,
        delivery: &Delivery,
    ) -> Result<Vec<AttemptAt>, Problem> {
        who.require(Need::Read, Some(tenant))?;
        let logged = self.store.db().await?.attempts(tenant, delivery.key, MOST_ATTEMPTS).await?;
        let attempts = logged.into_iter().map(|logged| AttemptAt {
            delivery: delivery.key,
            event_id: delivery.event_id.clone(),
            endpoint_id: delivery.endpoint_id.clone(),
            url: logged.revision.url.as_ref().map(|url| shown_url(who, tenant, url)),
            attempt: Attempt::new(who, tenant, None, logged),
        });
        Ok(attempts.collect())
    }
}
