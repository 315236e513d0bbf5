//! How a value becomes bytes before it is sealed: the layout's number, and then postcard.
//!
//! Postcard names no fields. So a change to a stored type needs a new number here, and the old one must still be read.

use pombo_core::keyring::Unreadable;
use serde::Serialize;
use serde::de::DeserializeOwned;

const LAYOUT: u8 = 1;

/// `capacity` is about how many bytes the value will take.
pub(crate) fn encode(value: &impl Serialize, capacity: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(capacity);
    bytes.push(LAYOUT);
    postcard::to_extend(value, bytes).expect("a vector has room for any value")
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Unreadable> {
    match bytes.split_first() {
        Some((&LAYOUT, rest)) => postcard::from_bytes(rest).map_err(|_| Unreadable),
        _ => Err(Unreadable),
    }
}
