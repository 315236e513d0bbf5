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
    pub created_at: Time,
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
        created_at: row.get("created_at"),
    })
}

impl Db {
    /// The row gets its `created_at` here; the argument's is not read.
    pub async fn put_event_type(&mut self, new: &EventType) -> Result<EventType> {
        let EventType { name, description, schema, enforce_schema, deprecated, .. } = new;
        let example = new.example.as_ref().map(Json::of);
        self.set_versions(name, &new.versions).await?;
        let sql = format!(
            "INSERT INTO event_types AS t (name, description, example, schema, enforce_schema, deprecated)
                   VALUES ($1, $2, $3, $4, $5, $6)
                   ON CONFLICT (name) DO UPDATE
                   SET description = $2, example = $3, schema = $4, enforce_schema = $5, deprecated = $6
                   RETURNING *, {CURRENT_VERSIONS}"
        );
        event_type(&self.one(&sql, &[name, description, &example, schema, enforce_schema, deprecated]).await?)
    }

    pub async fn event_type(&mut self, name: &str) -> Result<Option<EventType>> {
        let sql = format!("SELECT *, {CURRENT_VERSIONS} FROM event_types t WHERE name = $1");
        let row = self.optional(&sql, &[&name]).await?;
        row.as_ref().map(event_type).transpose()
    }

    pub async fn event_types(
        &mut self,
        plan: &Plan,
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
             ORDER BY created_at DESC, name DESC LIMIT $3"
        );
        self.all(&sql, &[&created_at, &name, &limit, &allowed]).await?.iter().map(event_type).collect()
    }

    /// Returns whether there was one.
    pub async fn delete_event_type(&mut self, name: &str) -> Result<bool> {
        self.set_versions(name, &BTreeMap::new()).await?;
        Ok(self.execute("DELETE FROM event_types WHERE name = $1", &[&name]).await? == 1)
    }
}
