//! A tenant's own system, which posts to an inbound connection.
//!
//! Pombo limits such posts for each connection and for each client's address. So the load has many connections, and
//! stands for a trusted proxy that names another client for each.

use std::net::Ipv4Addr;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::UNIX_EPOCH;

use anyhow::Result;
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue};
use pombo_signature::{Key, Message, Scheme};

/// The tenant and the type of the events that the posts become.
pub const PLATFORM: &str = "_platform";
pub const NOTICE: &str = "pombo.inbound.received";
/// The start of the range that is set aside for benchmarks. These addresses are only named, and never dialled.
const FIRST_CLIENT: Ipv4Addr = Ipv4Addr::new(198, 18, 0, 1);

#[derive(Clone)]
pub struct Signer {
    key: Key,
    client: HeaderValue,
}

impl Signer {
    pub fn new(secret: &str) -> Result<Self> {
        static NEXT_CLIENT: AtomicU32 = AtomicU32::new(FIRST_CLIENT.to_bits());
        let client = Ipv4Addr::from_bits(NEXT_CLIENT.fetch_add(1, Relaxed));
        Ok(Self { key: Key::new(Scheme::Standard, secret)?, client: client.to_string().parse()? })
    }

    /// Puts a signature in the place of the API key.
    pub fn sign(&self, headers: &mut HeaderMap, number: u64, body: &[u8]) -> Result<()> {
        let id = format!("msg_{number}");
        let timestamp = UNIX_EPOCH.elapsed()?.as_secs().cast_signed();
        let signature = Scheme::Standard.sign(&[&self.key], Message { id: &id, timestamp, body });
        headers.remove(AUTHORIZATION);
        headers.insert("webhook-id", id.try_into()?);
        headers.insert("webhook-timestamp", timestamp.into());
        headers.insert("webhook-signature", signature.try_into()?);
        headers.insert("x-forwarded-for", self.client.clone());
        Ok(())
    }
}
