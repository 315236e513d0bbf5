//! Event types. Their schemas only document them, as in Svix, unless Pombo's own API has had one enforced.

use std::collections::BTreeMap;

use axum::Json as Reply;
use axum::extract::State;
use axum::http::StatusCode;
use pombo_access::extract::{JsonBody, Query};
use pombo_access::{Code, Need, Principal, Problem};
use pombo_api::{EventTypeFields, Paging};
use pombo_core::catalogue::Schema;
use pombo_core::json::check_depth;
use pombo_core::{Invalid, Json, Time, versions};
use pombo_store::event_types::{EventType, Example};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::error::{Error, Result};
use crate::fields::{Given, Save, check_word, required};
use crate::list::{List, ListQuery, Order};
use crate::scope::Names;
use crate::state::Svix;

/// JSON Schemas, each under the number of its version.
type Schemas = BTreeMap<String, Json>;

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
struct EventTypeIn {
    /// Only for a new type.
    name: Option<String>,
    /// Required, except in a patch.
    #[schema(value_type = String)]
    description: Given<String>,
    #[schema(value_type = bool)]
    archived: Given<bool>,
    #[schema(value_type = bool)]
    deprecated: Given<bool>,
    #[schema(value_type = Option<Object>)]
    schemas: Given<Schemas>,
    #[schema(value_type = Option<String>)]
    feature_flag: Given<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct EventTypeOut {
    name: String,
    description: String,
    archived: bool,
    deprecated: bool,
    #[schema(value_type = Option<Object>)]
    schemas: Option<Json>,
    feature_flag: Option<String>,
    created_at: Time,
    updated_at: Time,
}

impl From<EventType> for EventTypeOut {
    fn from(stored: EventType) -> Self {
        let EventType {
            name, description, archived, deprecated, feature_flag, created_at, updated_at, ..
        } = stored;
        let schemas =
            stored.svix_schemas.or(stored.schema.map(|only| Json::of(&BTreeMap::from([("1", only)]))));
        Self { name, description, archived, deprecated, schemas, feature_flag, created_at, updated_at }
    }
}

impl EventTypeIn {
    fn over(self, stored: Option<&EventType>, save: Save) -> Result<EventTypeFields, Invalid> {
        if let Some(flag) = self.feature_flag.value() {
            check_word("featureFlag", flag)?;
        }
        let old = stored.map(EventTypeFields::of).unwrap_or_default();
        let mut fields = EventTypeFields {
            description: Some(required("description", self.description.over(old.description, save))?),
            archived: self.archived.over(old.archived, save),
            deprecated: self.deprecated.over(old.deprecated, save),
            feature_flag: self.feature_flag.over(old.feature_flag, save),
            enforce_schema: Some(
                stored.is_some_and(|stored| stored.enforce_schema && stored.schema.is_some()),
            ),
            ..old
        };
        if save == Save::Whole || !matches!(self.schemas, Given::No) {
            set_schemas(&mut fields, self.schemas.over(None, Save::Whole))?;
        }
        Ok(fields)
    }
}

/// The catalogue shows the newest schema, and the first example of version 1, which Svix sends as a test. Svix does not
/// check the one against the other, so a schema that Pombo could not use is kept but not shown.
fn set_schemas(fields: &mut EventTypeFields, schemas: Option<Schemas>) -> Result<(), Invalid> {
    let whole = schemas.as_ref().map(Json::of);
    whole.as_ref().map_or(Ok(()), |whole| check_depth("schemas", whole.as_str()))?;
    let schemas = schemas.unwrap_or_default();
    let example =
        schemas.get("1").and_then(|first| Some(first.node().child("examples")?.items().first()?.to_json()));
    let is_usable = |schema: &Json| {
        Schema::compile(schema)
            .is_ok_and(|compiled| example.as_ref().is_none_or(|data| compiled.check(data).is_ok()))
    };
    let newest = schemas.into_iter().max_by(|(one, _), (other, _)| versions::compare(one, other));
    fields.schema = newest.map(|(_, schema)| schema).filter(is_usable);
    fields.example = example.map(|data| Example { data, context: None });
    fields.svix_schemas = Some(whole);
    Ok(())
}

pub fn routes() -> OpenApiRouter<Svix> {
    OpenApiRouter::new().routes(routes!(list_event_types, create_event_type)).routes(routes!(
        get_event_type,
        put_event_type,
        patch_event_type,
        delete_event_type
    ))
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
struct Listing {
    include_archived: bool,
    /// With their schemas.
    with_content: bool,
}

/// List the event types, by name
#[utoipa::path(get, path = "/api/v1/event-type", tag = "Event Type", params(ListQuery, Listing), responses((status = 200, body = List<EventTypeOut>)))]
async fn list_event_types(
    State(svix): State<Svix>,
    who: Principal,
    Query(query): Query<ListQuery>,
    Query(listing): Query<Listing>,
) -> Result<Reply<List<EventTypeOut>>> {
    let cursor = query.cursor(Order::Ascending)?;
    let mut found = Vec::new();
    let mut paging = Some(Paging::LARGEST);
    while let Some(next) = paging {
        let page = svix.api.event_types(&who, &next).await?;
        for stored in page.data.into_iter().filter(|stored| listing.include_archived || !stored.archived) {
            let mut shown = EventTypeOut::from(stored);
            shown.schemas.take_if(|_| !listing.with_content);
            found.push((shown.name.clone(), shown));
        }
        paging = page.next.map(|cursor| Paging { cursor: Some(cursor), ..Paging::LARGEST });
    }
    Ok(Reply(cursor.page_among(found)))
}

/// Create an event type, or bring back an archived one
#[utoipa::path(post, path = "/api/v1/event-type", tag = "Event Type", request_body = EventTypeIn, responses((status = 201, body = EventTypeOut)))]
async fn create_event_type(
    State(svix): State<Svix>,
    who: Principal,
    JsonBody(mut given): JsonBody<EventTypeIn>,
) -> Result<(StatusCode, Reply<EventTypeOut>)> {
    who.require(Need::Administer, None)?;
    let name = required("name", given.name.take())?;
    check_word("name", &name)?;
    let edit = |stored: Option<&EventType>| match stored {
        Some(stored) if !stored.archived => {
            Err(Problem::of(Code::Conflict, "there is an event type of this name"))
        }
        _ => Ok(given.over(stored, Save::Whole)?),
    };
    let created = svix.api.edit_event_type(&who, &name, edit).await;
    Ok((
        StatusCode::CREATED,
        Reply(created.map_err(|problem| Error::conflict_as("event_type_exists", problem))?.into()),
    ))
}

/// Read an event type
#[utoipa::path(get, path = "/api/v1/event-type/{event_type_name}", tag = "Event Type", responses((status = 200, body = EventTypeOut)))]
async fn get_event_type(
    State(svix): State<Svix>,
    who: Principal,
    names: Names,
) -> Result<Reply<EventTypeOut>> {
    Ok(Reply(svix.api.event_type(&who, names.get("event_type_name")).await?.into()))
}

/// Replace an event type, or create one
#[utoipa::path(put, path = "/api/v1/event-type/{event_type_name}", tag = "Event Type", request_body = EventTypeIn,
    responses((status = 200, body = EventTypeOut), (status = 201, body = EventTypeOut)))]
async fn put_event_type(
    State(svix): State<Svix>,
    who: Principal,
    names: Names,
    JsonBody(given): JsonBody<EventTypeIn>,
) -> Result<(StatusCode, Reply<EventTypeOut>)> {
    let mut status = StatusCode::OK;
    let edit = |stored: Option<&EventType>| {
        if stored.is_none() {
            status = StatusCode::CREATED;
        }
        Ok(given.over(stored, Save::Whole)?)
    };
    let saved = svix.api.edit_event_type(&who, names.get("event_type_name"), edit).await?;
    Ok((status, Reply(saved.into())))
}

/// Change some of an event type's fields
#[utoipa::path(patch, path = "/api/v1/event-type/{event_type_name}", tag = "Event Type", request_body = EventTypeIn,
    responses((status = 200, body = EventTypeOut)))]
async fn patch_event_type(
    State(svix): State<Svix>,
    who: Principal,
    names: Names,
    JsonBody(given): JsonBody<EventTypeIn>,
) -> Result<Reply<EventTypeOut>> {
    let edit = |stored: Option<&EventType>| {
        Ok(given.over(Some(stored.ok_or_else(|| Problem::not_found("event type"))?), Save::Patch)?)
    };
    Ok(Reply(svix.api.edit_event_type(&who, names.get("event_type_name"), edit).await?.into()))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Deletion {
    /// Deletes it for good.
    #[serde(default)]
    expunge: bool,
}

/// Archive an event type
#[utoipa::path(delete, path = "/api/v1/event-type/{event_type_name}", tag = "Event Type", params(Deletion), responses((status = 204)))]
async fn delete_event_type(
    State(svix): State<Svix>,
    who: Principal,
    names: Names,
    Query(deletion): Query<Deletion>,
) -> Result<StatusCode> {
    if deletion.expunge {
        svix.api.delete_event_type(&who, names.get("event_type_name")).await?;
    } else {
        let archival = EventTypeIn { archived: Given::Value(true), ..EventTypeIn::default() };
        drop(patch_event_type(State(svix), who, names, JsonBody(archival)).await?);
    }
    Ok(StatusCode::NO_CONTENT)
}
