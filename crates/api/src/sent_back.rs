//! Lets a caller read something, change a field and send the whole of it back.

use std::collections::BTreeMap;

use pombo_core::json::{self, Member};
use pombo_core::{Invalid, Json};
use serde::de::DeserializeOwned;

/// The fields that a `GET` shows and that a caller cannot set. The first names the thing.
pub(crate) struct ReadOnly(pub &'static [&'static str]);

impl ReadOnly {
    /// Reads a body. The fields are skipped if it names the thing at `id`, as one that was read does. Otherwise
    /// they are refused as unknown, so that an attempt to set one does not pass for a success.
    pub fn decode<T: DeserializeOwned>(&self, body: &Json, id: &str) -> Result<T, Invalid> {
        json::decode(self.strip(body, id, |_| false)?.as_str().as_bytes())
    }

    /// The body without these fields, and without those that `is_needless` picks, if it was sent back.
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
