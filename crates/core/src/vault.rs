//! Encrypts credentials, and the keys of the [keyring](crate::keyring), under the operator's key.
//!
//! A sealed value is the key's id, a random nonce, and the XChaCha20-Poly1305 ciphertext. The value is bound to its
//! tenant, so it cannot be copied into another tenant's row.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::{Invalid, Json, TenantId};

pub const KEY_ID_BYTES: usize = 4;
const NONCE_BYTES: usize = 24;

/// 32 random bytes in base64: an encryption key, or the body of a secret.
pub fn random_key() -> String {
    STANDARD.encode(rand::random::<[u8; 32]>())
}

#[derive(Clone)]
pub struct VaultKey {
    id: [u8; KEY_ID_BYTES],
    cipher: XChaCha20Poly1305,
}

impl std::str::FromStr for VaultKey {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let bytes: [u8; 32] = (STANDARD.decode(text.trim()).ok().and_then(|bytes| bytes.try_into().ok()))
            .ok_or_else(|| {
                Invalid::new("", "must be 32 bytes in base64, as from `openssl rand -base64 32`")
            })?;
        let digest = Sha256::digest(bytes);
        Ok(Self {
            id: std::array::from_fn(|index| digest[index]),
            cipher: XChaCha20Poly1305::new(&bytes.into()),
        })
    }
}

#[derive(Debug, thiserror::Error)]
#[error(
    "the encryption key cannot decrypt the stored secrets; POMBO_ENCRYPTION_KEY is not the one that wrote them"
)]
pub struct WrongKey;

/// Seals with the current key, and opens with that or a previous one.
#[derive(Clone)]
pub struct Vault {
    current: VaultKey,
    previous: Vec<VaultKey>,
}

impl Vault {
    pub fn new(current: VaultKey, previous: Vec<VaultKey>) -> Self {
        Self { current, previous }
    }

    /// How every value that the current key sealed begins.
    pub fn current_key_id(&self) -> &[u8] {
        &self.current.id
    }

    pub fn has_key(&self, id: &[u8]) -> bool {
        self.key(id).is_some()
    }

    fn key(&self, id: &[u8]) -> Option<&VaultKey> {
        std::iter::once(&self.current).chain(&self.previous).find(|key| key.id == id)
    }

    pub fn seal(&self, tenant: &TenantId, value: &impl Serialize) -> Vec<u8> {
        let nonce: [u8; NONCE_BYTES] = rand::random();
        let plain = Json::of(value);
        let payload = Payload { msg: plain.as_str().as_bytes(), aad: tenant.as_str().as_bytes() };
        let sealed =
            self.current.cipher.encrypt(&nonce.into(), payload).expect("the value is far below 256 GiB");
        [&self.current.id[..], &nonce, &sealed].concat()
    }

    pub fn open<T: DeserializeOwned>(&self, tenant: &TenantId, sealed: &[u8]) -> Result<T, WrongKey> {
        let (id, rest) = sealed.split_first_chunk::<KEY_ID_BYTES>().ok_or(WrongKey)?;
        let (nonce, msg) = rest.split_first_chunk::<NONCE_BYTES>().ok_or(WrongKey)?;
        let payload = Payload { msg, aad: tenant.as_str().as_bytes() };
        let plain =
            self.key(id).ok_or(WrongKey)?.cipher.decrypt(nonce.into(), payload).map_err(|_| WrongKey)?;
        serde_json::from_slice(&plain).map_err(|_| WrongKey)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key() -> VaultKey {
        random_key().parse().unwrap()
    }

    fn open(vault: &Vault, sealed: &[u8]) -> Option<String> {
        vault.open(&TenantId::platform(), sealed).ok()
    }

    #[test]
    fn a_sealed_value_is_unreadable_never_repeats_and_opens_only_for_its_tenant() {
        let vault = Vault::new(key(), Vec::new());
        let [sealed, again] = [(); 2].map(|()| vault.seal(&TenantId::platform(), &"a secret"));
        assert_eq!(open(&vault, &sealed).unwrap(), "a secret");
        assert!(sealed != again && !String::from_utf8_lossy(&sealed).contains("secret"));
        assert!(vault.open::<String>(&TenantId::customer("acme").unwrap(), &sealed).is_err());
    }

    #[test]
    fn a_value_that_was_changed_or_cut_does_not_open() {
        let vault = Vault::new(key(), Vec::new());
        let sealed = vault.seal(&TenantId::platform(), &"a secret");
        for place in 0..sealed.len() {
            let mut changed = sealed.clone();
            changed[place] ^= 1;
            assert_eq!((open(&vault, &changed), open(&vault, &sealed[..place])), (None, None), "{place}");
        }
    }

    #[test]
    fn a_previous_key_opens_but_does_not_seal() {
        let old = key();
        let new = key();
        let before = Vault::new(old.clone(), Vec::new());
        let during = Vault::new(new.clone(), vec![old]);
        let after = Vault::new(new, Vec::new());
        let [by_old, by_new] = [&before, &during].map(|vault| vault.seal(&TenantId::platform(), &"a"));
        assert_eq!(
            [&before, &during, &after].map(|vault| open(vault, &by_old).is_some()),
            [true, true, false]
        );
        assert_eq!(
            [&before, &during, &after].map(|vault| open(vault, &by_new).is_some()),
            [false, true, true]
        );
    }

    #[test]
    fn a_key_is_exactly_32_bytes_in_base64() {
        assert!(format!(" {}\r\n", random_key()).parse::<VaultKey>().is_ok());
        for text in [String::new(), STANDARD.encode([1; 31]), STANDARD.encode([1; 33]), hex::encode([1; 32])]
        {
            assert!(text.parse::<VaultKey>().is_err(), "{text}");
        }
    }
}
