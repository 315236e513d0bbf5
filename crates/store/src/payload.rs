//! The codec of stored payloads: an event's `data` and `context`. Every statement that writes or reads one goes
//! through here.
//!
//! A payload's first byte names its format. JSON text, the only format so far, never starts with a byte below
//! [`FIRST_TEXT_BYTE`], so those bytes are free for other formats. A build must not take one of them for text.

use pombo_core::Json;
use postgres_types::{FromSql, Type};
use tokio_postgres::Row;

const FIRST_TEXT_BYTE: u8 = b'\t';

/// The payload is there, and is not one that this build could have written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("an event's payload is not one that this version can read")]
pub struct UnreadablePayload;

pub(crate) fn encode(payload: &Json) -> &[u8] {
    payload.as_str().as_bytes()
}

fn decode(stored: &[u8]) -> Result<Json, UnreadablePayload> {
    match stored.first() {
        Some(FIRST_TEXT_BYTE..) => Json::from_sql(&Type::BYTEA, stored).map_err(|_| UnreadablePayload),
        _ => Err(UnreadablePayload),
    }
}

/// Decodes a column of a row. `None` if the column is null.
pub(crate) fn read(row: &Row, column: &str) -> Result<Option<Json>, UnreadablePayload> {
    row.get::<_, Option<&[u8]>>(column).map(decode).transpose()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_keeps_its_bytes_and_no_other_format_passes_for_text() {
        let text = "{\"b\": 1.10, \"a\": \"ação\"}";
        let payload = Json::parse(text.as_bytes()).unwrap();
        assert_eq!(encode(&payload), text.as_bytes());
        assert_eq!(decode(text.as_bytes()), Ok(payload));

        for stored in [&b""[..], b"\x01{}", b"\x08{}", b"\"\xff\""] {
            assert_eq!(decode(stored), Err(UnreadablePayload));
        }
    }
}
