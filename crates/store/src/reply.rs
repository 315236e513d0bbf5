//! What a receiver said in an attempt. It can repeat the event's payload, so it is sealed, and erased with the event.

use bytes::Bytes;
use pombo_core::TenantId;
use pombo_core::delivery::Attempt;
use pombo_core::keyring::{Compression, Keyring, Unreadable};
use serde::{Deserialize, Serialize};

use crate::layout::{decode, encode};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Reply {
    pub response: Bytes,
    /// The attempt's error, if it quotes the receiver.
    pub error: Option<String>,
}

impl Reply {
    /// `None` if no response came. The usual reply says nothing, and is stored as no bytes at all.
    pub fn seal(attempt: &Attempt, tenant: &TenantId, keyring: &Keyring) -> Option<Vec<u8>> {
        let response = attempt.response.as_ref()?;
        let error = attempt.failure.as_ref().filter(|(cause, _)| cause.quotes_receiver());
        if response.is_empty() && error.is_none() {
            return Some(Vec::new());
        }
        let reply = Self { response: response.clone().into(), error: error.map(|(_, error)| error.clone()) };
        Some(keyring.seal(tenant.as_str(), &encode(&reply, response.len() + 8), Compression::Quick))
    }

    pub fn open(stored: &[u8], tenant: &TenantId, keyring: &Keyring) -> Result<Self, Unreadable> {
        if stored.is_empty() { Ok(Self::default()) } else { decode(&keyring.open(tenant.as_str(), stored)?) }
    }
}
