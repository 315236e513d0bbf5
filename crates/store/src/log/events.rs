//! Events, and the endpoints as they were when one arrived.

use pombo_core::endpoint::Settings;
use pombo_core::{EndpointKey, Json, Stamp, TenantId, Time, json};
use serde::Serialize;
use tokio_postgres::Row;
use utoipa::ToSchema;

use crate::{Db, Result, payload};

/// An event without its payload.
#[derive(Serialize, ToSchema)]
pub struct EventSummary {
    #[serde(skip)]
    pub stamp: Stamp,
    pub id: String,
    #[serde(rename = "type")]
    pub event_type: String,
    /// When it happened, by the publisher's word.
    pub created_at: Time,
    /// When Pombo took it. Lists are ordered and filtered by this.
    pub accepted_at: Time,
    pub erased: bool,
}

/// An event as it was published. Erasure leaves `data`, `context`, `key` and `subjects` empty.
#[derive(Serialize, ToSchema)]
pub struct EventDetails {
    #[serde(flatten)]
    pub summary: EventSummary,
    pub data: Option<Json>,
    pub context: Option<Json>,
    pub key: Option<String>,
    pub subjects: Vec<String>,
    pub deliver_at: Option<Time>,
}

pub struct EndpointAtEvent {
    pub key: EndpointKey,
    pub id: String,
    pub deleted_at: Option<Time>,
    /// `None` if the endpoint did not exist yet.
    pub settings: Option<Settings>,
}

impl Db {
    /// Newest first.
    pub async fn event_summaries(
        &mut self,
        tenant: &TenantId,
        stamps: &[Stamp],
    ) -> Result<Vec<EventSummary>> {
        let sql = "SELECT found.* FROM unnest($2) wanted, LATERAL (
                       SELECT stamp, id, type, created_at, data IS NULL AS erased FROM events
                       WHERE tenant = $1 AND stamp = wanted LIMIT 1) found
                   ORDER BY stamp DESC";
        Ok(self.all(sql, &[tenant, &stamps]).await?.iter().map(summary).collect())
    }

    pub async fn event_stamp(&mut self, tenant: &TenantId, id: &str) -> Result<Option<Stamp>> {
        let sql = "SELECT stamp FROM event_ids WHERE tenant = $1 AND id = $2
                   UNION ALL SELECT stamp FROM events WHERE tenant = $1 AND stamp = $3 AND id = $2";
        Ok(self.optional(sql, &[tenant, &id, &Stamp::in_event_id(id)]).await?.map(|row| row.get(0)))
    }

    pub async fn event_details(&mut self, tenant: &TenantId, stamp: Stamp) -> Result<Option<EventDetails>> {
        let sql = "SELECT *, data IS NULL AS erased FROM events WHERE tenant = $1 AND stamp = $2";
        let Some(row) = self.optional(sql, &[tenant, &stamp]).await? else { return Ok(None) };
        Ok(Some(EventDetails {
            summary: summary(&row),
            data: payload::read(&row, "data")?,
            context: payload::read(&row, "context")?,
            key: row.get("ordering_key"),
            subjects: row.get::<_, Option<_>>("subjects").unwrap_or_default(),
            deliver_at: row.get("deliver_at"),
        }))
    }

    /// Every endpoint that the tenant has or had, newest first, with the settings that it had at `stamp`.
    pub async fn endpoints_at(&mut self, tenant: &TenantId, stamp: Stamp) -> Result<Vec<EndpointAtEvent>> {
        let sql = "SELECT key, id, deleted_at,
                          (SELECT settings FROM endpoint_revisions WHERE endpoint = e.key AND created_at <= $2
                           ORDER BY revision DESC LIMIT 1)
                   FROM endpoints e WHERE tenant = $1 ORDER BY key DESC";
        let endpoint = |row: &Row| {
            Ok(EndpointAtEvent {
                key: row.get("key"),
                id: row.get("id"),
                deleted_at: row.get("deleted_at"),
                settings: row.get::<_, Option<_>>("settings").map(json::decode).transpose()?,
            })
        };
        self.all(sql, &[tenant, &stamp.time()]).await?.iter().map(endpoint).collect()
    }
}

fn summary(row: &Row) -> EventSummary {
    let stamp: Stamp = row.get("stamp");
    EventSummary {
        stamp,
        id: row.get("id"),
        event_type: row.get("type"),
        created_at: row.get("created_at"),
        accepted_at: stamp.time(),
        erased: row.get("erased"),
    }
}
