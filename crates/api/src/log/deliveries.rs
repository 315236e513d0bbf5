//! Deliveries: where each stands, and how it got there.

use axum::Json as Reply;
use axum::extract::State;
use pombo_access::extract::Query;
use pombo_access::{Need, Principal, Problem};
use pombo_core::delivery::{Cause, HoldReason, Status};
use pombo_core::event::Event;
use pombo_core::tenant::Tenant;
use pombo_core::{DeliveryKey, Stamp, TenantId, Time};
use pombo_store::Db;
use pombo_store::log::LoggedDelivery;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::LogFilter;
use super::attempts::Attempt;
use crate::scope::{ItemPath, TenantPath};
use crate::tenants::visible_types;
use crate::{Api, Page, Paging};

/// Each attempt repeats a body of up to 1 MiB, and resends and probes have no limit.
const ATTEMPTS_SHOWN: i64 = 50;

/// One event on its way to one endpoint.
#[derive(Serialize, ToSchema)]
pub struct Delivery {
    #[serde(skip)]
    pub key: DeliveryKey,
    pub id: String,
    pub event_id: String,
    pub event_type: String,
    pub endpoint_id: String,
    /// When its event was accepted.
    pub created_at: Time,
    pub status: Status,
    /// Why it is held.
    pub reason: Option<HoldReason>,
    /// A resend is waiting or on its way.
    pub resending: bool,
    /// Its event was stopped, so it can no longer be resent or replayed.
    pub retracted: bool,
    /// Failed probes of an open circuit are not counted.
    pub attempt_count: i64,
    /// Null once it has ended, during an attempt, and while it is held for no set time.
    pub next_attempt_at: Option<Time>,
    /// Of the latest attempt.
    pub last_status_code: Option<i16>,
    /// Of the latest attempt.
    pub last_cause: Option<Cause>,
}

#[derive(Serialize, ToSchema)]
pub struct DeliveryWithAttempts {
    #[serde(flatten)]
    pub delivery: Delivery,
    /// The latest 50, oldest first.
    pub attempts: Vec<Attempt>,
}

impl Delivery {
    fn new(logged: LoggedDelivery, tenant: &Tenant, now: Time) -> Self {
        let (reason, next_attempt_at) = match logged.status {
            Status::Held => {
                let (reason, until) = why_held(&logged, tenant, now);
                (Some(reason), until)
            }
            _ => (None, logged.due_at),
        };
        Self {
            key: logged.key,
            id: logged.key.to_string(),
            event_id: logged.event_id,
            event_type: logged.event_type,
            endpoint_id: logged.endpoint_id,
            created_at: logged.key.stamp.time(),
            status: logged.status,
            reason,
            resending: logged.is_resending,
            retracted: logged.is_retracted,
            attempt_count: logged.attempt_count,
            next_attempt_at,
            last_status_code: logged.last_status_code,
            last_cause: logged.last_cause,
        }
    }
}

/// Why a held delivery waits, and until when, if that is known.
fn why_held(logged: &LoggedDelivery, tenant: &Tenant, now: Time) -> (HoldReason, Option<Time>) {
    if logged.due_at.is_some() {
        let reason = if logged.is_scheduled { HoldReason::Scheduled } else { HoldReason::Unreadable };
        return (reason, logged.due_at);
    }
    let Some(endpoint) = tenant.endpoint(logged.key.endpoint) else {
        // The endpoint was deleted a moment ago, and the delivery is about to be canceled.
        return (HoldReason::Busy, None);
    };
    match tenant.gate(endpoint, now).hold_reason() {
        HoldReason::RetryAfter => (HoldReason::RetryAfter, endpoint.record.condition.held_until),
        reason @ (HoldReason::Paused
        | HoldReason::Disabled
        | HoldReason::Unverified
        | HoldReason::Scheduled
        | HoldReason::CircuitOpen
        | HoldReason::Pull
        | HoldReason::Batch
        | HoldReason::Ordered
        | HoldReason::Limited
        | HoldReason::Busy
        | HoldReason::Unreadable) => (reason, None),
    }
}

impl Api {
    pub async fn deliveries(
        &self,
        who: &Principal,
        tenant: &TenantId,
        filter: &LogFilter,
        paging: &Paging,
    ) -> Result<Page<Delivery>, Problem> {
        who.require(Need::Read, Some(tenant))?;
        let before = paging.after()?;
        let rows = paging.rows()?;
        let mut db = self.store.snapshot().await?;
        let plan = visible_types(&mut db, who).await?;
        let types = filter.types(&mut db, tenant, &plan).await?;
        let found = db.search_deliveries(tenant, filter.search(types.as_deref())?, before, rows).await?;
        let logged = db.deliveries(tenant, &found.keys).await?;
        db.commit().await?;
        let page = paging.page(self.show_deliveries(tenant, logged).await?, |delivery| delivery.key);
        Ok(page.or_next(found.stopped_at.map(DeliveryKey::first_of)))
    }

    pub async fn delivery(
        &self,
        who: &Principal,
        tenant: &TenantId,
        id: &str,
    ) -> Result<DeliveryWithAttempts, Problem> {
        who.require(Need::Read, Some(tenant))?;
        let mut db = self.store.snapshot().await?;
        let logged = find_delivery(&mut db, who, tenant, id).await?;
        let attempts = db.attempts(tenant, logged.key, ATTEMPTS_SHOWN).await?;
        // The event is only for showing requests, and its pack may be the very reason that there are none.
        let event = if attempts.is_empty() {
            db.commit().await?;
            None
        } else {
            self.finish_with_event(db, tenant, logged.key.stamp).await?
        };
        let current = self.tenant_cache.tenant(tenant, logged.tenant_version).await?;
        let own = event.map(|event| (logged.key.stamp, event));
        Ok(DeliveryWithAttempts {
            attempts: self.show_attempts(who, &current, own, attempts).await?,
            delivery: self.show_delivery(tenant, logged).await?,
        })
    }

    /// Commits, and gives the event. `None` once that is erased. Its pack is read with no connection held.
    pub(crate) async fn finish_with_event(
        &self,
        mut db: Db,
        tenant: &TenantId,
        stamp: Stamp,
    ) -> Result<Option<Event>, Problem> {
        let stored = db.load_event(tenant, stamp).await?;
        db.commit().await?;
        let Some(stored) = stored else { return Ok(None) };
        Ok(self.packs.event(stored).await?)
    }

    /// This may take a connection, so the caller must have given its own back.
    pub(super) async fn show_deliveries(
        &self,
        tenant: &TenantId,
        logged: Vec<LoggedDelivery>,
    ) -> Result<Vec<Delivery>, Problem> {
        let Some(first) = logged.first() else { return Ok(Vec::new()) };
        let tenant = self.tenant_cache.tenant(tenant, first.tenant_version).await?;
        let now = Time::now();
        Ok(logged.into_iter().map(|logged| Delivery::new(logged, &tenant, now)).collect())
    }

    pub(super) async fn show_delivery(
        &self,
        tenant: &TenantId,
        logged: LoggedDelivery,
    ) -> Result<Delivery, Problem> {
        Ok(self.show_deliveries(tenant, vec![logged]).await?.remove(0))
    }
}

pub(crate) async fn find_delivery(
    db: &mut Db,
    who: &Principal,
    tenant: &TenantId,
    id: &str,
) -> Result<LoggedDelivery, Problem> {
    let found = db.deliveries(tenant, id.parse().ok().as_slice()).await?.pop();
    let plan = visible_types(db, who).await?;
    found
        .filter(|logged| plan.allows(&logged.event_type))
        .ok_or_else(|| Problem::not_found("delivery, or its event is older than the retention"))
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(list_deliveries)).routes(routes!(get_delivery))
}

/// Search a tenant's deliveries
#[utoipa::path(get, path = "/v1/tenants/{tenant}/deliveries", tag = "Deliveries", params(LogFilter, Paging),
    responses((status = 200, body = Page<Delivery>)))]
async fn list_deliveries(
    State(api): State<Api>,
    who: Principal,
    TenantPath(tenant): TenantPath,
    Query(filter): Query<LogFilter>,
    Query(paging): Query<Paging>,
) -> Result<Reply<Page<Delivery>>, Problem> {
    api.deliveries(&who, &tenant, &filter, &paging).await.map(Reply)
}

/// Get a delivery with its attempts
#[utoipa::path(get, path = "/v1/tenants/{tenant}/deliveries/{id}", tag = "Deliveries",
    responses((status = 200, body = DeliveryWithAttempts)))]
async fn get_delivery(
    State(api): State<Api>,
    who: Principal,
    ItemPath(tenant, id): ItemPath,
) -> Result<Reply<DeliveryWithAttempts>, Problem> {
    api.delivery(&who, &tenant, &id).await.map(Reply)
}
