//! Secrets, turned into keys.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT};
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::Scheme;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SecretError {
    #[error("is empty")]
    Empty,
    #[error("must be base64, after an optional `whsec_`, `whsk_` or `whpk_`")]
    NotBase64,
    #[error("is not an Ed25519 key")]
    NotEd25519,
}

#[derive(Clone)]
pub struct Key(Material);

#[derive(Clone)]
enum Material {
    Shared(Hmac<Sha256>),
    Private(SigningKey),
    Public(VerifyingKey),
}

impl Key {
    pub fn new(scheme: Scheme, secret: &str) -> Result<Self, SecretError> {
        let decode = |text: &str| STANDARD_PAD_INDIFFERENT.decode(text).map_err(|_| SecretError::NotBase64);
        match (scheme, secret.split_once('_')) {
            (Scheme::Timestamped | Scheme::Body | Scheme::Unsigned, _) => Self::shared(secret.as_bytes()),
            (Scheme::Standard, Some(("whsk", text))) => Self::private(&decode(text)?),
            (Scheme::Standard, Some(("whpk", text))) => VerifyingKey::try_from(decode(text)?.as_slice())
                .map(|key| Self(Material::Public(key)))
                .map_err(|_| SecretError::NotEd25519),
            (Scheme::Standard, Some(("whsec", text))) => Self::shared(&decode(text)?),
            (Scheme::Standard, _) => Self::shared(&decode(secret)?),
        }
    }

    fn shared(bytes: &[u8]) -> Result<Self, SecretError> {
        let mac = Hmac::new_from_slice(bytes).ok().filter(|_| !bytes.is_empty());
        mac.map(|mac| Self(Material::Shared(mac))).ok_or(SecretError::Empty)
    }

    /// Takes a seed, alone or followed by its public key.
    fn private(bytes: &[u8]) -> Result<Self, SecretError> {
        let key = match bytes.try_into() {
            Ok(pair) => SigningKey::from_keypair_bytes(pair),
            Err(_) => SigningKey::try_from(bytes),
        };
        key.map(|key| Self(Material::Private(key))).map_err(|_| SecretError::NotEd25519)
    }

    /// False for a public key, which only verifies.
    pub fn can_sign(&self) -> bool {
        !matches!(self.0, Material::Public(_))
    }

    /// The `whpk_` key that verifies this key's signatures, if it is asymmetric.
    pub fn public_key(&self) -> Option<String> {
        self.verifying_key().map(|key| format!("whpk_{}", STANDARD.encode(key.as_bytes())))
    }

    fn verifying_key(&self) -> Option<VerifyingKey> {
        match &self.0 {
            Material::Shared(_) => None,
            Material::Private(key) => Some(key.verifying_key()),
            Material::Public(key) => Some(*key),
        }
    }

    pub(crate) fn version(&self) -> &'static str {
        if matches!(self.0, Material::Shared(_)) { "v1" } else { "v1a" }
    }

    /// The signature's bytes. For a public key they are empty, and so never valid.
    pub(crate) fn sign(&self, prefix: &[u8], body: &[u8]) -> Vec<u8> {
        match &self.0 {
            Material::Shared(mac) => keyed(mac, prefix, body).finalize().into_bytes().to_vec(),
            Material::Private(key) => key.sign(&[prefix, body].concat()).to_bytes().to_vec(),
            Material::Public(_) => Vec::new(),
        }
    }

    pub(crate) fn made_any(&self, signatures: &[Vec<u8>], prefix: &[u8], body: &[u8]) -> bool {
        if let Material::Shared(mac) = &self.0 {
            let mac = keyed(mac, prefix, body);
            return signatures.iter().any(|signature| mac.clone().verify_slice(signature).is_ok());
        }
        let signed = [prefix, body].concat();
        let mut signatures = signatures.iter().filter_map(|bytes| Signature::from_slice(bytes).ok());
        self.verifying_key()
            .is_some_and(|key| signatures.any(|each| key.verify_strict(&signed, &each).is_ok()))
    }
}

fn keyed(mac: &Hmac<Sha256>, prefix: &[u8], body: &[u8]) -> Hmac<Sha256> {
    mac.clone().chain_update(prefix).chain_update(body)
}
