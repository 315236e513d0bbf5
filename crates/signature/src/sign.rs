//! Writes the signature header.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::{DigestForm, Key, Message, Scheme};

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
            Self::Body => DigestForm::default().sign(keys, message.body),
            Self::Unsigned => String::new(),
        }
    }
}
