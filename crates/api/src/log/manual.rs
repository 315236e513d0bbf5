//! What a person can do with one delivery: resend it, cancel it, copy its request, or make one as a test.

use axum::Json as Reply;
use axum::extract::State;
use axum::http::StatusCode;
use pombo_access::extract::JsonBody;
use pombo_access::{Need, Principal, Problem};
use pombo_core::delivery::Status;
use pombo_core::event::check_type;
use pombo_core::request::SignedRequest;
use pombo_core::{DeliveryKey, Stamp, TenantId, Time};
use pombo_store::Db;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::deliveries::find_delivery;
use super::{Delivery, Request};
use crate::Api;
use crate::audit::audit;
use crate::scope::{ItemPath, find_endpoint};

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TestEvent {
    /// Its `data` and `context` are this type's example, or `{}` where the catalogue has none.
    #[serde(rename = "type")]
    pub event_type: String,
}

impl Api {
    pub async fn resend(&self, who: &Principal, tenant: &TenantId, id: &str) -> Result<Delivery, Problem> {
        who.require(Need::Manage, Some(tenant))?;
        let mut db = self.store.begin().await?;
        let delivery = find_delivery(&mut db, tenant, id).await?;
        let current = db.endpoint(tenant, &delivery.endpoint_id).await?;
        if current.is_none_or(|endpoint| endpoint.record.key != delivery.key.endpoint) {
            return Err(endpoint_is_deleted());
        }
        if !db.resend(tenant, delivery.key).await? {
            return Err(event_is_erased());
        }
        self.finish(db, who, tenant, "delivery.resent", delivery.key).await
    }

    pub async fn cancel_delivery(
        &self,
        who: &Principal,
        tenant: &TenantId,
        id: &str,
    ) -> Result<Delivery, Problem> {
        who.require(Need::Manage, Some(tenant))?;
        let mut db = self.store.begin().await?;
        let delivery = find_delivery(&mut db, tenant, id).await?;
        if !db.cancel_delivery(delivery.key).await? && delivery.status != Status::Canceled {
            return Err(Problem::new(StatusCode::CONFLICT, "the delivery has already ended"));
        }
        self.finish(db, who, tenant, "delivery.canceled", delivery.key).await
    }

    pub async fn send_test(
        &self,
        who: &Principal,
        tenant: &TenantId,
        endpoint: &str,
        test: &TestEvent,
    ) -> Result<Delivery, Problem> {
        who.require(Need::Manage, Some(tenant))?;
        check_type("type", &test.event_type)?;
        let stamp = Stamp::next();
        self.store.open_period(stamp).await?;
        let mut db = self.store.begin().await?;
        let key = DeliveryKey { stamp, endpoint: find_endpoint(&mut db, tenant, endpoint).await?.key };
        db.send_test(tenant, key, &test.event_type).await?;
        self.finish(db, who, tenant, "delivery.tested", key).await
    }

    /// The request that a resend would make now. Anyone who holds it can pass for Pombo while its signature lasts.
    pub async fn signed_request(
        &self,
        who: &Principal,
        tenant: &TenantId,
        id: &str,
    ) -> Result<Request, Problem> {
        who.require(Need::Manage, Some(tenant))?;
        let current = self.tenant_cache.current(tenant).await?;
        let mut db = self.store.snapshot().await?;
        let key = find_delivery(&mut db, tenant, id).await?.key;
        let endpoint = current.endpoint(key.endpoint).ok_or_else(endpoint_is_deleted)?;
        let event = &self.finish_with_event(db, tenant, key.stamp).await?.ok_or_else(event_is_erased)?;

        let record = &endpoint.record;
        let request = SignedRequest::new(endpoint, event, Time::now(), record.condition.new_secret_last)
            .map_err(|error| error.within("template"))?;
        let mut db = self.store.db().await?;
        audit(&mut db, who, Some(tenant), "delivery.signed", Some(&key.to_string()), None).await?;
        Ok(Request::shown(record.url.to_string(), &request))
    }

    /// Audits and commits a change, and gives the delivery as the change left it.
    async fn finish(
        &self,
        mut db: Db,
        who: &Principal,
        tenant: &TenantId,
        action: &str,
        key: DeliveryKey,
    ) -> Result<Delivery, Problem> {
        let id = key.to_string();
        audit(&mut db, who, Some(tenant), action, Some(&id), None).await?;
        let delivery = find_delivery(&mut db, tenant, &id).await?;
        db.commit().await?;
        self.show_delivery(tenant, delivery).await
    }
}

fn endpoint_is_deleted() -> Problem {
    Problem::new(StatusCode::CONFLICT, "the delivery's endpoint has been deleted")
}

fn event_is_erased() -> Problem {
    Problem::new(StatusCode::CONFLICT, "the delivery's event has been erased")
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new()
        .routes(routes!(resend_delivery))
        .routes(routes!(cancel_delivery))
        .routes(routes!(sign_delivery))
        .routes(routes!(send_test_event))
}

type Accepted = Result<(StatusCode, Reply<Delivery>), Problem>;

/// Resend a delivery
///
/// One attempt, at once and with today's settings, in any status. If it fails, status and schedule stay as they were.
#[utoipa::path(post, path = "/v1/tenants/{tenant}/deliveries/{id}/resend", tag = "Deliveries",
    responses((status = 202, body = Delivery)))]
async fn resend_delivery(State(api): State<Api>, who: Principal, ItemPath(tenant, id): ItemPath) -> Accepted {
    Ok((StatusCode::ACCEPTED, Reply(api.resend(&who, &tenant, &id).await?)))
}

/// Cancel a delivery that has not ended
///
/// A request that is already on its way is not called back, and makes the delivery `delivered` if it succeeds.
#[utoipa::path(post, path = "/v1/tenants/{tenant}/deliveries/{id}/cancel", tag = "Deliveries",
    responses((status = 202, body = Delivery)))]
async fn cancel_delivery(State(api): State<Api>, who: Principal, ItemPath(tenant, id): ItemPath) -> Accepted {
    Ok((StatusCode::ACCEPTED, Reply(api.cancel_delivery(&who, &tenant, &id).await?)))
}

/// Sign a delivery's request afresh, without sending it
#[utoipa::path(post, path = "/v1/tenants/{tenant}/deliveries/{id}/sign", tag = "Deliveries",
    responses((status = 200, body = Request)))]
async fn sign_delivery(
    State(api): State<Api>,
    who: Principal,
    ItemPath(tenant, id): ItemPath,
) -> Result<Reply<Request>, Problem> {
    api.signed_request(&who, &tenant, &id).await.map(Reply)
}

/// Send a test event
///
/// One attempt, whatever the endpoint subscribes to and also while it is paused. The event's id starts with `test_`.
#[utoipa::path(post, path = "/v1/tenants/{tenant}/endpoints/{id}/test", tag = "Endpoints", request_body = TestEvent,
    responses((status = 202, body = Delivery)))]
async fn send_test_event(
    State(api): State<Api>,
    who: Principal,
    ItemPath(tenant, id): ItemPath,
    JsonBody(test): JsonBody<TestEvent>,
) -> Accepted {
    Ok((StatusCode::ACCEPTED, Reply(api.send_test(&who, &tenant, &id, &test).await?)))
}
