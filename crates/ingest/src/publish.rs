//! `POST /v1/events`, singly and in batches.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{FromRequestParts, State};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode};
use pombo_access::extract::IdempotencyKey;
use pombo_access::{BodyBudget, Caller, Credential, Need, Principal, Problem, Reservation};
use pombo_core::event::{Defaults, NewEvent};
use pombo_core::ids::{self, MAX_NAME_LENGTH};
use pombo_core::{Invalid, Json, TenantId, Time};
use pombo_traces::{Accepting, Via};
use serde::Serialize;
use utoipa::openapi::schema::SchemaType;
use utoipa::openapi::{ObjectBuilder, RefOr, Schema, Type};
use utoipa::{PartialSchema, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::state::{Answer, HttpState, conclude};
use crate::submission::{Accepted, Refusal, Submission};

/// To parse more than this would hold up the runtime's other tasks.
const INLINE_PARSE_BYTES: usize = 512 << 10;

const DEFAULTS: Defaults<'_> =
    Defaults { tenant: None, event_type: None, id: None, generate_id: true, renamed_types: None };

/// The publisher's place in a trace.
pub struct Traceparent(Option<HeaderValue>);

impl<S: Sync> FromRequestParts<S> for Traceparent {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self(parts.headers.remove(pombo_traces::HEADER)))
    }
}

pub(crate) fn routes() -> OpenApiRouter<HttpState> {
    OpenApiRouter::new().routes(routes!(publish)).routes(routes!(publish_batch))
}

impl HttpState {
    /// Checks the credential and its rate. The statement that stores its events checks again that a key still exists.
    pub async fn publisher(&self, caller: Caller) -> Result<Principal, Problem> {
        let principal = self.0.ingest.authenticator.authenticate_from_memory(caller).await?;
        principal.require(Need::Publish, principal.tenant.as_ref())?;
        if let Some(tenant) = &principal.tenant {
            self.0.tenant_rate.check(tenant)?;
        }
        Ok(principal)
    }

    /// Reads the body of a request that carries one event, for a front end that has its own form for that.
    pub async fn read_event_body(
        &self,
        principal: &Principal,
        body: Body,
    ) -> Result<(Vec<u8>, Reservation), Problem> {
        self.0.single_bodies.read(body, principal.tenant.as_ref().map(TenantId::as_str)).await
    }

    /// Stores an event that such a front end has made and checked.
    pub async fn publish(
        &self,
        caller: Caller,
        principal: &Principal,
        trace: &Traceparent,
        (event, memory): (NewEvent, Reservation),
    ) -> Result<Accepted, Problem> {
        let read = Ok((vec![event], memory));
        Ok(self.submit(caller, principal, trace, read, |_, cause| cause).await?.remove(0))
    }

    /// Counts a request of which no event could be made.
    pub fn count_refusal(&self, problem: &Problem) {
        if problem.status_code().is_client_error() {
            self.0.counts.rejected.inc();
        }
    }

    async fn read_events(
        &self,
        budget: &BodyBudget,
        principal: &Principal,
        (key, body): (IdempotencyKey, Body),
        parse: fn(&[u8], Duration) -> Result<Vec<NewEvent>, Invalid>,
    ) -> Result<(Vec<NewEvent>, Reservation), Problem> {
        let (body, memory) = budget.read(body, principal.tenant.as_ref().map(TenantId::as_str)).await?;
        let parse = || parse(&body, self.0.ingest.store.retention());
        let mut events = pombo_tasks::set_aside_if(body.len() > INLINE_PARSE_BYTES, parse)?;
        if let Some(key) = key.bytes() {
            name_after(key, &mut events);
        }
        Ok((events, memory))
    }

    async fn submit(
        &self,
        caller: Caller,
        principal: &Principal,
        Traceparent(parent): &Traceparent,
        mut read: Result<(Vec<NewEvent>, Reservation), Problem>,
        locate: fn(usize, Invalid) -> Invalid,
    ) -> Result<Vec<Accepted>, Problem> {
        let parent = parent.as_ref().and_then(|header| header.to_str().ok());
        let span = Accepting::start(Via::Http, parent, read.as_mut().map_or(&mut [], |(events, _)| events));
        let (events, memory) = read.inspect_err(|problem| self.count_refusal(problem))?;
        for new in &events {
            principal.require(Need::Publish, Some(&new.tenant))?;
        }
        let api_key = match &principal.credential {
            Credential::Key { id } => Some(id.clone()),
            Credential::AdminKey | Credential::Portal { .. } | Credential::Pull { .. } => None,
        };
        let verdict = self.0.writer.write(Submission { events, api_key, matches: None }, memory).await?;
        if matches!(verdict, Err(Refusal::KeyRevoked)) {
            self.0.ingest.authenticator.forget(caller.token);
        }
        let results = conclude(verdict, &self.0.counts, locate)?;
        span.stored(results.iter().map(|each| each.deliveries));
        Ok(results)
    }
}

/// Gives each event that has no id one that a repeat of the request will give it too.
fn name_after(idempotency_key: &[u8], events: &mut [NewEvent]) {
    for (index, new) in events.iter_mut().enumerate().filter(|(_, new)| new.id_is_generated) {
        new.event.id = ids::derive(
            "evt",
            &[new.tenant.as_str().as_bytes(), idempotency_key, index.to_string().as_bytes()],
        );
        new.id_is_generated = false;
    }
}

/// Something that happened, for one tenant. The body is read by [`NewEvent::parse`]; this only describes it.
#[derive(Serialize, ToSchema)]
#[schema(as = NewEvent, example = json!({"tenant": "acme", "type": "order.paid", "data": {"total": 197}}))]
#[serde(deny_unknown_fields)]
struct EventForm {
    tenant: Name,
    r#type: Name,
    /// Reaches the receiver byte for byte.
    data: Json,
    /// The same tenant and id again is a duplicate. Defaults to `evt_<UUIDv7>`.
    id: Option<Name>,
    created_at: Option<Time>,
    /// Values that a profile places beside `data`.
    #[schema(value_type = Option<Object>)]
    context: Option<Json>,
    /// An `ordered` endpoint gets the events of one key in order.
    key: Option<Name>,
    /// The people whose data the event holds, for erasure.
    subjects: Option<Vec<Name>>,
    /// An endpoint that has channels gets the event only if it has one of these.
    channels: Option<Vec<Name>>,
    /// Holds the event until then: at most half the retention ahead.
    deliver_at: Option<Time>,
}

#[derive(Serialize)]
struct Name;

impl ToSchema for Name {}

impl PartialSchema for Name {
    fn schema() -> RefOr<Schema> {
        ObjectBuilder::new()
            .schema_type(SchemaType::from_iter([Type::String, Type::Integer]))
            .description(Some("An integer stands for its digits."))
            .min_length(Some(1))
            .max_length(Some(MAX_NAME_LENGTH))
            .into()
    }
}

#[derive(Serialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Batch {
    events: Vec<EventForm>,
}

#[derive(Serialize, ToSchema)]
struct BatchAccepted {
    /// In the order of the batch.
    results: Vec<Accepted>,
}

/// Publish an event
///
/// Answers once the event and its deliveries are stored. The same id with another `type`, `data` or `channels` is a 409. Each
/// process takes 2,000 requests a second for a tenant whose keys are confined to it.
#[utoipa::path(post, path = "/v1/events", tag = "Publishing", request_body = EventForm,
    responses((status = 202, description = "Stored", body = Accepted)))]
async fn publish(
    State(state): State<HttpState>,
    caller: Caller,
    trace: Traceparent,
    key: IdempotencyKey,
    body: Body,
) -> Answer<Accepted> {
    let principal = state.publisher(caller).await?;
    let parse = |body: &[u8], retention| Ok(vec![NewEvent::parse(body, DEFAULTS, retention)?]);
    let events = state.read_events(&state.0.single_bodies, &principal, (key, body), parse).await;
    let mut results = state.submit(caller, &principal, &trace, events, |_, cause| cause).await?;
    Ok((StatusCode::ACCEPTED, axum::Json(results.remove(0))))
}

/// Publish a batch
///
/// Stores the events, all or none, if they make at most 200,000 deliveries. One bad event refuses the batch, and the problem
/// names its index.
#[utoipa::path(post, path = "/v1/events/batch", tag = "Publishing", request_body = Batch,
    responses((status = 202, description = "Stored", body = BatchAccepted)))]
async fn publish_batch(
    State(state): State<HttpState>,
    caller: Caller,
    trace: Traceparent,
    key: IdempotencyKey,
    body: Body,
) -> Answer<BatchAccepted> {
    let principal = state.publisher(caller).await?;
    let parse = |body: &[u8], retention| NewEvent::parse_batch(body, DEFAULTS, retention);
    let events = state.read_events(&state.0.batch_bodies, &principal, (key, body), parse).await;
    let locate = |index, cause: Invalid| cause.within(format!("events[{index}]"));
    let results = state.submit(caller, &principal, &trace, events, locate).await?;
    Ok((StatusCode::ACCEPTED, axum::Json(BatchAccepted { results })))
}
