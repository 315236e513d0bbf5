//! The catalogue of event types, which each tenant reads as far as its plan goes, and whose schemas ingest enforces.

use std::collections::BTreeMap;

use axum::Json as Reply;
use axum::extract::State;
use axum::http::StatusCode;
use pombo_access::extract::{JsonBody, Path, Query};
use pombo_access::{Need, Principal, Problem};
use pombo_core::catalogue::Schema;
use pombo_core::event::{check_size, check_type};
use pombo_core::ids::check_name;
use pombo_core::json::{Kind, check_depth};
use pombo_core::versions::Versions;
use pombo_core::{Invalid, Json, Time};
use pombo_store::event_types::{EventType, Example};
use pombo_store::{Bookmark, Db, VERSIONS_APPLY_AFTER};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::audit::audit;
use crate::scope::check_id;
use crate::sent_back::ReadOnly;
use crate::tenants::visible_types;
use crate::{Api, Page, Paging};

pub(crate) const MAX_DESCRIPTION_LENGTH: usize = 10_000;
const READ_ONLY: ReadOnly = ReadOnly(&["name", "created_at"]);

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EventTypeFields {
    pub description: Option<String>,
    /// What test events and previews are made from.
    #[serde(default, deserialize_with = "crate::fields::object")]
    pub example: Option<Example>,
    /// A JSON Schema. From now on, an event whose `data` does not satisfy it is refused.
    pub schema: Option<Json>,
    /// With `false`, the schema only documents the type, and refuses no event.
    pub enforce_schema: Option<bool>,
    /// Tells customers to stop relying on it. Its events are still accepted and delivered.
    pub deprecated: Option<bool>,
    /// From each version's name to the template that makes its `data` from what is published. They apply to the events
    /// that are accepted from now on. Left out, the type keeps its own, and `{}` removes them.
    #[schema(value_type = Option<Object>)]
    pub versions: Option<BTreeMap<String, Json>>,
    /// Hides it from customers. Its events are still accepted and delivered.
    pub archived: Option<bool>,
    /// Hides it from the customers whose portal session lacks this flag.
    pub feature_flag: Option<String>,
    /// Left out, the type keeps its own for as long as its `schema` stays the same.
    #[serde(skip)]
    pub svix_schemas: Option<Option<Json>>,
}

impl EventTypeFields {
    /// The fields that would leave the type as it is.
    pub fn of(stored: &EventType) -> Self {
        Self {
            description: Some(stored.description.clone()),
            example: stored.example.clone(),
            schema: stored.schema.clone(),
            enforce_schema: Some(stored.enforce_schema),
            deprecated: Some(stored.deprecated),
            archived: Some(stored.archived),
            feature_flag: stored.feature_flag.clone(),
            ..Self::default()
        }
    }

    /// What the type `old`, if there is one, becomes with these fields.
    fn onto(self, name: &str, old: Option<&EventType>) -> Result<EventType, Invalid> {
        check_type("name", name)?;
        if let Some(flag) = &self.feature_flag {
            check_name("feature_flag", flag)?;
        }
        let same_schema = old.filter(|old| old.schema == self.schema);
        let svix_schemas = self.svix_schemas.unwrap_or_else(|| same_schema?.svix_schemas.clone());
        let description = self.description.unwrap_or_default();
        if description.chars().count() > MAX_DESCRIPTION_LENGTH || description.contains('\0') {
            let message = format!("must be at most {MAX_DESCRIPTION_LENGTH} characters long, with no NUL");
            return Err(Invalid::new("description", message));
        }
        let schema = self.schema.as_ref().map(Schema::compile).transpose()?;
        let versions = self.versions.or_else(|| Some(old?.versions.clone())).unwrap_or_default();
        Versions::compile(&versions)?;
        if let Some(example) = &self.example {
            check_example(example).map_err(|error| error.within("example"))?;
            if let Some(schema) = schema {
                schema.check(&example.data).map_err(|error| error.within("example"))?;
            }
        }
        Ok(EventType {
            name: name.to_owned(),
            description,
            example: self.example,
            schema: self.schema,
            enforce_schema: self.enforce_schema.unwrap_or(true),
            deprecated: self.deprecated.unwrap_or_default(),
            versions,
            archived: self.archived.unwrap_or_default(),
            feature_flag: self.feature_flag,
            svix_schemas,
            created_at: old.map_or_else(Time::now, |old| old.created_at),
            updated_at: Time::now(),
        })
    }
}

impl Api {
    pub async fn put_event_type(
        &self,
        who: &Principal,
        name: &str,
        fields: EventTypeFields,
    ) -> Result<EventType, Problem> {
        self.edit_event_type(who, name, |_| Ok(fields)).await
    }

    /// Lets `edit` give the fields from what is stored, if anything is, with no other change in between.
    pub async fn edit_event_type(
        &self,
        who: &Principal,
        name: &str,
        edit: impl FnOnce(Option<&EventType>) -> Result<EventTypeFields, Problem>,
    ) -> Result<EventType, Problem> {
        let mut db = self.begin_change(who, Need::Administer, None).await?;
        check_type("name", name)?;
        let old = db.event_type(name).await?;
        let new = edit(old.as_ref())?.onto(name, old.as_ref())?;
        let earlier_versions = old.map(|old| old.versions).unwrap_or_default();
        let stored = db.put_event_type(&new).await?;
        audit(&mut db, who, None, "event_type.updated", Some(name), None).await?;
        db.commit().await?;
        if stored.versions != earlier_versions {
            // What the caller publishes next is then shaped by the new versions.
            tokio::time::sleep(VERSIONS_APPLY_AFTER).await;
        }
        Ok(stored)
    }

    /// Gives what [`Self::put_event_type`] would, and stores nothing.
    pub async fn try_event_type(
        &self,
        who: &Principal,
        name: &str,
        fields: EventTypeFields,
    ) -> Result<EventType, Problem> {
        who.require(Need::Administer, None)?;
        check_type("name", name)?;
        let old = self.store.db().await?.event_type(name).await?;
        Ok(fields.onto(name, old.as_ref())?)
    }

    pub async fn event_type(&self, who: &Principal, name: &str) -> Result<EventType, Problem> {
        who.require(Need::Read, who.tenant.as_ref())?;
        let mut db = self.store.db().await?;
        let plan = visible_types(&mut db, who).await?;
        let found = shown_type(&mut db, who, check_id("event type", name)?).await?;
        found.filter(|_| plan.allows(name)).ok_or_else(|| Problem::not_found("event type"))
    }

    pub async fn event_types(&self, who: &Principal, paging: &Paging) -> Result<Page<EventType>, Problem> {
        who.require(Need::Read, who.tenant.as_ref())?;
        let mut db = self.store.db().await?;
        let plan = visible_types(&mut db, who).await?;
        let found = db.event_types(&plan, who.feature_flags(), paging.after()?, paging.rows()?).await?;
        Ok(paging.page(found, |it| Bookmark { created_at: it.created_at, name: it.name.clone() }))
    }

    /// Those of `names` that are no type of the catalogue, or are archived.
    pub async fn not_in_catalogue(&self, who: &Principal, names: &[String]) -> Result<Vec<String>, Problem> {
        who.require(Need::Read, who.tenant.as_ref())?;
        Ok(self.store.db().await?.not_in_catalogue(names).await?)
    }

    /// The names of the versions that an endpoint can be pinned to, oldest first.
    pub async fn version_names(&self, who: &Principal) -> Result<Vec<String>, Problem> {
        who.require(Need::Read, who.tenant.as_ref())?;
        Ok(self.store.db().await?.version_names().await?)
    }

    /// Events of a deleted type are still accepted, with any data.
    pub async fn delete_event_type(&self, who: &Principal, name: &str) -> Result<(), Problem> {
        let mut db = self.begin_change(who, Need::Administer, None).await?;
        if !db.delete_event_type(check_id("event type", name)?).await? {
            return Err(Problem::not_found("event type"));
        }
        audit(&mut db, who, None, "event_type.deleted", Some(name), None).await?;
        db.commit().await
    }
}

/// Holds an example to the limits of an event.
pub(crate) fn check_example(example: &Example) -> Result<(), Invalid> {
    check_size(Json::of(example).as_str().as_bytes())?;
    check_depth("data", example.data.as_str())?;
    match &example.context {
        Some(context) if context.node().kind() != Kind::Object => {
            Err(Invalid::new("context", "must be an object"))
        }
        Some(context) => check_depth("context", context.as_str()),
        None => Ok(()),
    }
}

/// The type, unless it is archived or behind a flag for this caller.
pub(crate) async fn shown_type(
    db: &mut Db,
    who: &Principal,
    name: &str,
) -> Result<Option<EventType>, Problem> {
    let found = db.event_type(name).await?;
    Ok(found.filter(|found| who.feature_flags().is_none_or(|flags| found.is_shown_with(flags))))
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(list_event_types)).routes(routes!(
        get_event_type,
        put_event_type,
        delete_event_type
    ))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct DryRun {
    /// Checks the event type, and stores nothing.
    dry_run: Option<bool>,
}

/// List the event types
#[utoipa::path(get, path = "/v1/event-types", tag = "Event types", params(Paging),
    responses((status = 200, body = Page<EventType>)))]
async fn list_event_types(
    State(api): State<Api>,
    who: Principal,
    Query(paging): Query<Paging>,
) -> Result<Reply<Page<EventType>>, Problem> {
    api.event_types(&who, &paging).await.map(Reply)
}

/// Read an event type
#[utoipa::path(get, path = "/v1/event-types/{name}", tag = "Event types", responses((status = 200, body = EventType)))]
async fn get_event_type(
    State(api): State<Api>,
    who: Principal,
    Path(name): Path<String>,
) -> Result<Reply<EventType>, Problem> {
    api.event_type(&who, &name).await.map(Reply)
}

/// Create or replace an event type
#[utoipa::path(put, path = "/v1/event-types/{name}", tag = "Event types", request_body = EventTypeFields,
    params(DryRun), responses((status = 200, body = EventType)))]
async fn put_event_type(
    State(api): State<Api>,
    who: Principal,
    Path(name): Path<String>,
    Query(DryRun { dry_run }): Query<DryRun>,
    JsonBody(body): JsonBody<Json>,
) -> Result<Reply<EventType>, Problem> {
    let fields = READ_ONLY.decode(&body, &name)?;
    if dry_run.unwrap_or_default() {
        return api.try_event_type(&who, &name, fields).await.map(Reply);
    }
    api.put_event_type(&who, &name, fields).await.map(Reply)
}

/// Take an event type out of the catalogue
#[utoipa::path(delete, path = "/v1/event-types/{name}", tag = "Event types", responses((status = 204)))]
async fn delete_event_type(
    State(api): State<Api>,
    who: Principal,
    Path(name): Path<String>,
) -> Result<StatusCode, Problem> {
    api.delete_event_type(&who, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}
