//! Events, and for each endpoint the answer to "why did it not get this one?".

use axum::Json as Reply;
use axum::extract::State;
use pombo_access::{Need, Principal, Problem};
use pombo_core::channels::Channels;
use pombo_core::pattern::Subscription;
use pombo_core::tenant::Plan;
use pombo_core::{DeliveryKey, TenantId};
use pombo_store::Db;
use pombo_store::log::{EndpointAtEvent, EventDetails, EventSummary};
use pombo_store::waiting::test_event_id;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Delivery;
use crate::Api;
use crate::scope::{ItemPath, check_id};
use crate::tenants::{plan_of, visible_types};

#[derive(Serialize, ToSchema)]
pub struct EventWithOutcomes {
    #[serde(flatten)]
    pub event: EventDetails,
    /// Every endpoint that the tenant has or had, newest first.
    pub endpoints: Vec<EventOutcome>,
}

/// What became of an event at one endpoint: either a `delivery`, or the `reason` why there is none.
#[derive(Serialize, ToSchema)]
pub struct EventOutcome {
    pub endpoint_id: String,
    pub endpoint_deleted: bool,
    pub delivery: Option<Delivery>,
    pub reason: Option<NoDelivery>,
}

/// Why an endpoint has no delivery of an event, by the settings that it had when the event was accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum NoDelivery {
    /// By the tenant's plan as it is now.
    NotInPlan,
    NotSubscribed,
    /// It has channels, and the event had none of them.
    OtherChannel,
    FilteredOut,
    CreatedLater,
    Deleted,
    /// It is a test event for another endpoint.
    TestEvent,
}

impl NoDelivery {
    /// The filter is not run again: the payload may be erased, and the profile that it read may have changed.
    fn explain(details: &EventDetails, endpoint: &EndpointAtEvent, plan: &Plan) -> Self {
        let event = &details.summary;
        let Some(settings) = &endpoint.settings else { return Self::CreatedLater };
        let subscription = Subscription::new(settings.event_types.as_deref());
        if endpoint.deleted_at.is_some_and(|at| at <= event.accepted_at) {
            Self::Deleted
        } else if event.id == test_event_id(event.stamp) {
            Self::TestEvent
        } else if !plan.allows(&event.event_type) {
            Self::NotInPlan
        } else if !subscription.is_ok_and(|types| types.includes(&event.event_type)) {
            Self::NotSubscribed
        } else if !Channels::new(settings.channels.as_deref()).is_ok_and(|own| own.include(&details.channels))
        {
            Self::OtherChannel
        } else if settings.filter.is_some() {
            Self::FilteredOut
        } else {
            // The endpoint's settings were written before the event, but committed after it.
            Self::CreatedLater
        }
    }
}

impl Api {
    pub async fn event(
        &self,
        who: &Principal,
        tenant: &TenantId,
        id: &str,
    ) -> Result<EventWithOutcomes, Problem> {
        who.require(Need::Read, Some(tenant))?;
        let mut db = self.store.snapshot().await?;
        let EventSummary { stamp, retracted, .. } = find_event(&mut db, who, tenant, id).await?;
        let plan = plan_of(&mut db, tenant).await?;
        let stored = db.load_event(tenant, stamp).await?.ok_or_else(no_such_event)?;
        let endpoints = db.endpoints_at(tenant, stamp).await?;
        let keys: Vec<_> =
            endpoints.iter().map(|endpoint| DeliveryKey { stamp, endpoint: endpoint.key }).collect();
        let logged = db.deliveries(tenant, &keys).await?;
        db.commit().await?;
        let payload = self.packs.payload(&stored.header, stored.payload).await?;
        let event = EventDetails::new(stored.header, payload, retracted);

        let mut deliveries = self.show_deliveries(tenant, logged).await?.into_iter().peekable();
        let outcome = |endpoint: EndpointAtEvent| {
            let delivery = deliveries.next_if(|delivery| delivery.key.endpoint == endpoint.key);
            EventOutcome {
                reason: delivery.is_none().then(|| NoDelivery::explain(&event, &endpoint, &plan)),
                delivery,
                endpoint_id: endpoint.id,
                endpoint_deleted: endpoint.deleted_at.is_some(),
            }
        };
        Ok(EventWithOutcomes { endpoints: endpoints.into_iter().map(outcome).collect(), event })
    }

    /// The event that has the id of one that `who` has just tried to publish. It is for telling a repeat from a
    /// conflict, and may be shown only to whoever turns out to have published it.
    pub async fn earlier_event(
        &self,
        who: &Principal,
        tenant: &TenantId,
        id: &str,
    ) -> Result<Option<EventDetails>, Problem> {
        who.require(Need::Publish, Some(tenant))?;
        let mut db = self.store.db().await?;
        let Some(stamp) = db.event_stamp(tenant, id).await? else { return Ok(None) };
        let Some(stored) = db.load_event(tenant, stamp).await? else { return Ok(None) };
        drop(db);
        let payload = self.packs.payload(&stored.header, stored.payload).await?;
        Ok(Some(EventDetails::new(stored.header, payload, false)))
    }
}

/// An event of a type that `who` may not see is not found.
pub(crate) async fn find_event(
    db: &mut Db,
    who: &Principal,
    tenant: &TenantId,
    id: &str,
) -> Result<EventSummary, Problem> {
    let stamp = db.event_stamp(tenant, check_id("event", id)?).await?;
    let plan = visible_types(db, who).await?;
    let found = db.event_summaries(tenant, stamp.as_slice()).await?.pop();
    found.filter(|event| plan.allows(&event.event_type)).ok_or_else(no_such_event)
}

fn no_such_event() -> Problem {
    Problem::not_found("event, or it is older than the retention")
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(get_event))
}

/// Get an event, and what became of it at each endpoint
#[utoipa::path(get, path = "/v1/tenants/{tenant}/events/{id}", tag = "Events",
    responses((status = 200, body = EventWithOutcomes)))]
async fn get_event(
    State(api): State<Api>,
    who: Principal,
    ItemPath(tenant, id): ItemPath,
) -> Result<Reply<EventWithOutcomes>, Problem> {
    api.event(&who, &tenant, &id).await.map(Reply)
}
