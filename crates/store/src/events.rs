//! Reads events with their payloads, in batches, for those who send or compare them.

use pombo_core::event::Event;
use pombo_core::{Stamp, TenantId};
use tokio_postgres::Row;

use crate::param::column;
use crate::{Db, Result, payload};

pub struct StoredEvent {
    pub tenant: TenantId,
    pub stamp: Stamp,
    pub id: String,
    pub bytes: usize,
    pub event: Result<Event, NoPayload>,
}

/// Why a stored event came without its payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoPayload {
    Erased,
    /// The payload is larger than the caller asked for.
    TooLarge,
    /// The payload is there, and is not one that this build could have written.
    Unreadable,
}

impl Db {
    /// Those of the events that are still kept, in any order.
    pub async fn load_events(&mut self, keys: &[(TenantId, Stamp)]) -> Result<Vec<StoredEvent>> {
        self.load_events_up_to(keys, usize::MAX).await
    }

    /// Like [`Self::load_events`], but gives only the size of an event that is over `most_bytes`.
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
            let bytes = row.get::<_, i32>("bytes") as usize;
            StoredEvent {
                tenant: row.get("tenant"),
                stamp: row.get("stamp"),
                id: row.get("id"),
                bytes,
                event: if bytes > most_bytes { Err(NoPayload::TooLarge) } else { read_event(row) },
            }
        }))
    }
}

fn read_event(row: &Row) -> Result<Event, NoPayload> {
    let read = |column| payload::read(row, column).map_err(|_| NoPayload::Unreadable);
    Ok(Event {
        id: row.get("id"),
        event_type: row.get("type"),
        data: read("data")?.ok_or(NoPayload::Erased)?,
        context: read("context")?,
        created_at: row.try_get("created_at").map_err(|_| NoPayload::Unreadable)?,
        traceparent: row.get("traceparent"),
    })
}
