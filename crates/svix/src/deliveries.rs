//! Where messages stand at endpoints, and the calls that send them again.

use std::time::Duration;

use axum::Json as Reply;
use axum::http::StatusCode;
use pombo_access::extract::{JsonBody, Query};
use pombo_api::{Delivery, ReplayRange, ReplayTarget, TestEvent};
use pombo_core::delivery::Status;
use pombo_core::{Json, Time};
use pombo_store::event_types::Example;
use pombo_store::log::Among;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::endpoints::EndpointOut;
use crate::error::{Error, Result};
use crate::list::{List, ListQuery, Order};
use crate::messages::{Content, MessageOut};
use crate::scan::{LogQuery, Position, Scan, Selection};
use crate::scope::App;
use crate::state::Svix;

const STATS_OF: Duration = Duration::from_hours(28 * 24);
/// A type that every endpoint can be sent an example of.
const PING: &str = "svix.ping";

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case", try_from = "u8")]
pub enum MessageStatus {
    Success = 0,
    Pending = 1,
    Fail = 2,
    Sending = 3,
}

impl TryFrom<u8> for MessageStatus {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        let all = [Self::Success, Self::Pending, Self::Fail, Self::Sending];
        all.into_iter().find(|status| *status as u8 == number).ok_or("must be from 0 to 3")
    }
}

impl MessageStatus {
    fn of(delivery: &Delivery) -> Self {
        match delivery.status {
            Status::Delivered => Self::Success,
            Status::Exhausted | Status::Canceled => Self::Fail,
            Status::Pending | Status::Held if delivery.attempt_count == 0 => Self::Pending,
            Status::Pending | Status::Held | Status::Retrying => Self::Sending,
        }
    }
}

/// A status, as its number and as its name.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Standing {
    status: u8,
    status_text: MessageStatus,
}

impl From<MessageStatus> for Standing {
    fn from(status: MessageStatus) -> Self {
        Self { status: status as u8, status_text: status }
    }
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct EndpointMessageOut {
    #[serde(flatten)]
    message: MessageOut,
    #[serde(flatten)]
    standing: Standing,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_attempt: Option<Time>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct MessageEndpointOut {
    #[serde(flatten)]
    endpoint: EndpointOut,
    #[serde(flatten)]
    standing: Standing,
    next_attempt: Option<Time>,
}

pub fn routes() -> OpenApiRouter<Svix> {
    OpenApiRouter::new()
        .routes(routes!(list_attempted_messages))
        .routes(routes!(list_attempted_destinations))
        .routes(routes!(resend))
        .routes(routes!(recover))
        .routes(routes!(send_example))
        .routes(routes!(get_stats))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ByStatus {
    #[param(value_type = Option<u8>, maximum = 3)]
    status: Option<MessageStatus>,
}

/// List the messages for an endpoint, newest first
#[utoipa::path(get, path = "/api/v1/app/{app_id}/endpoint/{endpoint_id}/msg", tag = "Message Attempt",
    params(ListQuery, LogQuery, Content, ByStatus), responses((status = 200, body = List<EndpointMessageOut>)))]
async fn list_attempted_messages(
    app: App,
    selection: Selection,
    Query(wanted): Query<ByStatus>,
) -> Result<Reply<List<EndpointMessageOut>>> {
    let endpoint = app.endpoint().await?.key;
    let among = match wanted.status {
        Some(MessageStatus::Fail) => Among::Undelivered(endpoint),
        Some(MessageStatus::Pending | MessageStatus::Sending) => Among::Waiting(endpoint),
        Some(MessageStatus::Success) | None => Among::Deliveries(endpoint),
    };
    let mut scan = Scan::new(&app, &selection, among)?;
    while let Some(events) = scan.step().await? {
        let deliveries = app.svix.api.deliveries_of(&app.who, &app.tenant, endpoint, &events).await?;
        let mut deliveries = deliveries.into_iter().peekable();
        for event in events {
            let Some(delivery) = deliveries.next_if(|next| next.key.stamp == event.summary.stamp) else {
                continue;
            };
            let status = MessageStatus::of(&delivery);
            if wanted.status.is_none_or(|wanted| wanted == status) {
                let size = event.data.as_ref().map_or(0, |data| data.as_str().len());
                let message = MessageOut::of(event, selection.content);
                let item = EndpointMessageOut {
                    message,
                    standing: status.into(),
                    next_attempt: delivery.next_attempt_at,
                };
                scan.add(Position::of(delivery.key.stamp), item, size);
            }
        }
    }
    Ok(Reply(scan.page()))
}

/// List the endpoints that a message is for
#[utoipa::path(get, path = "/api/v1/app/{app_id}/msg/{msg_id}/endpoint", tag = "Message Attempt", params(ListQuery),
    responses((status = 200, body = List<MessageEndpointOut>)))]
async fn list_attempted_destinations(
    app: App,
    Query(query): Query<ListQuery>,
) -> Result<Reply<List<MessageEndpointOut>>> {
    let cursor = query.cursor(Order::Ascending)?;
    let deliveries =
        Vec::from_iter(app.message().await?.endpoints.into_iter().filter_map(|outcome| outcome.delivery));
    let items = app.endpoints().await?.into_iter().filter_map(|endpoint| {
        let delivery = deliveries.iter().find(|delivery| delivery.key.endpoint == endpoint.key)?;
        let (standing, next_attempt) = (MessageStatus::of(delivery).into(), delivery.next_attempt_at);
        Some((endpoint.key.0, MessageEndpointOut { endpoint: endpoint.into(), standing, next_attempt }))
    });
    Ok(Reply(cursor.page_among(items)))
}

/// Send a message to an endpoint once more
#[utoipa::path(post, path = "/api/v1/app/{app_id}/msg/{msg_id}/endpoint/{endpoint_id}/resend", tag = "Message Attempt",
    responses((status = 202, body = Object)))]
async fn resend(app: App) -> Result<(StatusCode, Reply<Value>)> {
    let (message, endpoint) = (app.message().await?.event.summary.id, app.endpoint().await?.id);
    app.svix.api.resend_event(&app.who, &app.tenant, &message, &endpoint).await?;
    Ok((StatusCode::ACCEPTED, Reply(json!({}))))
}

#[derive(Deserialize, ToSchema)]
struct RecoverIn {
    since: Time,
    until: Option<Time>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct RecoverOut {
    /// That of a replay, which Pombo's own API can follow.
    id: String,
    status: &'static str,
    task: &'static str,
    updated_at: Time,
}

/// Send an endpoint the messages that have failed there
#[utoipa::path(post, path = "/api/v1/app/{app_id}/endpoint/{endpoint_id}/recover", tag = "Endpoint", request_body = RecoverIn,
    responses((status = 202, body = RecoverOut)))]
async fn recover(app: App, JsonBody(given): JsonBody<RecoverIn>) -> Result<(StatusCode, Reply<RecoverOut>)> {
    let endpoint = app.endpoint().await?.id;
    let range = ReplayRange { since: Some(given.since), until: given.until, only: None };
    let replay =
        app.svix.api.start_replay(&app.who, ReplayTarget::Endpoint(&app.tenant, &endpoint), range).await?;
    let started =
        RecoverOut { id: replay.id, status: "running", task: "endpoint.recover", updated_at: Time::now() };
    Ok((StatusCode::ACCEPTED, Reply(started)))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct EventExampleIn {
    event_type: String,
}

/// Send an endpoint the example of an event type
#[utoipa::path(post, path = "/api/v1/app/{app_id}/endpoint/{endpoint_id}/send-example", tag = "Endpoint", request_body = EventExampleIn,
    responses((status = 200, body = MessageOut)))]
async fn send_example(
    app: App,
    JsonBody(EventExampleIn { event_type }): JsonBody<EventExampleIn>,
) -> Result<Reply<MessageOut>> {
    let App { svix, who, tenant, .. } = &app;
    let endpoint = app.endpoint().await?.id;
    let example = match event_type.as_str() {
        PING => Some(Example { data: Json::of(&json!({"success": true})), context: None }),
        name => svix.api.event_type(who, name).await?.example,
    };
    if example.is_none() {
        return Err(Error::new(StatusCode::BAD_REQUEST, "invalid_scheme", "the event type has no example"));
    }
    let delivery = svix.api.send_example(who, tenant, &endpoint, &TestEvent { event_type }, example).await?;
    Ok(Reply(MessageOut::of(svix.api.event(who, tenant, &delivery.event_id).await?.event, Content::NONE)))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Period {
    /// By default, 28 days before `until`.
    #[param(inline)]
    since: Option<Time>,
    #[param(inline)]
    until: Option<Time>,
}

#[derive(Serialize, ToSchema)]
struct EndpointStats {
    /// Attempts, in whole minutes.
    success: i64,
    /// Attempts, in whole minutes.
    fail: i64,
    /// The messages that wait now.
    pending: i64,
    /// Always 0.
    sending: i64,
    /// Always 0.
    canceled: i64,
}

/// Count an endpoint's attempts
#[utoipa::path(get, path = "/api/v1/app/{app_id}/endpoint/{endpoint_id}/stats", tag = "Endpoint", params(Period),
    responses((status = 200, body = EndpointStats)))]
async fn get_stats(app: App, Query(period): Query<Period>) -> Result<Reply<EndpointStats>> {
    let until = period.until.unwrap_or_else(Time::now);
    let period = (period.since.unwrap_or(until - STATS_OF), until);
    let counts =
        app.svix.api.endpoint_counts(&app.who, &app.tenant, &app.endpoint().await?.id, period).await?;
    let (success, fail) = (counts.attempts.succeeded, counts.attempts.failed);
    Ok(Reply(EndpointStats { success, fail, pending: counts.waiting, sending: 0, canceled: 0 }))
}
