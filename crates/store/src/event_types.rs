//! The catalogue of event types. A change belongs in a transaction that began with [`Db::touch_fleet`].

use std::collections::BTreeMap;

use pombo_core::tenant::Plan;
use pombo_core::{Json, Time, json};
use serde::{Deserialize, Serialize};
use tokio_postgres::Row;
use utoipa::ToSchema;

use crate::bookmark::bounds;
use crate::payload_versions::CURRENT_VERSIONS;
use crate::{Bookmark, Db, Result};

/// A kind of event, as the platform describes it to its customers.
#[derive(Serialize, ToSchema)]
pub struct EventType {
    pub name: String,
    pub description: String,
    pub example: Option<Example>,
    /// The JSON Schema of each event's `data`.
    pub schema: Option<Json>,
    /// An event whose `data` does not satisfy the schema is refused.
    pub enforce_schema: bool,
    /// Customers should stop relying on it. Its events are still accepted and delivered.
    pub deprecated: bool,
    /// From each version's name to the template that makes its `data` from what is published.
    #[schema(value_type = Object)]
    pub versions: BTreeMap<String, Json>,
    /// Customers no longer see it in the catalogue. Its events are still accepted and delivered.
    pub archived: bool,
    /// Of the customers, only those whose portal session has this flag see it in the catalogue.
    pub feature_flag: Option<String>,
    /// The numbered schemas that Svix's API was given, from which `schema` and `example` were taken.
    #[serde(skip)]
    pub svix_schemas: Option<Json>,
    pub created_at: Time,
    #[serde(skip)]
    pub updated_at: Time,
}

impl EventType {
    /// Whether a customer who has these feature flags finds it in the catalogue.
    pub fn is_shown_with(&self, flags: &[String]) -> bool {
        !self.archived && self.feature_flag.as_ref().is_none_or(|flag| flags.contains(flag))
    }
}

/// What an event might hold.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Example {
    pub data: Json,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub context: Option<Json>,
}

fn event_type(row: &Row) -> Result<EventType> {
    Ok(EventType {
        name: row.get("name"),
        description: row.get("description"),
        example: row.get::<_, Option<&[u8]>>("example").map(json::decode).transpose()?,
        schema: row.get("schema"),
        enforce_schema: row.get("enforce_schema"),
        deprecated: row.get("deprecated"),
        versions: row.get::<_, Option<&[u8]>>("versions").map(json::decode).transpose()?.unwrap_or_default(),
        archived: row.get("archived"),
        feature_flag: row.get("feature_flag"),
        svix_schemas: row.get("svix_schemas"),
        created_at: row.get("created_at"),
        updated_at: row.get::<_, Option<_>>("updated_at").unwrap_or(row.get("created_at")),
    })
}

impl Db {
    /// The row gets its times here; the argument's are not read.
    pub async fn put_event_type(&mut self, new: &EventType) -> Result<EventType> {
        let EventType {
            name,
            description,
            schema,
            enforce_schema,
            deprecated,
            archived,
            feature_flag,
            svix_schemas,
            ..
        } = new;
        let example = new.example.as_ref().map(Json::of);
        self.set_versions(name, &new.versions).await?;
        let sql = format!(
            "INSERT INTO event_types AS t (name, description, example, schema, enforce_schema, deprecated,
                                           archived, feature_flag, svix_schemas)
                   VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
                   ON CONFLICT (name) DO UPDATE
                   SET description = $2, example = $3, schema = $4, enforce_schema = $5, deprecated = $6,
                 archived = $7, feature_flag = $8, svix_schemas = $9, updated_at = now()
                   RETURNING *, {CURRENT_VERSIONS}"
        );
        event_type(
            &self
                .one(
                    &sql,
                    &[
                        name,
                        description,
                        &example,
                        schema,
                        enforce_schema,
                        deprecated,
                        archived,
                        feature_flag,
                        svix_schemas,
                    ],
                )
                .await?,
        )
    }

    pub async fn event_type(&mut self, name: &str) -> Result<Option<EventType>> {
        let sql = format!("SELECT *, {CURRENT_VERSIONS} FROM event_types t WHERE name = $1");
        let row = self.optional(&sql, &[&name]).await?;
        row.as_ref().map(event_type).transpose()
    }

    /// With `flags`, leaves out what [`EventType::is_shown_with`] them does not.
    pub async fn event_types(
        &mut self,
        plan: &Plan,
        flags: Option<&[String]>,
        before: Option<Bookmark>,
        limit: i64,
    ) -> Result<Vec<EventType>> {
        let mut allowed: Option<Vec<String>> = None;
        if !plan.allows_all() {
            let mut names: Vec<String> =
                self.one("SELECT ARRAY(SELECT name FROM event_types)", &[]).await?.get(0);
            names.retain(|name| plan.allows(name));
            allowed = Some(names);
        }
        let (created_at, name) = bounds(before);
        let sql = format!(
            "SELECT *, {CURRENT_VERSIONS} FROM event_types t
             WHERE (created_at, name) < ($1, $2) AND ($4 IS NULL OR name = ANY ($4))
               AND ($5 IS NULL OR (NOT archived AND (feature_flag IS NULL OR feature_flag = ANY ($5))))
             ORDER BY created_at DESC, name DESC LIMIT $3"
        );
        self.all(&sql, &[&created_at, &name, &limit, &allowed, &flags])
            .await?
            .iter()
            .map(event_type)
            .collect()
    }

    pub async fn not_in_catalogue(&mut self, names: &[String]) -> Result<Vec<String>> {
        let sql = "SELECT ARRAY(SELECT wanted FROM unnest($1) wanted
                                WHERE NOT EXISTS (SELECT FROM event_types WHERE name = wanted AND NOT archived))";
        Ok(self.one(sql, &[&names]).await?.get(0))
    }

    /// Returns whether there was one.
    pub async fn delete_event_type(&mut self, name: &str) -> Result<bool> {
        self.set_versions(name, &BTreeMap::new()).await?;
        Ok(self.execute("DELETE FROM event_types WHERE name = $1", &[&name]).await? == 1)
    }
}
