//! Signs and verifies webhooks.
//!
//! A [`Scheme`] says what is signed and how the signature header is written. This crate knows nothing else of
//! Pombo, so a receiver can depend on it.

mod digest;
mod key;
mod scheme;
mod sign;
#[cfg(test)]
mod tests;
mod verify;

pub use digest::{DigestForm, Encoding};
pub use key::{Key, SecretError};
pub use scheme::{Message, Scheme};
pub use verify::{Received, VerifyError};
