//! What the fields of tenants and endpoints have in common.

use std::fmt;
use std::marker::PhantomData;

use pombo_core::json::{self, Kind};
use pombo_core::{Invalid, Json};
use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

pub(crate) const MAX_METADATA_BYTES: usize = 4 << 10;

pub(crate) fn check_metadata(metadata: Option<&Json>) -> Result<(), Invalid> {
    let Some(metadata) = metadata else { return Ok(()) };
    if metadata.as_str().len() > MAX_METADATA_BYTES {
        return Err(Invalid::new("metadata", format!("is larger than {} KiB", MAX_METADATA_BYTES >> 10)));
    }
    if metadata.node().kind() != Kind::Object {
        return Err(Invalid::new("metadata", "must be an object"));
    }
    json::check_depth("metadata", metadata.as_str())
}

/// Applies a JSON Merge Patch. `fields` must write every field, also one that is null.
pub(crate) fn patched<T: Serialize + DeserializeOwned>(fields: &T, patch: &Json) -> Result<T, Invalid> {
    // A merge passes over a null for a field that is not there, and a misspelling would go unnoticed.
    let current = Json::of(fields);
    let known = current.node();
    if let Some(unknown) = patch.node().members().iter().find(|each| known.child(&each.name).is_none()) {
        return Err(Invalid::new(format!("{:.64}", unknown.name), "is not a field that can be set"));
    }
    json::decode(json::merge_patch(&current, patch)?.as_str().as_bytes())
}

/// The names of the fields whose values differ.
pub(crate) fn differences<T: Serialize>(old: &T, new: &T) -> Vec<String> {
    let [old, new] = [old, new].map(Json::of);
    (old.node().members().iter().zip(new.node().members()))
        .filter(|(before, after)| before.value.raw() != after.value.raw())
        .map(|(field, _)| field.name.to_string())
        .collect()
}

/// Reads a field that may be left out to mean "all". A null is refused, since a script makes one of a missing value.
pub(crate) fn not_null<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    field: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}

/// Reads a field that is an object or null. Serde alone would also fill a struct from an array, by position.
pub(crate) fn object<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    field: D,
) -> Result<Option<T>, D::Error> {
    struct Object<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> Visitor<'de> for Object<T> {
        type Value = Option<T>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_unit<E>(self) -> Result<Self::Value, E> {
            Ok(None)
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
            T::deserialize(MapAccessDeserializer::new(map)).map(Some)
        }
    }

    field.deserialize_any(Object(PhantomData))
}
