//! The broker messages that could not become events. Such a message may be of any tenant, so only the operator sees
//! them.

use std::collections::BTreeMap;

use axum::Json as Reply;
use axum::extract::State;
use axum::http::StatusCode;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pombo_access::extract::{JsonBody, Path, Query};
use pombo_access::{Need, Principal, Problem};
use pombo_broker::Message;
use pombo_core::ids::check_name;
use pombo_core::{Invalid, Json, Time};
use pombo_store::Db;
use pombo_store::parked::{Affected, HEAD_BODY_BYTES, Parked};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::audit::audit;
use crate::fields::not_null;
use crate::{Api, Page, Paging};

const MAX_IDS: usize = 1000;

#[derive(Serialize, ToSchema)]
pub struct RejectedMessage {
    pub id: String,
    pub rejected_at: Time,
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

#[derive(Serialize, ToSchema)]
struct WholeRejectedMessage {
    #[serde(flatten)]
    summary: RejectedMessage,
    /// Those that are not lists or tables, as text.
    headers: BTreeMap<String, String>,
    /// The body's exact bytes, up to 16 MiB.
    body_base64: String,
}

impl RejectedMessage {
    /// The summary of a parked message, and the message itself.
    fn of(parked: Parked) -> (Self, Message) {
        let message = Message::from_parts(parked.routing_key, &parked.properties, parked.body);
        let summary = Self {
            id: parked.id,
            rejected_at: parked.at,
            reason: parked.reason.unwrap_or_default(),
            source: parked.source,
            routing_key: message.routing_key.clone(),
            message_id: message.published().message_id,
            size: parked.size,
            body: String::from_utf8_lossy(&message.body[..message.body.len().min(HEAD_BODY_BYTES)]).into(),
        };
        (summary, message)
    }
}

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WhichRejected {
    /// Left out, every message.
    #[schema(max_items = 1000)]
    pub ids: Option<Vec<String>>,
}

/// A null is refused, since a script makes one of an empty list, and a discard cannot be undone.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct WhichToDiscard {
    /// Left out, every message.
    #[serde(default, deserialize_with = "not_null")]
    #[schema(max_items = 1000, nullable = false)]
    ids: Option<Vec<String>>,
}

impl WhichRejected {
    fn checked_ids(&self) -> Result<Option<&[String]>, Invalid> {
        let Some(ids) = &self.ids else { return Ok(None) };
        if ids.len() > MAX_IDS {
            return Err(Invalid::new("ids", format!("has more than {MAX_IDS} entries")));
        }
        for id in ids {
            check_name("ids", id)?;
        }
        Ok(Some(ids))
    }
}

#[derive(Serialize, ToSchema)]
pub struct Requeued {
    pub requeued: u64,
}

#[derive(Serialize, ToSchema)]
pub struct Discarded {
    pub discarded: u64,
}

impl Api {
    pub async fn rejected(&self, who: &Principal, paging: &Paging) -> Result<Page<RejectedMessage>, Problem> {
        who.require(Need::Read, None)?;
        let messages = self.store.db().await?.rejected_messages(paging.after()?, paging.rows()?).await?;
        Ok(paging.page(messages, |message| message.id.clone()).map(|parked| RejectedMessage::of(parked).0))
    }

    async fn rejected_message(&self, who: &Principal, id: &str) -> Result<WholeRejectedMessage, Problem> {
        who.require(Need::Read, None)?;
        let parked = self.store.db().await?.rejected_message(id).await?;
        let (summary, message) =
            RejectedMessage::of(parked.ok_or_else(|| Problem::not_found("rejected message"))?);
        Ok(WholeRejectedMessage {
            summary,
            headers: message.published().headers,
            body_base64: STANDARD.encode(&message.body),
        })
    }

    pub async fn requeue(&self, who: &Principal, which: &WhichRejected) -> Result<Requeued, Problem> {
        who.require(Need::Administer, None)?;
        let mut db = self.store.begin().await?;
        let requeued = db.requeue_rejected(which.checked_ids()?, &self.sources).await?;
        Ok(Requeued { requeued: commit_audited(db, who, "rejected.requeued", requeued).await? })
    }

    pub async fn discard(&self, who: &Principal, which: &WhichRejected) -> Result<Discarded, Problem> {
        who.require(Need::Administer, None)?;
        let mut db = self.store.begin().await?;
        let discarded = db.discard_rejected(which.checked_ids()?).await?;
        Ok(Discarded { discarded: commit_audited(db, who, "rejected.discarded", discarded).await? })
    }
}

/// Returns how many messages there were.
async fn commit_audited(
    mut db: Db,
    who: &Principal,
    action: &str,
    affected: Affected,
) -> Result<u64, Problem> {
    if affected.messages > 0 {
        audit(&mut db, who, None, action, None, Some(Json::of(&affected))).await?;
    }
    db.commit().await?;
    Ok(affected.messages)
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new()
        .routes(routes!(list_rejected))
        .routes(routes!(get_rejected))
        .routes(routes!(requeue_rejected))
        .routes(routes!(discard_rejected))
}

/// List the messages that could not become events
#[utoipa::path(get, path = "/v1/rejected", tag = "Operations", params(Paging),
    responses((status = 200, body = Page<RejectedMessage>)))]
async fn list_rejected(
    State(api): State<Api>,
    who: Principal,
    Query(paging): Query<Paging>,
) -> Result<Reply<Page<RejectedMessage>>, Problem> {
    api.rejected(&who, &paging).await.map(Reply)
}

/// Get a rejected message, with its headers and its whole body
#[utoipa::path(get, path = "/v1/rejected/{id}", tag = "Operations", params(("id" = String, Path)),
    responses((status = 200, body = WholeRejectedMessage)))]
async fn get_rejected(
    State(api): State<Api>,
    who: Principal,
    Path(id): Path<String>,
) -> Result<Reply<WholeRejectedMessage>, Problem> {
    api.rejected_message(&who, &id).await.map(Reply)
}

/// Send rejected messages back to intake
///
/// One that is still at fault is rejected again, under a new id. One whose source is not in the settings stays.
#[utoipa::path(post, path = "/v1/rejected/requeue", tag = "Operations", request_body = WhichRejected,
    responses((status = 202, body = Requeued)))]
async fn requeue_rejected(
    State(api): State<Api>,
    who: Principal,
    JsonBody(which): JsonBody<WhichRejected>,
) -> Result<(StatusCode, Reply<Requeued>), Problem> {
    Ok((StatusCode::ACCEPTED, Reply(api.requeue(&who, &which).await?)))
}

/// Delete rejected messages for good
#[utoipa::path(post, path = "/v1/rejected/discard", tag = "Operations", request_body = WhichToDiscard,
    responses((status = 200, body = Discarded)))]
async fn discard_rejected(
    State(api): State<Api>,
    who: Principal,
    JsonBody(WhichToDiscard { ids }): JsonBody<WhichToDiscard>,
) -> Result<Reply<Discarded>, Problem> {
    api.discard(&who, &WhichRejected { ids }).await.map(Reply)
}
