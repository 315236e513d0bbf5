//! Stores a batch of events with their deliveries.

use pombo_core::delivery::Place;
use pombo_core::event::NewEvent;
use pombo_core::{EndpointKey, Stamp, TenantId};
use tokio_postgres::Row;

use crate::param::column;
use crate::payload::Payload;
use crate::usage::DailyCounts;
use crate::{Db, Result};

/// To seal more than this would hold up the runtime's other tasks.
const INLINE_SEAL_BYTES: usize = 2 << 20;

/// What to store, and what ingest assumed from its caches when it decided that.
#[derive(Default)]
pub struct Plan<'a> {
    pub assumptions: Assumptions<'a>,
    pub events: Vec<&'a NewEvent>,
    pub deliveries: Vec<NewDelivery<'a>>,
}

#[derive(Default)]
pub struct Assumptions<'a> {
    /// The fleet's version at which the catalogue was read. `None` if it needs no check.
    pub catalogue_version: Option<i64>,
    pub tenant_versions: Vec<(&'a TenantId, i64)>,
    /// The ids of API keys that must still exist.
    pub api_keys: Vec<&'a str>,
    /// Events whose ids no stored event may have.
    pub new_ids: Vec<&'a NewEvent>,
    /// Stored events that are no bar to those, since they give their ids up to corrections.
    pub replaceable: Vec<Stamp>,
}

pub struct NewDelivery<'a> {
    pub event: &'a NewEvent,
    pub endpoint: EndpointKey,
    pub place: Place,
    pub ordering_key: Option<&'a str>,
    /// Whether the endpoint wants the event is left to the worker.
    pub is_unmatched: bool,
}

/// An assumption that turned out wrong.
#[derive(Debug)]
pub enum Conflict {
    CatalogueChanged,
    TenantChanged { tenant: TenantId, version: i64 },
    KeyRevoked(String),
    IdTaken { tenant: TenantId, by: Stamp },
}

impl Conflict {
    fn from_row(row: &Row) -> Self {
        match row.get("conflict") {
            "tenant" => Self::TenantChanged { tenant: row.get("name"), version: row.get("number") },
            "key" => Self::KeyRevoked(row.get("name")),
            "id" => Self::IdTaken { tenant: row.get("name"), by: row.get("number") },
            _ => Self::CatalogueChanged,
        }
    }
}

fn id_holds_stamp(new: &NewEvent) -> bool {
    Stamp::in_event_id(&new.event.id) == Some(new.stamp)
}

impl Db {
    /// Stores the whole plan, or returns its conflicts and stores nothing.
    pub async fn accept(&mut self, plan: &Plan<'_>) -> Result<Vec<Conflict>> {
        let Plan { assumptions, events, deliveries } = plan;
        let Assumptions { catalogue_version, tenant_versions, api_keys, new_ids, replaceable } = assumptions;
        let payload_bytes: usize = events.iter().map(|new| new.event.size()).sum();
        self.expect_to_send(payload_bytes + 64 * deliveries.len());
        let seal = || column(events, |new| Payload::seal(new, &self.keyring));
        let payloads = pombo_tasks::set_aside_if(payload_bytes > INLINE_SEAL_BYTES, seal);
        let subjects = column(events, |new| self.hash_list(new.tenant.as_str(), &new.subjects));
        let ordering_keys = column(deliveries, |delivery| {
            delivery.ordering_key.map(|key| self.hash(delivery.event.tenant.as_str(), key))
        });
        let usage = DailyCounts::of(events.iter().map(|new| (&new.tenant, new.stamp.time())));
        let delivery_counts =
            DailyCounts::of(deliveries.iter().map(|each| (&each.event.tenant, each.event.stamp.time())));
        let rows = self
            .call(
                "accept",
                &[
                    ("catalogue_version", catalogue_version),
                    ("t_tenant", &column(tenant_versions, |(tenant, _)| *tenant)),
                    ("t_version", &column(tenant_versions, |(_, version)| *version)),
                    ("api_key_ids", api_keys),
                    ("i_tenant", &column(new_ids, |new| &new.tenant)),
                    ("i_id", &column(new_ids, |new| &new.event.id)),
                    ("i_stamp_in_id", &column(new_ids, |new| Stamp::in_event_id(&new.event.id))),
                    ("replaceable_stamps", replaceable),
                    ("e_id_holds_stamp", &column(events, |new| id_holds_stamp(new))),
                    ("e_stamp", &column(events, |new| new.stamp)),
                    ("e_created_at", &column(events, |new| new.event.created_at)),
                    ("e_deliver_at", &column(events, |new| new.deliver_at)),
                    ("e_tenant", &column(events, |new| &new.tenant)),
                    ("e_id", &column(events, |new| &new.event.id)),
                    ("e_type", &column(events, |new| &new.event.event_type)),
                    ("e_subjects", &subjects),
                    ("e_size", &column(events, |new| new.event.size() as i32)),
                    ("e_data", &payloads),
                    ("d_endpoint", &column(deliveries, |delivery| delivery.endpoint)),
                    ("d_stamp", &column(deliveries, |delivery| delivery.event.stamp)),
                    ("d_due_at", &column(deliveries, |delivery| delivery.event.deliver_at)),
                    ("d_place", &column(deliveries, |delivery| delivery.place)),
                    ("d_ordering_key", &ordering_keys),
                    ("d_unmatched", &column(deliveries, |delivery| delivery.is_unmatched)),
                    ("u_tenant", &usage.tenants),
                    ("u_day", &usage.days),
                    ("u_events", &usage.counts),
                    ("u_deliveries", &delivery_counts.aligned_with(&usage)),
                ],
            )
            .await?;
        if rows.is_empty() && !events.is_empty() {
            self.observed.note_write();
        }
        Ok(rows.iter().map(Conflict::from_row).collect())
    }
}
