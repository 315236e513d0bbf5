//! Reads a document into a Rust type, with errors in JSON's own terms.

use serde::de::DeserializeOwned;

use super::{Json, Kind};
use crate::Invalid;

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

/// Rewords an error in JSON's terms, since serde says which Rust type it expected.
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
