//! How the one digest of the `body` scheme is written. Senders differ in its prefix and its encoding.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use crate::verify::some_of;
use crate::{Key, Message, VerifyError};

const DIGEST_BYTES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Encoding {
    Hex,
    Base64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct DigestForm<'a> {
    pub prefix: &'a str,
    pub encoding: Encoding,
}

impl Encoding {
    pub fn name(self) -> &'static str {
        match self {
            Self::Hex => "hex",
            Self::Base64 => "base64",
        }
    }
}

/// GitHub's, which [`Scheme::Body`](crate::Scheme::Body) has unless another is given.
impl Default for DigestForm<'_> {
    fn default() -> Self {
        Self { prefix: "sha256=", encoding: Encoding::Hex }
    }
}

impl DigestForm<'_> {
    /// The signature header's value. It has room for one signature, which is the last key's.
    pub fn sign(self, keys: &[&Key], body: &[u8]) -> String {
        let Some(digest) = keys.last().map(|key| key.sign(b"", body)) else { return String::new() };
        let digest = match self.encoding {
            Encoding::Hex => hex::encode(digest),
            Encoding::Base64 => STANDARD.encode(digest),
        };
        format!("{}{digest}", self.prefix)
    }

    /// The header may also be a list of such signatures, with commas between them.
    pub fn verify<'a>(self, key: &Key, header: &str, body: &'a [u8]) -> Result<Message<'a>, VerifyError> {
        let decode = |text: &str| match self.encoding {
            Encoding::Hex => hex::decode(text).ok(),
            Encoding::Base64 => STANDARD.decode(text).ok(),
        };
        let digests = (header.split(',').chain([header]))
            .filter_map(|entry| decode(entry.trim().strip_prefix(self.prefix)?))
            .filter(|digest| digest.len() == DIGEST_BYTES);
        let digests = some_of(digests, &format!("{}<{}>", self.prefix, self.encoding.name()))?;
        key.made_any(&digests, b"", body)
            .then_some(Message { id: "", timestamp: 0, body })
            .ok_or(VerifyError::Mismatch)
    }
}
