//! Stores a group of events with their deliveries.

use pombo_core::delivery::Place;
use pombo_core::event::{Event, NewEvent};
use pombo_core::{EndpointKey, Json, Stamp, TenantId};
use tokio_postgres::Row;

use crate::param::column;
use crate::{Db, Result};

/// A group, with the cached facts that it was planned from.
#[derive(Default)]
pub struct Plan<'a> {
    /// The catalogue's version, unless it was read after the events arrived.
    pub fleet_version: Option<i64>,
    pub versions: Vec<(&'a TenantId, i64)>,
    pub api_keys: Vec<&'a str>,
    /// Events whose ids must be new.
    pub unseen: Vec<&'a NewEvent>,
    pub events: Vec<&'a NewEvent>,
    pub deliveries: Vec<NewDelivery<'a>>,
}

pub struct NewDelivery<'a> {
    pub event: &'a NewEvent,
    pub endpoint: EndpointKey,
    pub place: Place,
    pub ordering_key: Option<&'a str>,
}

/// A fact in a plan that is no longer true.
#[derive(Debug)]
pub enum Obstacle {
    CatalogueChanged,
    TenantChanged { tenant: TenantId, version: i64 },
    KeyRevoked(String),
    IdTaken { tenant: TenantId, by: Stamp },
}

pub struct StoredEvent {
    pub tenant: TenantId,
    pub stamp: Stamp,
    pub id: String,
    pub bytes: usize,
    /// `None` once erased, or if it was larger than was asked for.
    pub event: Option<Event>,
}

impl StoredEvent {
    fn from_row(row: &Row) -> Self {
        let event = row.get::<_, Option<Json>>("data").map(|data| Event {
            id: row.get("id"),
            event_type: row.get("type"),
            created_at: row.get("created_at"),
            data,
            context: row.get("context"),
            traceparent: row.get("traceparent"),
        });
        Self {
            tenant: row.get("tenant"),
            stamp: row.get("stamp"),
            id: row.get("id"),
            bytes: row.get::<_, i32>("bytes") as usize,
            event,
        }
    }
}

impl Db {
    /// Stores the whole plan, or returns its obstacles and stores nothing.
    pub async fn accept(&mut self, plan: &Plan<'_>) -> Result<Vec<Obstacle>> {
        let Plan { fleet_version, versions, api_keys, unseen, events, deliveries } = plan;
        let sql =
            "SELECT * FROM accept($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16,
                                        $17, $18, $19, $20, $21, $22, $23, $24)";
        let rows = self
            .all(
                sql,
                &[
                    fleet_version,
                    &column(versions, |(tenant, _)| *tenant),
                    &column(versions, |(_, version)| *version),
                    api_keys,
                    &column(unseen, |new| &new.tenant),
                    &column(unseen, |new| &new.event.id),
                    &column(unseen, |new| Stamp::in_event_id(&new.event.id)),
                    &column(events, |new| Stamp::in_event_id(&new.event.id) == Some(new.stamp)),
                    &column(events, |new| new.stamp),
                    &column(events, |new| new.event.created_at),
                    &column(events, |new| new.deliver_at),
                    &column(events, |new| &new.tenant),
                    &column(events, |new| &new.event.id),
                    &column(events, |new| &new.event.event_type),
                    &column(events, |new| &new.key),
                    &column(events, |new| (!new.subjects.is_empty()).then(|| new.subjects.join("\n"))),
                    &column(events, |new| &new.event.traceparent),
                    &column(events, |new| &new.event.context),
                    &column(events, |new| &new.event.data),
                    &column(deliveries, |delivery| delivery.endpoint),
                    &column(deliveries, |delivery| delivery.event.stamp),
                    &column(deliveries, |delivery| delivery.event.deliver_at),
                    &column(deliveries, |delivery| delivery.place),
                    &column(deliveries, |delivery| delivery.ordering_key),
                ],
            )
            .await?;
        let obstacle = |row: &Row| match row.get("obstacle") {
            "tenant" => Obstacle::TenantChanged { tenant: row.get("name"), version: row.get("number") },
            "key" => Obstacle::KeyRevoked(row.get("name")),
            "id" => Obstacle::IdTaken { tenant: row.get("name"), by: row.get("number") },
            _ => Obstacle::CatalogueChanged,
        };
        Ok(rows.iter().map(obstacle).collect())
    }

    /// Those of the events that are still kept, in any order.
    pub async fn load_events(&mut self, keys: &[(TenantId, Stamp)]) -> Result<Vec<StoredEvent>> {
        self.load_events_up_to(keys, usize::MAX).await
    }

    /// The same, without the payloads that are over `most_bytes`.
    pub async fn load_events_up_to(
        &mut self,
        keys: &[(TenantId, Stamp)],
        most_bytes: usize,
    ) -> Result<Vec<StoredEvent>> {
        let most_bytes = i32::try_from(most_bytes).unwrap_or(i32::MAX);
        let (tenants, stamps) = (column(keys, |key| &key.0), column(keys, |key| key.1));
        let rows =
            self.all("SELECT * FROM load_events($1, $2, $3)", &[&tenants, &stamps, &most_bytes]).await?;
        Ok(rows.iter().map(StoredEvent::from_row).collect())
    }
}
