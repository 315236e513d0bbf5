//! Reads events by their keys, in batches, whether they are loose or packed.

use pombo_core::event::Event;
use pombo_core::keyring::Keyring;
use pombo_core::{Json, Stamp, TenantId, Time, channels};
use tokio_postgres::Row;

use crate::param::column;
use crate::payload::Payload;
use crate::{Db, Result};

#[derive(Clone)]
pub struct StoredEvent {
    pub header: EventHeader,
    /// The size of `data` and `context`.
    pub bytes: usize,
    pub payload: StoredPayload,
}

/// The part of an event that is not sealed, and that outlasts its erasure.
#[derive(Clone)]
pub struct EventHeader {
    pub tenant: TenantId,
    pub stamp: Stamp,
    pub id: String,
    pub event_type: String,
    pub created_at: Time,
    pub deliver_at: Option<Time>,
}

#[derive(Clone)]
pub enum StoredPayload {
    Read(Payload),
    /// It takes [`crate::packs::PackReader`] to read it.
    Packed(PackedPayload),
    Erased,
    /// The payload is larger than the caller asked for.
    TooLarge,
    /// The payload is there, and is damaged or not one that this build could have written.
    Unreadable,
}

/// Where a packed payload is.
#[derive(Clone, Copy)]
pub struct PackedPayload {
    /// The pack's last stamp, which with the tenant is its key.
    pub(crate) pack: Stamp,
    pub(crate) revision: i32,
    pub(crate) chunk: i32,
    data_hash: i64,
}

impl PackedPayload {
    /// Whether the payload has [the same](Json::same_as) `data` and channels as this event. That takes no reading of the pack.
    pub fn is_that_of(&self, tenant: &TenantId, event: &Event, keyring: &Keyring) -> bool {
        data_hash(keyring, tenant, &event.data, &event.channels) == self.data_hash
    }
}

pub(crate) fn data_hash(keyring: &Keyring, tenant: &TenantId, data: &Json, names: &[String]) -> i64 {
    let mut form = data.canonical();
    form.extend(channels::canonical(names));
    keyring.hash(tenant.as_str(), form)
}

impl EventHeader {
    pub fn with(self, payload: Payload) -> Event {
        Event {
            id: self.id,
            event_type: self.event_type,
            created_at: self.created_at,
            data: payload.data,
            context: payload.context,
            key: payload.key,
            channels: payload.channels,
            traceparent: payload.traceparent,
        }
    }

    pub(crate) fn from_row(row: &Row) -> Self {
        let stamp: Stamp = row.get("stamp");
        Self {
            tenant: row.get("tenant"),
            stamp,
            id: row.get("id"),
            event_type: row.get("type"),
            created_at: row.try_get("created_at").unwrap_or(stamp.time()),
            deliver_at: row.get("deliver_at"),
        }
    }
}

impl Db {
    /// `None` if the event is no longer kept.
    pub async fn load_event(&mut self, tenant: &TenantId, stamp: Stamp) -> Result<Option<StoredEvent>> {
        Ok(self.load_events(&[(tenant.clone(), stamp)]).await?.pop())
    }

    /// Those of the events that are still kept, in any order.
    pub async fn load_events(&mut self, keys: &[(TenantId, Stamp)]) -> Result<Vec<StoredEvent>> {
        self.load_events_up_to(keys, usize::MAX).await
    }

    /// Like [`Self::load_events`], but gives only the size of a loose payload that is over `most_bytes`.
    pub async fn load_events_up_to(
        &mut self,
        keys: &[(TenantId, Stamp)],
        most_bytes: usize,
    ) -> Result<Vec<StoredEvent>> {
        let rows = self
            .call(
                "load_events",
                &[
                    ("e_tenant", &column(keys, |(tenant, _)| tenant)),
                    ("e_stamp", &column(keys, |(_, stamp)| *stamp)),
                    ("most_bytes", &i32::try_from(most_bytes).unwrap_or(i32::MAX)),
                ],
            )
            .await?;
        Ok(column(&rows, |row| {
            let header = EventHeader::from_row(row);
            let payload = self.stored_payload(row, &header.tenant);
            StoredEvent { header, bytes: row.get::<_, i32>("bytes") as usize, payload }
        }))
    }

    fn stored_payload(&self, row: &Row, tenant: &TenantId) -> StoredPayload {
        if row.get("erased") {
            return StoredPayload::Erased;
        }
        if let Some(pack) = row.get("pack") {
            let packed = PackedPayload {
                pack,
                revision: row.get("pack_revision"),
                chunk: row.get("pack_chunk"),
                data_hash: row.get("data_hash"),
            };
            return StoredPayload::Packed(packed);
        }
        match Payload::read(row, tenant, &self.keyring) {
            Ok(Some(payload)) => StoredPayload::Read(payload),
            Ok(None) => StoredPayload::TooLarge,
            Err(_) => StoredPayload::Unreadable,
        }
    }

    /// Keeps the tenant's events from being erased, retracted or packed until the transaction ends.
    pub(crate) async fn lock_events_shared(&mut self, tenant: &TenantId) -> Result<()> {
        let sql = "SELECT pg_advisory_xact_lock_shared(hashtext('pombo.events'), hashtext($1))";
        self.execute(sql, &[tenant]).await.map(drop)
    }

    /// Takes the right to erase, retract or pack the tenant's events, until the transaction ends. Intake does not wait for it.
    pub(crate) async fn lock_events_exclusive(&mut self, tenant: &TenantId) -> Result<()> {
        self.lock_events_of_all(&[tenant]).await
    }

    /// Like [`Self::lock_events_exclusive`]. Callers give their tenants in order, so that they cannot deadlock.
    pub(crate) async fn lock_events_of_all(&mut self, tenants: &[&TenantId]) -> Result<()> {
        let sql =
            "SELECT pg_advisory_xact_lock(hashtext('pombo.events'), hashtext(tenant)) FROM unnest($1) tenant";
        self.execute(sql, &[&tenants]).await.map(drop)
    }
}
