//! Encrypts and hashes what events and receivers say, wherever Pombo keeps it.
//!
//! The keys are random, and are stored under the operator's key by the [vault](crate::vault). So that key can be
//! replaced without rewriting an event.
//!
//! A sealed value is a format byte, the key's id, a random salt, and the AES-256-GCM ciphertext with its tag. Each
//! value has a key of its own, the HMAC-SHA256 of its salt. Random nonces under one key would be safe for only 2³²
//! values, which a busy fleet seals in days. A value is bound to its owner, so it cannot be copied to another tenant.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use aws_lc_rs::hmac;
use parking_lot::RwLock;
use serde::{Deserialize, Serialize};
use zstd::bulk::{Compressor, Decompressor};

pub type KeyId = i16;

/// The key of [`Keyring::hash`]. It is never replaced, since equal values must keep equal hashes.
pub const HASH_KEY: KeyId = 0;

// The formats. Release 0.1.0 stored text, which never starts with a byte below `FIRST_TEXT_BYTE`.
const PLAIN: u8 = 1;
const ZSTD: u8 = 2;
const FIRST_TEXT_BYTE: u8 = b'\t';

const SALT_BYTES: usize = 16;
const HEADER_BYTES: usize = 1 + size_of::<KeyId>() + SALT_BYTES;
/// A shorter value gains too little from being compressed alone.
const SHORTEST_COMPRESSED: usize = 2000;

thread_local! {
    // A context costs more to make than a small value does to compress.
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a stored value is damaged, or is not one that this version can read")]
pub struct Unreadable;

#[derive(Serialize, Deserialize)]
pub struct DataKey([u8; 32]);

impl DataKey {
    pub fn random() -> Self {
        Self(rand::random())
    }
}

/// How hard a value is compressed before it is encrypted.
#[derive(Clone, Copy)]
pub enum Compression {
    None,
    /// For the delivery path.
    Quick,
    /// For what is kept long.
    Thorough,
}

/// Clones share their keys. A keyring starts empty, and must be filled before it seals or hashes.
#[derive(Clone, Default)]
pub struct Keyring(Arc<RwLock<Keys>>);

#[derive(Default)]
struct Keys {
    by_id: BTreeMap<KeyId, hmac::Key>,
    current: KeyId,
}

/// Whether these stored bytes are sealed, and not text.
pub fn is_sealed(stored: &[u8]) -> bool {
    stored.first().is_some_and(|first| *first < FIRST_TEXT_BYTE)
}

/// The key that a value was sealed with.
pub fn key_of(sealed: &[u8]) -> Result<KeyId, Unreadable> {
    match sealed {
        [_, high, low, ..] => Ok(KeyId::from_be_bytes([*high, *low])),
        _ => Err(Unreadable),
    }
}

impl Keyring {
    pub fn add(&self, id: KeyId, key: &DataKey) {
        self.0.write().by_id.insert(id, hmac::Key::new(hmac::HMAC_SHA256, &key.0));
    }

    /// Has new values sealed with this key, which must have been added.
    pub fn set_current(&self, id: KeyId) {
        self.0.write().current = id;
    }

    pub fn current(&self) -> KeyId {
        self.0.read().current
    }

    pub fn has(&self, id: KeyId) -> bool {
        self.0.read().by_id.contains_key(&id)
    }

    /// Stands for a value that has only to be matched. Without the key, a guess at the value cannot be checked.
    pub fn hash(&self, owner: &str, value: impl AsRef<[u8]>) -> i64 {
        let mut context = hmac::Context::with_key(&self.0.read().by_id[&HASH_KEY]);
        // No owner's name holds a NUL.
        for part in [owner.as_bytes(), b"\0", value.as_ref()] {
            context.update(part);
        }
        let digest = context.sign();
        i64::from_be_bytes(std::array::from_fn(|index| digest.as_ref()[index]))
    }

    pub fn seal(&self, owner: &str, plain: &[u8], compression: Compression) -> Vec<u8> {
        self.seal_with(self.current(), owner, plain, compression)
    }

    pub fn seal_with(&self, key: KeyId, owner: &str, plain: &[u8], compression: Compression) -> Vec<u8> {
        let compressed = compress(plain, compression);
        let (format, content) = compressed.as_deref().map_or((PLAIN, plain), |smaller| (ZSTD, smaller));

        let mut sealed = Vec::with_capacity(HEADER_BYTES + content.len() + AES_256_GCM.tag_len());
        sealed.push(format);
        sealed.extend(key.to_be_bytes());
        sealed.extend(rand::random::<[u8; SALT_BYTES]>());
        let cipher = self.cipher(&sealed).expect("the keys are loaded before anything is sealed");
        sealed.extend_from_slice(content);
        let tag = cipher
            .seal_in_place_separate_tag(only_nonce(), Aad::from(owner), &mut sealed[HEADER_BYTES..])
            .expect("the value is far below 64 GiB");
        sealed.extend_from_slice(tag.as_ref());
        sealed
    }

    pub fn open(&self, owner: &str, sealed: &[u8]) -> Result<Vec<u8>, Unreadable> {
        let (header, ciphertext) = sealed.split_at_checked(HEADER_BYTES).ok_or(Unreadable)?;
        let mut content = ciphertext.to_vec();
        let opened = self.cipher(header)?.open_in_place(only_nonce(), Aad::from(owner), &mut content);
        let length = opened.map_err(|_| Unreadable)?.len();
        content.truncate(length);
        match header[0] {
            PLAIN => Ok(content),
            ZSTD => decompress(&content).ok_or(Unreadable),
            _ => Err(Unreadable),
        }
    }

    /// A value's own key. It is made from the whole header, so a changed format byte fails like any other change.
    fn cipher(&self, header: &[u8]) -> Result<LessSafeKey, Unreadable> {
        let own_key = hmac::sign(self.0.read().by_id.get(&key_of(header)?).ok_or(Unreadable)?, header);
        Ok(LessSafeKey::new(UnboundKey::new(&AES_256_GCM, own_key.as_ref()).map_err(|_| Unreadable)?))
    }
}

/// A key seals one value, so its nonce never repeats.
fn only_nonce() -> Nonce {
    Nonce::assume_unique_for_key([0; _])
}

/// `None` if the value is better left as it is.
fn compress(plain: &[u8], compression: Compression) -> Option<Vec<u8>> {
    let level = match compression {
        Compression::Quick if plain.len() >= SHORTEST_COMPRESSED => 1,
        Compression::None | Compression::Quick => return None,
        Compression::Thorough => 3,
    };
    let compressed = COMPRESSOR.with_borrow_mut(|compressor| {
        compressor.set_compression_level(level)?;
        compressor.compress(plain)
    });
    compressed.ok().filter(|compressed| compressed.len() < plain.len())
}

fn decompress(compressed: &[u8]) -> Option<Vec<u8>> {
    let length = zstd::zstd_safe::get_frame_content_size(compressed).ok()??;
    DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress(compressed, length as usize)).ok()
}

#[cfg(test)]
mod tests;
