//! Stores a group of events with their deliveries.

use pombo_core::delivery::Place;
use pombo_core::event::{Event, NewEvent};
use pombo_core::{EndpointKey, Json, Stamp, TenantId};
use tokio_postgres::Row;

use crate::param::{column, lines};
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
    /// Whether the endpoint wants the event is left to the worker.
    pub is_unmatched: bool,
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
    /// `None` once erased, if it was larger than was asked for, or if it is unreadable.
    pub event: Option<Event>,
    /// Its payload is there, and is not one that this build could have written.
    pub is_unreadable: bool,
}

fn id_holds_stamp(new: &NewEvent) -> bool {
    Stamp::in_event_id(&new.event.id) == Some(new.stamp)
}

impl StoredEvent {
    fn from_row(row: &Row) -> Self {
        let event = Self::read_event(row);
        Self {
            tenant: row.get("tenant"),
            stamp: row.get("stamp"),
            id: row.get("id"),
            bytes: row.get::<_, i32>("bytes") as usize,
            is_unreadable: event.is_err(),
            event: event.ok().flatten(),
        }
    }

    fn read_event(row: &Row) -> Result<Option<Event>, tokio_postgres::Error> {
        let Some(data) = row.try_get::<_, Option<Json>>("data")? else { return Ok(None) };
        Ok(Some(Event {
            id: row.get("id"),
            event_type: row.get("type"),
            created_at: row.try_get("created_at")?,
            data,
            context: row.try_get("context")?,
            traceparent: row.get("traceparent"),
        }))
    }
}

impl Db {
    /// Stores the whole plan, or returns its obstacles and stores nothing.
    pub async fn accept(&mut self, plan: &Plan<'_>) -> Result<Vec<Obstacle>> {
        let Plan { fleet_version, versions, api_keys, unseen, events, deliveries } = plan;
        self.expect_to_send(events.iter().map(|new| new.event.size()).sum::<usize>() + 64 * deliveries.len());
        let rows = self
            .call(
                "accept",
                &[
                    ("fleet_version", fleet_version),
                    ("v_tenant", &column(versions, |(tenant, _)| *tenant)),
                    ("v_version", &column(versions, |(_, version)| *version)),
                    ("api_key", api_keys),
                    ("k_tenant", &column(unseen, |new| &new.tenant)),
                    ("k_id", &column(unseen, |new| &new.event.id)),
                    ("k_stamp_in_id", &column(unseen, |new| Stamp::in_event_id(&new.event.id))),
                    ("e_id_holds_stamp", &column(events, |new| id_holds_stamp(new))),
                    ("e_stamp", &column(events, |new| new.stamp)),
                    ("e_created_at", &column(events, |new| new.event.created_at)),
                    ("e_deliver_at", &column(events, |new| new.deliver_at)),
                    ("e_tenant", &column(events, |new| &new.tenant)),
                    ("e_id", &column(events, |new| &new.event.id)),
                    ("e_type", &column(events, |new| &new.event.event_type)),
                    ("e_ordering_key", &column(events, |new| &new.key)),
                    ("e_subjects", &column(events, |new| lines(&new.subjects))),
                    ("e_traceparent", &column(events, |new| &new.event.traceparent)),
                    ("e_context", &column(events, |new| &new.event.context)),
                    ("e_data", &column(events, |new| &new.event.data)),
                    ("d_endpoint", &column(deliveries, |delivery| delivery.endpoint)),
                    ("d_stamp", &column(deliveries, |delivery| delivery.event.stamp)),
                    ("d_due_at", &column(deliveries, |delivery| delivery.event.deliver_at)),
                    ("d_place", &column(deliveries, |delivery| delivery.place)),
                    ("d_ordering_key", &column(deliveries, |delivery| delivery.ordering_key)),
                    ("d_unmatched", &column(deliveries, |delivery| delivery.is_unmatched)),
                ],
            )
            .await?;
        if rows.is_empty() && !events.is_empty() {
            self.observed.note_write();
        }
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
        let tenants = column(keys, |key| &key.0);
        let stamps = column(keys, |key| key.1);
        let rows = self
            .call("load_events", &[("e_tenant", &tenants), ("e_stamp", &stamps), ("most_bytes", &most_bytes)])
            .await?;
        Ok(rows.iter().map(StoredEvent::from_row).collect())
    }
}
