//! JSON that keeps its bytes.
//!
//! A trip through a parsed value would reorder keys, round big numbers and refuse lone surrogates. So payloads
//! stay text ([`Json`]), and are read through [`Node`], which only points into that text.

mod compare;
mod digest;
mod node;
mod patch;
mod scan;
mod split;
#[cfg(test)]
mod tests;
mod unescape;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use crate::{Fault, Invalid};

pub use node::{Kind, Member, Node};
pub use patch::merge_patch;
pub use scan::{MAX_DEPTH, Piece, check_depth, pieces};
pub(crate) use split::{first_items, first_members};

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

    /// For values of Pombo's own types, which always serialise.
    pub fn of(value: &(impl Serialize + ?Sized)) -> Self {
        Self::trusted(serde_json::to_string(value).expect("Pombo's types have only text keys"))
    }

    /// For text that is known to be valid JSON.
    pub(crate) fn trusted(text: impl Into<Box<str>>) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn into_string(self) -> String {
        self.0.into()
    }

    pub fn node(&self) -> Node<'_> {
        Node::new(&self.0)
    }
}

/// Reads a document into a type, naming the field of any mistake.
pub fn decode<T: DeserializeOwned>(document: &[u8]) -> Result<T, Invalid> {
    let json = Json::parse(document)?;
    // Serde would also fill a struct from an array, by position.
    if json.node().kind() != Kind::Object {
        return Err(Invalid::new("", "the body must be a JSON object"));
    }
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json.as_str())).map_err(
        |error| {
            let path = error.path().to_string();
            let message = error.inner().to_string();
            let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
            let message = in_json_terms(message);
            match (message.strip_prefix("missing field `"), path.as_str()) {
                (Some(name), ".") => Invalid::new(name.trim_end_matches('`'), "is required"),
                (Some(name), _) => Invalid::new(name.trim_end_matches('`'), "is required").within(path),
                (None, ".") => Invalid::new("", message),
                (None, _) => Invalid::new(path, message),
            }
        },
    )
}

/// Serde says which Rust type it expected.
fn in_json_terms(message: &str) -> String {
    let Some((found, expected)) = message.rsplit_once(", expected ") else { return message.to_owned() };
    let expected = match expected.split(' ').next() {
        Some("u32") => "a whole number from 0 to 4294967295",
        Some("f64") => "a number",
        Some("struct") => "an object",
        _ => expected,
    };
    format!("{found}, expected {expected}")
}

/// A document's text, without the byte-order mark that some editors add.
pub fn text(document: &[u8]) -> Result<&str, Invalid> {
    let text = std::str::from_utf8(document).map_err(|error| {
        Invalid::new("", format!("the body is not UTF-8: {error}")).because(Fault::Syntax)
    })?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text))
}

fn syntax(error: serde_json::Error) -> Invalid {
    if error.to_string().contains("RawValue") {
        return Invalid::new("", "`$serde_json::private::RawValue` may not be an object's first key");
    }
    Invalid::new("", format!("the body is not valid JSON: {error}")).because(Fault::Syntax)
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
