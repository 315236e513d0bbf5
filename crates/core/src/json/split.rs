//! Splits an object or an array in one pass. Only the first `most` parts are kept, so that a caller with a limit
//! can refuse millions of them without holding them all.

use std::fmt;

use serde::Deserializer;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::document::syntax;
use crate::Invalid;

/// What `make` makes of the raw name and value of each of the first `most` members. Also checks that the whole of
/// `text` is a JSON object.
pub(super) fn members<'a, T>(
    text: &'a str,
    most: usize,
    make: impl Fn(&'a str, &'a str) -> T,
) -> Result<Vec<T>, Invalid> {
    let mut reader = serde_json::Deserializer::from_str(text);
    if let Ok(members) = reader.deserialize_map(Members { most, make })
        && reader.end().is_ok()
    {
        return Ok(members);
    }
    match serde_json::from_str::<&RawValue>(text) {
        Ok(_) => Err(Invalid::new("", "must be a JSON object")),
        Err(error) => Err(syntax(error)),
    }
}

/// What `make` makes of the raw text of each of the first `most` items. Empty unless `text` is an array.
pub(super) fn items<'a, T>(text: &'a str, most: usize, make: impl Fn(&'a str) -> T) -> Vec<T> {
    serde_json::Deserializer::from_str(text).deserialize_seq(Items { most, make }).unwrap_or_default()
}

struct Members<F> {
    most: usize,
    make: F,
}

impl<'de, T, F: Fn(&'de str, &'de str) -> T> Visitor<'de> for Members<F> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some((name, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            if members.len() < self.most {
                members.push((self.make)(name.get(), value.get()));
            }
        }
        Ok(members)
    }
}

struct Items<F> {
    most: usize,
    make: F,
}

impl<'de, T, F: Fn(&'de str) -> T> Visitor<'de> for Items<F> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = array.next_element::<&RawValue>()? {
            if items.len() < self.most {
                items.push((self.make)(item.get()));
            }
        }
        Ok(items)
    }
}
