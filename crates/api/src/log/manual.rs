//! What a person can do with one delivery: resend it, cancel it, copy its request, or make one as a test
//! or a challenge.

use axum::Json as Reply;
use axum::extract::State;
use axum::http::StatusCode;
use pombo_access::extract::JsonBody;
use pombo_access::{Code, Need, Principal, Problem};
use pombo_core::delivery::Status;
use pombo_core::endpoint::Record;
use pombo_core::event::check_type;
use pombo_core::request::SignedRequest;
use pombo_core::{DeliveryKey, Json, Stamp, TenantId, Time, challenge};
use pombo_store::Db;
use pombo_store::event_types::Example;
use pombo_store::log::LoggedDelivery;
use serde::Deserialize;
use serde_json::json;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::deliveries::find_delivery;
use super::{Delivery, Request, find_event};
use crate::Api;
use crate::audit::audit;
use crate::event_types::shown_type;
use crate::scope::{ItemPath, find_endpoint};
use crate::tenants::plan_of;

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TestEvent {
    /// Its `data` and `context` are this type's example, or `{}` where the catalogue has none.
    #[serde(rename = "type")]
    #[schema(min_length = 1, example = "order.paid")]
    pub event_type: String,
}

impl Api {
    pub async fn resend(&self, who: &Principal, tenant: &TenantId, id: &str) -> Result<Delivery, Problem> {
        who.require(Need::Manage, Some(tenant))?;
        let mut db = self.store.begin().await?;
        let delivery = find_delivery(&mut db, who, tenant, id).await?;
        let current = db.endpoint(tenant, &delivery.endpoint_id).await?.map(|stored| stored.record);
        let endpoint =
            current.filter(|record| record.key == delivery.key.endpoint).ok_or_else(endpoint_is_deleted)?;
        self.queue_resend(db, who, &endpoint, delivery.key, (&delivery.event_type, delivery.is_retracted))
            .await
    }

    /// Like [`Self::resend`], also for an endpoint that has no delivery of the event yet.
    pub async fn resend_event(
        &self,
        who: &Principal,
        tenant: &TenantId,
        event: &str,
        endpoint: &str,
    ) -> Result<Delivery, Problem> {
        who.require(Need::Manage, Some(tenant))?;
        let mut db = self.store.begin().await?;
        let event = find_event(&mut db, who, tenant, event).await?;
        let endpoint = find_endpoint(&mut db, tenant, endpoint).await?;
        let key = DeliveryKey { stamp: event.stamp, endpoint: endpoint.key };
        self.queue_resend(db, who, &endpoint, key, (&event.event_type, event.retracted)).await
    }

    async fn queue_resend(
        &self,
        mut db: Db,
        who: &Principal,
        endpoint: &Record,
        key: DeliveryKey,
        (event_type, is_retracted): (&str, bool),
    ) -> Result<Delivery, Problem> {
        check_may_send(&mut db, endpoint, event_type).await?;
        if is_retracted {
            return Err(event_is_retracted());
        }
        if !db.resend(&endpoint.tenant, key).await? {
            return Err(event_is_erased());
        }
        self.finish(db, who, &endpoint.tenant, "delivery.resent", key).await
    }

    pub async fn cancel_delivery(
        &self,
        who: &Principal,
        tenant: &TenantId,
        id: &str,
    ) -> Result<Delivery, Problem> {
        who.require(Need::Manage, Some(tenant))?;
        let mut db = self.store.begin().await?;
        let delivery = find_delivery(&mut db, who, tenant, id).await?;
        if db.cancel_delivery(delivery.key).await? {
            return self.finish(db, who, tenant, "delivery.canceled", delivery.key).await;
        }
        if delivery.status != Status::Canceled {
            return Err(Problem::of(Code::DeliveryEnded, "the delivery has already ended"));
        }
        db.commit().await?;
        self.show_delivery(tenant, delivery).await
    }

    pub async fn send_test(
        &self,
        who: &Principal,
        tenant: &TenantId,
        endpoint: &str,
        test: &TestEvent,
    ) -> Result<Delivery, Problem> {
        self.send_example(who, tenant, endpoint, test, None).await
    }

    /// Like [`Self::send_test`], with an example that takes the place of the catalogue's.
    pub async fn send_example(
        &self,
        who: &Principal,
        tenant: &TenantId,
        endpoint: &str,
        test: &TestEvent,
        example: Option<Example>,
    ) -> Result<Delivery, Problem> {
        who.require(Need::Manage, Some(tenant))?;
        check_type("type", &test.event_type)?;
        let stamp = Stamp::next();
        self.store.open_period(stamp).await?;
        let mut db = self.store.begin().await?;
        let endpoint = find_endpoint(&mut db, tenant, endpoint).await?;
        check_may_send(&mut db, &endpoint, &test.event_type).await?;
        let example =
            example.or(shown_type(&mut db, who, &test.event_type).await?.and_then(|known| known.example));
        let example = example.unwrap_or(Example { data: Json::parse(b"{}")?, context: None });
        let key = DeliveryKey { stamp, endpoint: endpoint.key };
        db.send_test(tenant, key, &test.event_type, example).await?;
        self.finish(db, who, tenant, "delivery.tested", key).await
    }

    /// Sends an unverified URL its challenge again.
    pub async fn send_challenge(
        &self,
        who: &Principal,
        tenant: &TenantId,
        endpoint: &str,
    ) -> Result<Delivery, Problem> {
        who.require(Need::Manage, Some(tenant))?;
        let mut db = self.store.begin().await?;
        let endpoint = find_endpoint(&mut db, tenant, endpoint).await?;
        if !endpoint.condition.unverified {
            return Err(Problem::of(Code::Conflict, "the endpoint's URL is not waiting to be verified"));
        }
        let key = self.queue_challenge(&mut db, &endpoint).await?;
        self.finish(db, who, tenant, "delivery.challenged", key).await
    }

    pub(crate) async fn queue_challenge(
        &self,
        db: &mut Db,
        endpoint: &Record,
    ) -> Result<DeliveryKey, Problem> {
        let key = DeliveryKey { stamp: Stamp::next(), endpoint: endpoint.key };
        // Only a period that is missing takes a second connection.
        if db.period_of(key.stamp).await?.is_none() {
            self.store.open_period(key.stamp).await?;
        }
        let data = challenge::data(&challenge::token(endpoint, self.store.keyring()));
        db.send_test(&endpoint.tenant, key, challenge::EVENT_TYPE, Example { data, context: None }).await?;
        Ok(key)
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
        let LoggedDelivery { key, is_retracted, .. } = find_delivery(&mut db, who, tenant, id).await?;
        if is_retracted {
            return Err(event_is_retracted());
        }
        let endpoint = current.endpoint(key.endpoint).ok_or_else(endpoint_is_deleted)?;
        let event = &self.finish_with_event(db, tenant, key.stamp).await?.ok_or_else(event_is_erased)?;

        let record = &endpoint.record;
        let events = [current.versioned(endpoint, key.stamp, event)];
        let request = SignedRequest::new(endpoint, &events, Time::now(), record.condition.new_secret_last)
            .map_err(|error| error.within("template"))?;
        let mut db = self.store.db().await?;
        audit(&mut db, who, Some(tenant), "delivery.signed", Some(&key.to_string()), None).await?;
        Ok(Request::shown(record.url.clone().map(Into::into), &record.settings, &request))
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
        let delivery = find_delivery(&mut db, who, tenant, &id).await?;
        let detail = Json::of(&json!({"event_id": delivery.event_id, "endpoint_id": delivery.endpoint_id}));
        audit(&mut db, who, Some(tenant), action, Some(&id), Some(detail)).await?;
        db.commit().await?;
        self.show_delivery(tenant, delivery).await
    }
}

async fn check_may_send(db: &mut Db, endpoint: &Record, event_type: &str) -> Result<(), Problem> {
    if endpoint.condition.unverified {
        return Err(Problem::of(Code::UrlUnverified, "the endpoint's URL has yet to answer its challenge"));
    }
    Ok(plan_of(db, &endpoint.tenant).await?.check("type", event_type)?)
}

fn event_is_retracted() -> Problem {
    Problem::of(Code::EventRetracted, "the delivery's event has been retracted")
}

fn endpoint_is_deleted() -> Problem {
    Problem::of(Code::EndpointDeleted, "the delivery's endpoint has been deleted")
}

fn event_is_erased() -> Problem {
    Problem::of(Code::EventErased, "the delivery's event has been erased")
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new()
        .routes(routes!(resend_delivery))
        .routes(routes!(cancel_delivery))
        .routes(routes!(sign_delivery))
        .routes(routes!(send_test_event))
        .routes(routes!(send_challenge))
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

/// Send an unverified URL its challenge again
///
/// The endpoint is verified if it answers with the value of `challenge`. The first challenge is sent when its URL is saved.
#[utoipa::path(post, path = "/v1/tenants/{tenant}/endpoints/{id}/verify", tag = "Endpoints",
    responses((status = 202, body = Delivery)))]
async fn send_challenge(State(api): State<Api>, who: Principal, ItemPath(tenant, id): ItemPath) -> Accepted {
    Ok((StatusCode::ACCEPTED, Reply(api.send_challenge(&who, &tenant, &id).await?)))
}
