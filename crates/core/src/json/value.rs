//! A JSON value, kept as its text.

use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::document::{syntax, text};
use crate::Invalid;

/// Any JSON value, kept exactly as it was written.
#[derive(Clone, Debug, PartialEq, Eq, ToSchema)]
#[schema(value_type = Value)]
pub struct Json(Box<str>);

impl Json {
    /// Reads a document as people save it.
    pub fn parse(document: &[u8]) -> Result<Self, Invalid> {
        let value: &RawValue = serde_json::from_str(text(document)?).map_err(syntax)?;
        Ok(Self::trusted(value.get()))
    }

    /// Serialises a value of one of Pombo's own types, which always serialise.
    pub fn of(value: &(impl Serialize + ?Sized)) -> Self {
        Self::trusted(serde_json::to_string(value).expect("Pombo's types have only text keys"))
    }

    /// Wraps text that is known to be valid JSON.
    pub(crate) fn trusted(text: impl Into<Box<str>>) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn into_string(self) -> String {
        self.0.into()
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serde_json::from_str::<&RawValue>(&self.0).map_err(ser::Error::custom)?.serialize(serializer)
        } else {
            serializer.serialize_str(&self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            Box::<RawValue>::deserialize(deserializer).map(Self::trusted)
        } else {
            Box::<str>::deserialize(deserializer).map(Self)
        }
    }
}

crate::sql::carried_as!(Json: &[u8], |json| json.0.as_bytes(), |bytes| Ok(Json::trusted(str::from_utf8(bytes)?)));
