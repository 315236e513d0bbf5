//! What the bodies of several calls have in common. Unknown fields are passed over, since each SDK's release adds some.

use std::collections::BTreeMap;
use std::num::NonZeroU16;

use pombo_core::ids::MAX_NAME_LENGTH;
use pombo_core::{Invalid, Json};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub type Metadata = BTreeMap<String, String>;

/// A field that can be left out, which a patch tells from a null.
#[derive(Clone, Default)]
pub enum Given<T> {
    #[default]
    No,
    Null,
    Value(T),
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Given<T> {
    fn deserialize<D: Deserializer<'de>>(field: D) -> Result<Self, D::Error> {
        Ok(Option::deserialize(field)?.map_or(Self::Null, Self::Value))
    }
}

/// For the OpenAPI document, which shows each field's default.
impl<T: Serialize> Serialize for Given<T> {
    fn serialize<S: Serializer>(&self, field: S) -> Result<S::Ok, S::Error> {
        self.value().serialize(field)
    }
}

/// What a save does with the fields that it leaves out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Save {
    /// They get their defaults.
    Whole,
    Patch,
}

impl<T> Given<T> {
    /// What the field is to be, where it is `stored` now.
    pub fn over(self, stored: Option<T>, save: Save) -> Option<T> {
        match self {
            Self::No if save == Save::Patch => stored,
            Self::No | Self::Null => None,
            Self::Value(value) => Some(value),
        }
    }

    /// For a field that has an older name too.
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::No, other) | (Self::Null, other @ Self::Value(_)) => other,
            (own, _) => own,
        }
    }

    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Given<U> {
        match self {
            Self::No => Given::No,
            Self::Null => Given::Null,
            Self::Value(value) => Given::Value(convert(value)),
        }
    }

    pub fn value(&self) -> Option<&T> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }
}

pub type Rate = NonZeroU16;

pub fn required<T>(field: &str, value: Option<T>) -> Result<T, Invalid> {
    value.ok_or_else(|| Invalid::new(field, "is required"))
}

/// Checks a type, a channel or a flag by Svix's rule, which is stricter than Pombo's own.
pub fn check_word(field: &str, word: &str) -> Result<(), Invalid> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    if word.is_empty() || word.len() > MAX_NAME_LENGTH || !word.bytes().all(is_allowed) {
        let message = format!("must be 1 to {MAX_NAME_LENGTH} letters, digits, `-`, `_` and `.`");
        return Err(Invalid::new(field, message));
    }
    Ok(())
}

/// A uid can stand wherever an id can, so it may not start as those do.
pub fn check_uid(field: &str, uid: &str, id_prefix: &str) -> Result<(), Invalid> {
    if uid.starts_with(id_prefix) {
        return Err(Invalid::new(field, format!("may not start with `{id_prefix}`")));
    }
    check_word(field, uid)
}

/// Svix's lists of names are sets, and are never empty.
pub fn check_set(field: &str, names: &mut Vec<String>) -> Result<(), Invalid> {
    if names.is_empty() {
        return Err(Invalid::new(field, "is empty; leave it out, or send null"));
    }
    names.sort_unstable();
    names.dedup();
    Ok(())
}

pub fn stored_metadata(given: Given<Metadata>, stored: Option<Json>, save: Save) -> Option<Json> {
    given.map(|metadata| Json::of(&metadata)).over(stored, save).filter(|metadata| metadata.as_str() != "{}")
}

/// Pombo's own API allows any value, where the SDKs take only text.
pub fn shown_metadata(stored: Option<&Json>) -> Metadata {
    let Some(object) = stored.map(Json::node) else { return Metadata::new() };
    let members = object.members().iter();
    members
        .map(|each| (each.name.to_string(), each.value.text().unwrap_or(each.value.raw().into()).into()))
        .collect()
}
