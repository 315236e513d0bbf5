//! Checks the signature of a request that arrived.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::{DigestForm, Key, Message, Scheme};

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
    NoSignature(String),
    #[error("the scheme has no signature to check")]
    Unsigned,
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
        let header = received.signature;
        let (signatures, id, timestamp) = match self {
            Self::Timestamped => {
                let signatures = entries(header, ',', '=', "v1").filter_map(|text| hex::decode(text).ok());
                (some_of(signatures, "t=<unix>,v1=<hex>")?, "", entries(header, ',', '=', "t").last())
            }
            Self::Standard => {
                let signatures =
                    entries(header, ' ', ',', key.version()).filter_map(|text| STANDARD.decode(text).ok());
                (
                    some_of(signatures, "<version>,<base64>")?,
                    received.id.ok_or(VerifyError::NoId)?,
                    received.timestamp,
                )
            }
            Self::Body => return DigestForm::default().verify(key, header, received.body),
            Self::Unsigned => return Err(VerifyError::Unsigned),
        };
        let timestamp =
            timestamp.and_then(|text| text.trim().parse().ok()).ok_or(VerifyError::NoTimestamp)?;
        let message = Message { id, timestamp, body: received.body };
        if !key.made_any(&signatures, self.prefix(message).as_bytes(), message.body) {
            return Err(VerifyError::Mismatch);
        }
        let drift = now.abs_diff(timestamp);
        if drift > tolerance.as_secs() {
            return Err(VerifyError::Stale(drift));
        }
        Ok(message)
    }
}

/// The signatures that are tried. Fails if the header has none of this `form`.
pub(crate) fn some_of(
    signatures: impl Iterator<Item = Vec<u8>>,
    form: &str,
) -> Result<Vec<Vec<u8>>, VerifyError> {
    let signatures: Vec<_> = signatures.take(MAX_SIGNATURES).collect();
    if signatures.is_empty() { Err(VerifyError::NoSignature(form.to_owned())) } else { Ok(signatures) }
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
