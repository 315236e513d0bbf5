//! Messages as they are read back from the log.

use axum::Json as Reply;
use axum::http::StatusCode;
use pombo_access::extract::Query;
use pombo_api::NewErasure;
use pombo_core::event::Event;
use pombo_core::{Json, Time, json};
use pombo_store::log::{Among, EventDetails};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::error::Result;
use crate::list::{List, ListQuery};
use crate::scan::{LogQuery, Position, Scan, Selection};
use crate::scope::App;
use crate::state::Svix;

#[derive(Clone, Copy, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Content {
    /// With `false`, each payload or response is `{}`.
    with_content: Option<bool>,
}

impl Content {
    pub const NONE: Self = Self { with_content: Some(false) };

    pub fn is_wanted(self) -> bool {
        self.with_content != Some(false)
    }
}

/// What a message that has an `eventId` keeps as its event's `context`.
#[derive(Default, Serialize, Deserialize)]
pub struct Marks {
    pub svix_event_id: Option<String>,
    /// Stands for the call's `Idempotency-Key`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub svix_call: Option<String>,
}

impl Marks {
    pub fn of(context: Option<&Json>) -> Self {
        context.and_then(|context| json::decode(context.as_str().as_bytes()).ok()).unwrap_or_default()
    }
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct MessageOut {
    pub id: String,
    event_id: Option<String>,
    event_type: String,
    #[schema(value_type = Object)]
    payload: Json,
    channels: Option<Vec<String>>,
    timestamp: Time,
}

impl MessageOut {
    pub fn of_new(event: &Event, content: Content) -> Self {
        Self {
            id: event.id.clone(),
            event_id: Marks::of(event.context.as_ref()).svix_event_id,
            event_type: event.event_type.clone(),
            payload: if content.is_wanted() { event.data.clone() } else { Json::of(&json!({})) },
            channels: Some(event.channels.clone()).filter(|channels| !channels.is_empty()),
            timestamp: event.created_at,
        }
    }

    pub fn of(stored: EventDetails, content: Content) -> Self {
        let EventDetails { summary, data, context, key, channels, .. } = stored;
        let data = data.unwrap_or_else(|| Json::of(&json!({"expired": true})));
        let (id, event_type, created_at) = (summary.id, summary.event_type, summary.created_at);
        Self::of_new(
            &Event { id, event_type, created_at, data, context, key, channels, traceparent: None },
            content,
        )
    }
}

pub fn routes() -> OpenApiRouter<Svix> {
    OpenApiRouter::new()
        .routes(routes!(list_messages))
        .routes(routes!(get_message))
        .routes(routes!(expunge_message))
}

/// List an application's messages, newest first
#[utoipa::path(get, path = "/api/v1/app/{app_id}/msg", tag = "Message", params(ListQuery, LogQuery, Content),
    responses((status = 200, body = List<MessageOut>)))]
async fn list_messages(app: App, selection: Selection) -> Result<Reply<List<MessageOut>>> {
    let mut scan = Scan::new(&app, &selection, Among::Events(selection.event_types.as_deref()))?;
    while let Some(events) = scan.step().await? {
        for event in events {
            let size = event.data.as_ref().map_or(0, |data| data.as_str().len());
            scan.add(Position::of(event.summary.stamp), MessageOut::of(event, selection.content), size);
        }
    }
    Ok(Reply(scan.page()))
}

/// Read a message
#[utoipa::path(get, path = "/api/v1/app/{app_id}/msg/{msg_id}", tag = "Message", params(Content), responses((status = 200, body = MessageOut)))]
async fn get_message(app: App, Query(content): Query<Content>) -> Result<Reply<MessageOut>> {
    Ok(Reply(MessageOut::of(app.message().await?.event, content)))
}

/// Erase a message's payload and its responses, and cancel its waiting deliveries
#[utoipa::path(delete, path = "/api/v1/app/{app_id}/msg/{msg_id}/content", tag = "Message", responses((status = 204)))]
async fn expunge_message(app: App) -> Result<StatusCode> {
    let erasure = NewErasure { event: Some(app.message().await?.event.summary.id), ..NewErasure::default() };
    app.svix.api.erase(&app.who, &app.tenant, &erasure).await?;
    Ok(StatusCode::NO_CONTENT)
}
