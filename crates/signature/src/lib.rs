//! Signs and verifies webhooks.
//!
//! A [`Scheme`] says what is signed and how the signature header is written. This crate knows nothing else of
//! Pombo, so a receiver can depend on it.

mod key;
#[cfg(test)]
mod tests;
mod verify;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

pub use key::{Key, SecretError};
pub use verify::{Received, VerifyError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scheme {
    /// `t=<unix>,v1=<hex>`: HMAC-SHA256 of `<t>.<body>`, keyed with the secret's text.
    Timestamped,
    /// Standard Webhooks, over `<id>.<t>.<body>`: `v1,<base64>` with a `whsec_` secret, `v1a,<base64>` with a
    /// `whsk_` one.
    Standard,
    /// `sha256=<hex>`: HMAC-SHA256 of the body alone, keyed with the secret's text.
    Body,
}

/// What a signature covers. Each scheme reads the parts that it needs.
#[derive(Clone, Copy, Debug)]
pub struct Message<'a> {
    pub id: &'a str,
    pub timestamp: i64,
    pub body: &'a [u8],
}

impl Scheme {
    /// The signature header's value, with a signature for each key, in order. [`Scheme::Body`] has room for
    /// one, the last.
    pub fn sign(self, keys: &[&Key], message: Message<'_>) -> String {
        let prefix = self.prefix(message);
        let signature = |key: &Key| key.sign(prefix.as_bytes(), message.body);
        match self {
            Self::Timestamped => keys.iter().fold(format!("t={}", message.timestamp), |header, key| {
                header + ",v1=" + &hex::encode(signature(key))
            }),
            Self::Standard => {
                let entry = |key: &&Key| format!("{},{}", key.version(), STANDARD.encode(signature(key)));
                keys.iter().map(entry).collect::<Vec<_>>().join(" ")
            }
            Self::Body => {
                keys.last().map(|key| format!("sha256={}", hex::encode(signature(key)))).unwrap_or_default()
            }
        }
    }

    /// Whether common verifiers of this scheme check every signature in the header, and not just the last.
    pub fn verifiers_try_every_signature(self) -> bool {
        self == Self::Standard
    }

    /// What is signed ahead of the body.
    fn prefix(self, message: Message<'_>) -> String {
        match self {
            Self::Timestamped => format!("{}.", message.timestamp),
            Self::Standard => format!("{}.{}.", message.id, message.timestamp),
            Self::Body => String::new(),
        }
    }
}
