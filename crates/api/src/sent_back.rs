//! Lets a caller read something, change a field and send the whole of it back.

use std::collections::BTreeMap;

use pombo_core::json::{self, Member};
use pombo_core::{Invalid, Json};
use serde::de::DeserializeOwned;

/// The fields that a `GET` shows and that a caller cannot set. The first field is the one that identifies the resource.
pub(crate) struct ReadOnly(pub &'static [&'static str]);

impl ReadOnly {
    /// Reads a body. The read-only fields are skipped if the body names the resource `id`, as a body from a `GET` does.
    /// Otherwise they are refused as unknown, so that an attempt to set one does not pass for a success.
    pub fn decode<T: DeserializeOwned>(&self, body: &Json, id: &str) -> Result<T, Invalid> {
        json::decode(self.strip(body, id, |_| false)?.as_str().as_bytes())
    }

    /// If the body names the resource `id`, removes the read-only fields and the fields that `is_needless` picks.
    pub fn strip(
        &self,
        body: &Json,
        id: &str,
        is_needless: impl Fn(&Member<'_>) -> bool,
    ) -> Result<Json, Invalid> {
        let fields = body.node();
        if fields.child(self.0[0]).and_then(|name| name.text()).is_none_or(|name| name != id) {
            return Ok(body.clone());
        }
        let removals: BTreeMap<&str, ()> = (fields.members().iter())
            .filter(|field| self.0.contains(&field.name.as_ref()) || is_needless(field))
            .map(|field| (field.name.as_ref(), ()))
            .collect();
        json::merge_patch(body, &Json::of(&removals))
    }
}
