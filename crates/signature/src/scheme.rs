//! The signature schemes, and what each one signs.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scheme {
    /// `t=<unix>,v1=<hex>`: HMAC-SHA256 of `<t>.<body>`, keyed with the secret's text.
    Timestamped,
    /// Standard Webhooks, over `<id>.<t>.<body>`: `v1,<base64>` with a `whsec_` secret, `v1a,<base64>` with a
    /// `whsk_` one.
    Standard,
    /// `sha256=<hex>`: HMAC-SHA256 of the body alone, keyed with the secret's text. A [`DigestForm`](crate::DigestForm)
    /// writes it in another way.
    Body,
    /// No signature. Nothing verifies in this scheme.
    #[serde(rename = "none")]
    Unsigned,
}

/// What a signature covers. Each scheme reads the parts that it needs.
#[derive(Clone, Copy, Debug)]
pub struct Message<'a> {
    pub id: &'a str,
    pub timestamp: i64,
    pub body: &'a [u8],
}

impl Scheme {
    /// Whether a receiver may see only the last key's signature: there is room for no other, or common verifiers
    /// read no other.
    pub fn favours_the_last_key(self) -> bool {
        matches!(self, Self::Timestamped | Self::Body)
    }

    /// What is signed ahead of the body.
    pub(crate) fn prefix(self, message: Message<'_>) -> String {
        match self {
            Self::Timestamped => format!("{}.", message.timestamp),
            Self::Standard => format!("{}.{}.", message.id, message.timestamp),
            Self::Body | Self::Unsigned => String::new(),
        }
    }
}
