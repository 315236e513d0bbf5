//! Events, and the endpoints as they were when one arrived.

use pombo_core::endpoint::Settings;
use pombo_core::{EndpointKey, Json, Stamp, TenantId, Time, json};
use serde::Serialize;
use tokio_postgres::Row;
use utoipa::ToSchema;

use crate::events::EventHeader;
use crate::functions::with_schema;
use crate::payload::Payload;
use crate::{Db, Result};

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
    /// It was stopped, and can no longer be resent or replayed.
    pub retracted: bool,
}

/// An event as it was published. Erasure leaves `data`, `context`, `key`, `subjects` and `channels` empty.
#[derive(Serialize, ToSchema)]
pub struct EventDetails {
    #[serde(flatten)]
    pub summary: EventSummary,
    pub data: Option<Json>,
    pub context: Option<Json>,
    pub key: Option<String>,
    pub subjects: Vec<String>,
    pub channels: Vec<String>,
    pub deliver_at: Option<Time>,
}

impl EventDetails {
    /// An erased event has no payload.
    pub fn new(header: EventHeader, payload: Option<Payload>, retracted: bool) -> Self {
        let deliver_at = header.deliver_at;
        let summary = EventSummary::new(header, payload.is_none(), retracted);
        match payload {
            Some(Payload { data, context, key, subjects, channels, .. }) => {
                Self { summary, data: Some(data), context, key, subjects, channels, deliver_at }
            }
            None => Self {
                summary,
                data: None,
                context: None,
                key: None,
                subjects: Vec::new(),
                channels: Vec::new(),
                deliver_at,
            },
        }
    }
}

impl EventSummary {
    fn new(header: EventHeader, erased: bool, retracted: bool) -> Self {
        let EventHeader { stamp, id, event_type, created_at, .. } = header;
        Self { stamp, id, event_type, created_at, accepted_at: stamp.time(), erased, retracted }
    }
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
        let sql = with_schema(
            "SELECT $1 AS tenant, * FROM functions.event_headers(of_tenant => $1, stamps => $2) ORDER BY stamp DESC",
        );
        let summary =
            |row| EventSummary::new(EventHeader::from_row(row), row.get("erased"), row.get("retracted"));
        Ok(self.all(&sql, &[tenant, &stamps]).await?.iter().map(summary).collect())
    }

    pub async fn event_stamp(&mut self, tenant: &TenantId, id: &str) -> Result<Option<Stamp>> {
        let sql = with_schema(
            "SELECT stamp FROM event_ids WHERE tenant = $1 AND id = $2
             UNION ALL SELECT stamp FROM functions.event_headers(of_tenant => $1, stamps => ARRAY[$3]) WHERE id = $2
             LIMIT 1",
        );
        Ok(self.optional(&sql, &[tenant, &id, &Stamp::in_event_id(id)]).await?.map(|row| row.get(0)))
    }

    /// Every endpoint that the tenant has or had, newest first, with the settings that it had at `stamp`.
    pub async fn endpoints_at(&mut self, tenant: &TenantId, stamp: Stamp) -> Result<Vec<EndpointAtEvent>> {
        let sql = "SELECT key, id, deleted_at,
                          (SELECT settings FROM endpoint_revisions WHERE endpoint = e.key AND created_at <= $2
                           ORDER BY revision DESC LIMIT 1)
                   FROM endpoints e WHERE tenant = $1 AND id <> '' ORDER BY key DESC";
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
