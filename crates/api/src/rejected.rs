//! The broker messages that could not become events. They may be of any tenant, so only the operator sees them.

use axum::Json as Reply;
use axum::extract::State;
use axum::http::StatusCode;
use pombo_access::extract::{JsonBody, Query};
use pombo_access::{Need, Principal, Problem};
use pombo_broker::Rejected;
use pombo_core::{Invalid, Json, Time};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::audit::audit;
use crate::{Api, Page, Paging};

/// A queue can be read only from its head, a message at a time.
const MAX_LISTED: usize = 1000;

#[derive(Serialize, ToSchema)]
pub struct RejectedMessage {
    pub id: String,
    pub rejected_at: Option<Time>,
    pub reason: String,
    /// Null for Pombo's own exchange.
    pub source: Option<String>,
    pub routing_key: String,
    pub message_id: Option<String>,
    /// Of the whole body, in bytes.
    pub size: usize,
    /// The first 4 KiB. Bytes that are not UTF-8 are shown as U+FFFD.
    pub body: String,
}

impl From<Rejected> for RejectedMessage {
    fn from(Rejected { id, at, reason, source, routing_key, message_id, size, body }: Rejected) -> Self {
        let body = String::from_utf8_lossy(&body).into();
        Self { id, rejected_at: at, reason, source, routing_key, message_id, size, body }
    }
}

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Requeue {
    /// Left out, every message.
    #[schema(max_items = 1000)]
    pub ids: Option<Vec<String>>,
}

#[derive(Serialize, ToSchema)]
pub struct Requeued {
    pub requeued: u64,
}

impl Api {
    pub async fn rejected(&self, who: &Principal, paging: &Paging) -> Result<Page<RejectedMessage>, Problem> {
        who.require(Need::Read, None)?;
        let (before, _): (Option<String>, _) = (paging.after()?, paging.rows()?);
        let mut messages = self.broker.peek_rejected(MAX_LISTED).await.map_err(broker_is_away)?;
        messages.retain(|message| before.as_ref().is_none_or(|before| message.id < *before));
        messages.sort_by(|a, b| b.id.cmp(&a.id));
        Ok(paging.page(messages, |message| message.id.clone()).map(RejectedMessage::from))
    }

    pub async fn requeue(&self, who: &Principal, which: &Requeue) -> Result<Requeued, Problem> {
        who.require(Need::Administer, None)?;
        if which.ids.as_ref().is_some_and(|ids| ids.len() > MAX_LISTED) {
            return Err(Invalid::new("ids", format!("has more than {MAX_LISTED} entries")).into());
        }
        // The broker cannot join a transaction, and a requeue that breaks off has moved some messages all the same.
        let detail = Json::of(&serde_json::json!({"messages": which.ids.as_ref().map(Vec::len)}));
        audit(&mut self.store.db().await?, who, None, "rejected.requeued", None, Some(detail)).await?;
        Ok(Requeued {
            requeued: self.broker.requeue_rejected(which.ids.as_deref()).await.map_err(broker_is_away)?,
        })
    }
}

fn broker_is_away(error: pombo_broker::Error) -> Problem {
    tracing::warn!(%error, "could not reach the rejected messages");
    Problem::unavailable("the broker")
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(list_rejected)).routes(routes!(requeue_rejected))
}

/// List the messages that could not become events
///
/// Only the oldest 1,000 in the queue are listed. `/v1/backlog` counts them all.
#[utoipa::path(get, path = "/v1/rejected", tag = "Operations", params(Paging),
    responses((status = 200, body = Page<RejectedMessage>)))]
async fn list_rejected(
    State(api): State<Api>,
    who: Principal,
    Query(paging): Query<Paging>,
) -> Result<Reply<Page<RejectedMessage>>, Problem> {
    api.rejected(&who, &paging).await.map(Reply)
}

/// Send rejected messages back to intake
///
/// One that is still at fault is rejected again, under a new id.
#[utoipa::path(post, path = "/v1/rejected/requeue", tag = "Operations", request_body = Requeue,
    responses((status = 202, body = Requeued)))]
async fn requeue_rejected(
    State(api): State<Api>,
    who: Principal,
    JsonBody(which): JsonBody<Requeue>,
) -> Result<(StatusCode, Reply<Requeued>), Problem> {
    Ok((StatusCode::ACCEPTED, Reply(api.requeue(&who, &which).await?)))
}
