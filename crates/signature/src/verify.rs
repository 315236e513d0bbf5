//! Checks the signature of a request that arrived.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::{Key, Message, Scheme};

/// Bounds the work that one header can ask for. A rotation needs two.
const MAX_SIGNATURES: usize = 8;

/// A request's signature header and body. Only [`Scheme::Standard`] has the other two headers.
#[derive(Clone, Copy, Debug)]
pub struct Received<'a> {
    pub signature: &'a str,
    pub id: Option<&'a str>,
    pub timestamp: Option<&'a str>,
    pub body: &'a [u8],
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum VerifyError {
    #[error("the request has no id header")]
    NoId,
    #[error("the request has no timestamp in Unix seconds")]
    NoTimestamp,
    #[error("the signature header holds no signature of the form `{0}`")]
    NoSignature(&'static str),
    #[error("the signature does not match the secret and the body")]
    Mismatch,
    #[error("the signature is right, but its timestamp is {0} s away from the clock")]
    Stale(u64),
}

impl Scheme {
    /// Returns the message that the signature covers. `now` is in Unix seconds.
    pub fn verify<'a>(
        self,
        key: &Key,
        received: Received<'a>,
        now: i64,
        tolerance: Duration,
    ) -> Result<Message<'a>, VerifyError> {
        let signatures = self.signatures(key, received.signature)?;
        let message = self.claimed(received)?;
        if !key.made_any(&signatures, self.prefix(message).as_bytes(), message.body) {
            return Err(VerifyError::Mismatch);
        }
        let drift = now.abs_diff(message.timestamp);
        if self != Self::Body && drift > tolerance.as_secs() {
            return Err(VerifyError::Stale(drift));
        }
        Ok(message)
    }

    fn claimed(self, received: Received<'_>) -> Result<Message<'_>, VerifyError> {
        let (id, timestamp) = match self {
            Self::Timestamped => ("", entries(received.signature, ',', '=', "t").last()),
            Self::Standard => (received.id.ok_or(VerifyError::NoId)?, received.timestamp),
            Self::Body => ("", Some("0")),
        };
        let timestamp =
            timestamp.and_then(|text| text.trim().parse().ok()).ok_or(VerifyError::NoTimestamp)?;
        Ok(Message { id, timestamp, body: received.body })
    }

    fn signatures(self, key: &Key, header: &str) -> Result<Vec<Vec<u8>>, VerifyError> {
        let (entries, form) = match self {
            Self::Timestamped => (entries(header, ',', '=', "v1"), "t=<unix>,v1=<hex>"),
            Self::Standard => (entries(header, ' ', ',', key.version()), "<version>,<base64>"),
            Self::Body => (entries(header, ',', '=', "sha256"), "sha256=<hex>"),
        };
        let decode = |text| match self {
            Self::Standard => STANDARD.decode(text).ok(),
            Self::Timestamped | Self::Body => hex::decode(text).ok(),
        };
        let signatures: Vec<_> = entries.filter_map(decode).take(MAX_SIGNATURES).collect();
        if signatures.is_empty() { Err(VerifyError::NoSignature(form)) } else { Ok(signatures) }
    }
}

/// The values called `name` in a list of name and value pairs.
fn entries<'a>(
    header: &'a str,
    between: char,
    within: char,
    name: &'static str,
) -> impl Iterator<Item = &'a str> {
    header.split(between).filter_map(move |entry| entry.trim().strip_prefix(name)?.strip_prefix(within))
}
