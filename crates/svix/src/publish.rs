//! Makes an event of a message.
//!
//! The SDKs send an `Idempotency-Key` with every message, so no reply is kept for it. The message's id comes from its
//! `eventId` or else from that key, and ingest finds a repeat by its id, as for any event.

use std::time::Duration;

use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use pombo_access::extract::{IdempotencyKey, Path, Query};
use pombo_access::{Caller, Code, Principal, Problem, Reservation};
use pombo_api::KEYS_LAST;
use pombo_core::event::{NewEvent, schedule};
use pombo_core::json::{self, Kind, check_depth};
use pombo_core::{Invalid, Json, TenantId, Time, channels, ids};
use pombo_ingest::Traceparent;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::applications::ApplicationIn;
use crate::error::Result;
use crate::fields::{check_set, check_uid, check_word};
use crate::messages::{Content, Marks, MessageOut};
use crate::scope::message_id;
use crate::state::Svix;

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct MessageIn {
    event_type: String,
    #[serde(alias = "data")]
    #[schema(value_type = Object)]
    payload: Json,
    /// Another message with the same one is a 409.
    event_id: Option<String>,
    channels: Option<Vec<String>>,
    deliver_at: Option<Time>,
    /// Is created if the path names none.
    application: Option<ApplicationIn>,
    transformations_params: Option<RawMessage>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct RawMessage {
    /// JSON, which is sent in the place of `payload`.
    raw_payload: Option<String>,
}

/// One request to create a message.
struct Call<'a> {
    svix: &'a Svix,
    who: Principal,
    caller: Caller,
    application: &'a str,
    key: IdempotencyKey,
    content: Content,
    trace: Traceparent,
}

impl MessageIn {
    fn into_event(self, tenant: TenantId, retention: Duration) -> Result<NewEvent, Invalid> {
        check_word("eventType", &self.event_type)?;
        if let Some(event_id) = &self.event_id {
            check_uid("eventId", event_id, "msg_")?;
        }
        let data = match self.transformations_params.and_then(|raw| raw.raw_payload) {
            Some(text) => Json::parse(text.as_bytes())
                .map_err(|error| error.within("transformationsParams.rawPayload"))?,
            None if self.payload.node().kind() == Kind::Object => self.payload,
            None => return Err(Invalid::new("payload", "must be an object")),
        };
        check_depth("payload", data.as_str())?;

        let mut new = NewEvent::raised(tenant, String::new(), &self.event_type, data);
        new.deliver_at = schedule(self.deliver_at, new.stamp, retention)?;
        if let Some(mut names) = self.channels {
            check_set("channels", &mut names)?;
            channels::check(&names)?;
            names.iter().try_for_each(|name| check_word("channels", name))?;
            new.event.channels = names;
        }
        Ok(new)
    }
}

impl Call<'_> {
    /// A key can be used again once it has expired, and each such use has its own `round`.
    async fn event(&self, body: &[u8], round: u32) -> Result<NewEvent, Problem> {
        let mut message: MessageIn = json::decode(body)?;
        let tenant = self
            .svix
            .find_or_create((&self.who, self.caller), self.application, message.application.take())
            .await?;
        let own_id = self.key.bytes().map(|key| {
            ids::derive(
                "msg",
                &[tenant.as_str().as_bytes(), self.who.actor().as_bytes(), key, &round.to_be_bytes()],
            )
        });
        let event_id = message.event_id.clone();
        let mut new = message.into_event(tenant, self.svix.api.store.retention())?;
        match (event_id, own_id) {
            (Some(event_id), call) => {
                new.event.id = message_id(&new.tenant, &event_id);
                new.event.context = Some(Json::of(&Marks { svix_event_id: Some(event_id), svix_call: call }));
            }
            (None, Some(id)) => new.event.id = id,
            (None, None) => (new.event.id, new.id_is_generated) = (new.stamp.new_message_id(), true),
        }
        Ok(new)
    }

    /// `None` if the key has expired, so that the message is a new one.
    async fn publish(
        &self,
        body: &[u8],
        memory: Reservation,
        round: u32,
    ) -> Result<Option<MessageOut>, Problem> {
        let intake = &self.svix.intake;
        let new = self.event(body, round).await.inspect_err(|problem| intake.count_refusal(problem))?;
        let (tenant, marks) = (new.tenant.clone(), Marks::of(new.event.context.as_ref()));
        let shown = MessageOut::of_new(&new.event, self.content);
        match intake.publish(self.caller, &self.who, &self.trace, (new, memory)).await {
            Ok(accepted) if !accepted.duplicate => Ok(Some(shown)),
            Err(problem) if problem.code != Code::IdTaken => Err(problem),
            _ => Box::pin(self.answer_repeat(&tenant, &shown.id, marks)).await,
        }
    }

    async fn answer_repeat(
        &self,
        tenant: &TenantId,
        id: &str,
        marks: Marks,
    ) -> Result<Option<MessageOut>, Problem> {
        let earlier = self.svix.api.earlier_event(&self.who, tenant, id).await?;
        let earlier = earlier.filter(|earlier| Time::now().since(earlier.summary.accepted_at) < KEYS_LAST);
        let is_same_call =
            |context| marks.svix_call.is_some() && Marks::of(context).svix_call == marks.svix_call;
        if marks.svix_event_id.is_some()
            && !earlier.as_ref().is_some_and(|earlier| is_same_call(earlier.context.as_ref()))
        {
            return Err(Problem::of(Code::Conflict, "another message has this `eventId`"));
        }
        Ok(earlier.map(|earlier| MessageOut::of(earlier, self.content)))
    }
}

pub fn routes() -> OpenApiRouter<Svix> {
    OpenApiRouter::new().routes(routes!(create_message))
}

#[derive(Deserialize)]
struct Target {
    app_id: String,
}

/// Send a message
///
/// Answers once it is stored, with its deliveries.
#[utoipa::path(post, path = "/api/v1/app/{app_id}/msg", tag = "Message", params(Content), request_body = MessageIn,
    responses((status = 202, body = MessageOut)))]
async fn create_message(
    State(svix): State<Svix>,
    (caller, key, trace): (Caller, IdempotencyKey, Traceparent),
    (Path(target), Query(content)): (Path<Target>, Query<Content>),
    mut body: Body,
) -> Result<(StatusCode, axum::Json<MessageOut>)> {
    let who = svix.intake.publisher(caller).await?;
    let call = Call { svix: &svix, who, caller, application: &target.app_id, key, content, trace };
    let mut round = 0;
    loop {
        let (bytes, memory) = svix.intake.read_event_body(&call.who, body).await?;
        if let Some(message) = call.publish(&bytes, memory, round).await? {
            return Ok((StatusCode::ACCEPTED, axum::Json(message)));
        }
        (body, round) = (bytes.into(), round + 1);
    }
}
