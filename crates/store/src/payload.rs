//! An event's payload: all of it that may be personal, and so is sealed and can be erased.
//!
//! A payload is stored alone in its row, or with others in a pack. Like everything that the store seals, it is
//! [encoded](crate::layout) first.

use pombo_core::event::{Event, NewEvent};
use pombo_core::keyring::{Compression, Keyring, Unreadable, is_sealed};
use pombo_core::{Json, TenantId};
use serde::{Deserialize, Serialize};
use tokio_postgres::Row;

use crate::layout::{decode, encode};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Payload {
    pub data: Json,
    pub context: Option<Json>,
    pub key: Option<String>,
    pub subjects: Vec<String>,
    pub traceparent: Option<String>,
    pub channels: Vec<String>,
}

impl Payload {
    /// As `Event::size`.
    pub(crate) fn size(&self) -> usize {
        self.data.as_str().len() + self.context.as_ref().map_or(0, |context| context.as_str().len())
    }

    /// Seals the payload of a new event, without copying it into a [`Payload`] first.
    pub(crate) fn seal(new: &NewEvent, keyring: &Keyring) -> Vec<u8> {
        let Event { data, context, key, traceparent, channels, .. } = &new.event;
        let fields = (data, context, key, &new.subjects, traceparent, channels);
        keyring.seal(new.tenant.as_str(), &encode(&fields, new.event.size() + 128), Compression::Quick)
    }

    /// Reads the payload from the columns of `events`. `None` if `data` is null.
    pub(crate) fn read(row: &Row, tenant: &TenantId, keyring: &Keyring) -> Result<Option<Self>, Unreadable> {
        let Some(data) = row.get::<_, Option<&[u8]>>("data") else { return Ok(None) };
        if is_sealed(data) {
            return decode(&keyring.open(tenant.as_str(), data)?).map(Some);
        }
        // Release 0.1.0 stored each field as text, in a column of its own.
        Ok(Some(Self {
            data: row.try_get("data").map_err(|_| Unreadable)?,
            context: row.try_get("context").map_err(|_| Unreadable)?,
            key: row.get("ordering_key"),
            subjects: row.get::<_, Option<_>>("subjects").unwrap_or_default(),
            traceparent: row.get("traceparent"),
            channels: Vec::new(),
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// If this fails, stored events could no longer be read.
    #[test]
    fn the_format_is_pinned() {
        let payload = Payload {
            data: Json::parse(b"1.10").unwrap(),
            context: Some(Json::parse(b"{}").unwrap()),
            key: Some("k".into()),
            subjects: vec!["ana".into()],
            channels: vec!["eu".to_owned()],
            traceparent: Some("tp".into()),
        };
        let bytes = b"\x01\x041.10\x01\x02{}\x01\x01k\x01\x03ana\x01\x02tp\x01\x02eu";
        assert_eq!(encode(&payload, 0), bytes);
        assert_eq!(decode(bytes), Ok(payload));
    }
}
