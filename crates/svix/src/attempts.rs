//! Attempts, by endpoint and by message.

use axum::Json as Reply;
use axum::http::StatusCode;
use axum::routing::get;
use pombo_access::Problem;
use pombo_access::extract::Query;
use pombo_api::{AttemptAt, EventOutcome};
use pombo_core::delivery::Trigger;
use pombo_core::{EndpointKey, Stamp, Time};
use pombo_store::log::Among;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::deliveries::{MessageStatus, Standing};
use crate::error::Result;
use crate::list::{List, ListQuery};
use crate::messages::Content;
use crate::scan::{LogQuery, Position, Scan, Selection};
use crate::scope::App;
use crate::state::Svix;

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct MessageAttemptOut {
    id: String,
    msg_id: String,
    endpoint_id: String,
    url: String,
    /// Where there was none, the cause.
    response: String,
    /// 0 where there was no response.
    response_status_code: i16,
    response_duration_ms: i32,
    #[serde(flatten)]
    standing: Standing,
    /// 0 for the schedule, and 1 for a resend or an example.
    trigger_type: u8,
    timestamp: Time,
}

fn nanos(of: &AttemptAt) -> i64 {
    Stamp::from(of.attempt.at).0
}

/// Tells an attempt from its message's others.
fn id(of: &AttemptAt) -> String {
    format!("atmpt_{:016x}{:011x}", nanos(of), of.delivery.endpoint.0)
}

fn status(of: &AttemptAt) -> MessageStatus {
    if of.attempt.cause.is_none() { MessageStatus::Success } else { MessageStatus::Fail }
}

impl MessageAttemptOut {
    fn of(found: AttemptAt, has_content: bool) -> Self {
        let (id, standing) = (id(&found), status(&found).into());
        let AttemptAt { event_id, endpoint_id, url, attempt, .. } = found;
        let response = match (attempt.response_body, attempt.status_code) {
            _ if !has_content => "{}".to_owned(),
            (Some(body), _) => body,
            (None, Some(_)) => "EXPUNGED".to_owned(),
            (None, None) => attempt.error.unwrap_or_default(),
        };
        Self {
            id,
            msg_id: event_id,
            endpoint_id,
            url: url.unwrap_or_default(),
            response,
            response_status_code: attempt.status_code.unwrap_or(0),
            response_duration_ms: attempt.duration_ms,
            standing,
            trigger_type: (attempt.trigger == Trigger::Manual).into(),
            timestamp: attempt.at,
        }
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Wanted {
    #[param(value_type = Option<u8>, maximum = 3)]
    status: Option<MessageStatus>,
    /// Such as 500 for any 5xx, and 0 for no response.
    status_code_class: Option<i16>,
    /// Only among a message's attempts.
    endpoint_id: Option<String>,
}

impl Wanted {
    fn takes(&self, found: &AttemptAt) -> bool {
        self.status.is_none_or(|wanted| wanted == status(found))
            && self
                .status_code_class
                .is_none_or(|class| found.attempt.status_code.unwrap_or(0) / 100 * 100 == class)
    }
}

impl App {
    /// The attempts at those of a message's deliveries that are to `endpoint`, if one is given.
    async fn attempts_among(
        &self,
        outcomes: Vec<EventOutcome>,
        endpoint: Option<EndpointKey>,
    ) -> Result<Vec<AttemptAt>, Problem> {
        let mut attempts = Vec::new();
        for delivery in outcomes.into_iter().filter_map(|outcome| outcome.delivery) {
            if endpoint.is_none_or(|endpoint| endpoint == delivery.key.endpoint) {
                attempts.extend(self.svix.api.attempts_at(&self.who, &self.tenant, &delivery).await?);
            }
        }
        Ok(attempts)
    }

    /// The attempt that the path names.
    async fn attempt(&self) -> Result<AttemptAt, Problem> {
        let wanted = self.names.get("attempt_id");
        let endpoint =
            wanted.get("atmpt_".len() + 16..).and_then(|digits| i64::from_str_radix(digits, 16).ok());
        let attempts = self
            .attempts_among(self.message().await?.endpoints, Some(EndpointKey(endpoint.unwrap_or(0))))
            .await?;
        attempts.into_iter().find(|found| id(found) == wanted).ok_or_else(|| Problem::not_found("attempt"))
    }
}

pub fn routes() -> OpenApiRouter<Svix> {
    OpenApiRouter::new()
        .routes(routes!(list_attempts_by_endpoint))
        .routes(routes!(list_attempts_by_message))
        .routes(routes!(get_attempt))
        .routes(routes!(expunge_attempt))
        // The same list, as early SDKs ask for it.
        .route("/api/v1/app/{app_id}/msg/{msg_id}/attempt", get(list_attempts_by_message))
        .route(
            "/api/v1/app/{app_id}/msg/{msg_id}/endpoint/{endpoint_id}/attempt",
            get(list_attempts_by_message),
        )
}

/// List an endpoint's attempts, those of the newest message first
#[utoipa::path(get, path = "/api/v1/app/{app_id}/attempt/endpoint/{endpoint_id}", tag = "Message Attempt",
    params(ListQuery, LogQuery, Content, Wanted), responses((status = 200, body = List<MessageAttemptOut>)))]
async fn list_attempts_by_endpoint(
    app: App,
    selection: Selection,
    Query(wanted): Query<Wanted>,
) -> Result<Reply<List<MessageAttemptOut>>> {
    let App { svix, who, tenant, .. } = &app;
    let endpoint = app.endpoint().await?.key;
    let wants_no_success = wanted.status.is_some_and(|status| status != MessageStatus::Success)
        || wanted.status_code_class.is_some_and(|class| class >= 400);
    let among = if wants_no_success { Among::Failures(endpoint) } else { Among::Deliveries(endpoint) };
    let mut scan = Scan::new(&app, &selection, among)?;
    while let Some(events) = scan.step().await? {
        let deliveries = svix.api.deliveries_of(who, tenant, endpoint, &events).await?;
        for delivery in
            deliveries.iter().filter(|delivery| delivery.attempt_count > 0 || delivery.last_cause.is_some())
        {
            for found in svix
                .api
                .attempts_at(who, tenant, delivery)
                .await?
                .into_iter()
                .filter(|found| wanted.takes(found))
            {
                let position = Position(delivery.key.stamp, nanos(&found));
                let size = found.attempt.response_body.as_ref().map_or(0, String::len);
                scan.add(position, MessageAttemptOut::of(found, selection.content.is_wanted()), size);
            }
            if scan.is_full() {
                break;
            }
        }
    }
    Ok(Reply(scan.page()))
}

/// List a message's attempts, newest first
#[utoipa::path(get, path = "/api/v1/app/{app_id}/attempt/msg/{msg_id}", tag = "Message Attempt",
    params(ListQuery, LogQuery, Content, Wanted), responses((status = 200, body = List<MessageAttemptOut>)))]
async fn list_attempts_by_message(
    app: App,
    selection: Selection,
    Query(wanted): Query<Wanted>,
) -> Result<Reply<List<MessageAttemptOut>>> {
    let cursor = selection.cursor()?;
    let message = app.message().await?;
    let endpoint = match Some(app.names.get("endpoint_id"))
        .filter(|name| !name.is_empty())
        .or(wanted.endpoint_id.as_deref())
    {
        Some(name) => Some(app.svix.api.endpoint_named(&app.who, &app.tenant, name).await?.key),
        None => None,
    };
    let outcomes = if selection.takes(&message.event) { message.endpoints } else { Vec::new() };
    let (first, last) = selection.stamps();
    let attempts = app.attempts_among(outcomes, endpoint).await?.into_iter();
    let items = attempts
        .filter(|found| wanted.takes(found) && (first.0..=last.0).contains(&nanos(found)))
        .map(|found| {
            (
                Position(Stamp(nanos(&found)), found.delivery.endpoint.0),
                MessageAttemptOut::of(found, selection.content.is_wanted()),
            )
        });
    Ok(Reply(cursor.page_among(items)))
}

/// Read an attempt
#[utoipa::path(get, path = "/api/v1/app/{app_id}/msg/{msg_id}/attempt/{attempt_id}", tag = "Message Attempt",
    responses((status = 200, body = MessageAttemptOut)))]
async fn get_attempt(app: App) -> Result<Reply<MessageAttemptOut>> {
    Ok(Reply(MessageAttemptOut::of(app.attempt().await?, true)))
}

/// Erase an attempt's response
#[utoipa::path(delete, path = "/api/v1/app/{app_id}/msg/{msg_id}/attempt/{attempt_id}/content", tag = "Message Attempt",
    responses((status = 204)))]
async fn expunge_attempt(app: App) -> Result<StatusCode> {
    app.svix.api.erase_response(&app.who, &app.tenant, &app.attempt().await?).await?;
    Ok(StatusCode::NO_CONTENT)
}
