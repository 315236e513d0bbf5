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
    /// Whether common verifiers of this scheme check every signature in the header, and not just the last.
    pub fn verifiers_try_every_signature(self) -> bool {
        self == Self::Standard
    }

    /// What is signed ahead of the body.
    pub(crate) fn prefix(self, message: Message<'_>) -> String {
        match self {
            Self::Timestamped => format!("{}.", message.timestamp),
            Self::Standard => format!("{}.{}.", message.id, message.timestamp),
            Self::Body => String::new(),
        }
    }
}
