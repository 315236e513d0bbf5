//! How a profile signs, and how a request is checked against that.

use std::time::Duration;

use http::HeaderMap;
use pombo_signature::{DigestForm, Encoding, Key, Message, Received, Scheme, VerifyError};
use serde::{Deserialize, Serialize};

use crate::{Invalid, Time};

/// The portal's code samples have the prefix in a string, so it holds no quote, backslash, brace or dollar.
const PREFIX_MARKS: &str = " =:;,._/+-";
const MAX_PREFIX_LENGTH: usize = 64;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signature {
    pub scheme: Scheme,
    /// Empty where nothing is signed.
    #[serde(default)]
    pub header: String,
    /// The `standard` scheme sends the id and the time in headers of their own.
    pub id_header: Option<String>,
    pub timestamp_header: Option<String>,
    /// New secrets are Ed25519 private keys, for the `standard` scheme.
    #[serde(default)]
    pub ed25519: bool,
    /// How far from the clock the timestamp of an inbound request may be.
    #[serde(default = "usual_tolerance", with = "humantime_serde")]
    pub tolerance: Duration,
    /// How the `body` scheme writes its digest. A definition without these keeps the fingerprint that it had.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    prefix: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    encoding: Option<Encoding>,
}

fn usual_tolerance() -> Duration {
    Duration::from_mins(5)
}

impl Signature {
    pub(super) fn check(&self) -> Result<(), Invalid> {
        let is_standard = self.scheme == Scheme::Standard;
        let is_fit = |character: char| character.is_ascii_alphanumeric() || PREFIX_MARKS.contains(character);
        let prefix = self.digest_form().prefix;
        if self.header.is_empty() && self.scheme != Scheme::Unsigned {
            Err(Invalid::new("header", "is required, unless the scheme is `none`"))
        } else if is_standard && (self.id_header.is_none() || self.timestamp_header.is_none()) {
            Err(Invalid::new("", "needs `id_header` and `timestamp_header`"))
        } else if self.ed25519 && !is_standard {
            Err(Invalid::new("ed25519", "needs the `standard` scheme"))
        } else if (self.prefix.is_some() || self.encoding.is_some()) && self.scheme != Scheme::Body {
            Err(Invalid::new("", "`prefix` and `encoding` need the `body` scheme"))
        } else if prefix.len() > MAX_PREFIX_LENGTH || prefix.starts_with(' ') || !prefix.chars().all(is_fit) {
            let message = format!(
                "must be at most {MAX_PREFIX_LENGTH} letters, digits, spaces and `{}`, and not start with a space",
                PREFIX_MARKS.trim()
            );
            Err(Invalid::new("prefix", message))
        } else {
            Ok(())
        }
    }

    /// Only the `body` scheme has a use for it.
    pub fn digest_form(&self) -> DigestForm<'_> {
        let usual = DigestForm::default();
        DigestForm {
            prefix: self.prefix.as_deref().unwrap_or(usual.prefix),
            encoding: self.encoding.unwrap_or(usual.encoding),
        }
    }

    pub(super) fn sign(&self, keys: &[&Key], message: Message<'_>) -> String {
        match self.scheme {
            Scheme::Body => self.digest_form().sign(keys, message.body),
            scheme => scheme.sign(keys, message),
        }
    }

    /// Returns the message that the request's signature covers. Where nothing is signed, no request passes.
    pub fn verify<'a>(
        &self,
        key: &Key,
        headers: &'a HeaderMap,
        body: &'a [u8],
        now: Time,
    ) -> Result<Message<'a>, VerifyError> {
        let header = |name: &String| headers.get(name)?.to_str().ok();
        let received = Received {
            signature: header(&self.header).unwrap_or_default(),
            id: self.id_header.as_ref().and_then(header),
            timestamp: self.timestamp_header.as_ref().and_then(header),
            body,
        };
        match self.scheme {
            Scheme::Body => self.digest_form().verify(key, received.signature, body),
            scheme => scheme.verify(key, received, now.unix_seconds(), self.tolerance),
        }
    }
}
