//! Reads a string that may hold a lone surrogate, as a string does that was cut in the middle of an emoji.

use std::borrow::Cow;
use std::fmt;

use serde::Deserializer;
use serde::de::Visitor;

/// A JSON string's contents in WTF-8. serde_json allows lone surrogates only when it is asked for bytes.
pub(super) fn code_points(string: &str) -> Cow<'_, [u8]> {
    serde_json::Deserializer::from_str(string).deserialize_bytes(Bytes).unwrap_or_default()
}

struct Bytes;

impl<'de> Visitor<'de> for Bytes {
    type Value = Cow<'de, [u8]>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
        Ok(bytes.into())
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        Ok(bytes.to_vec().into())
    }
}
