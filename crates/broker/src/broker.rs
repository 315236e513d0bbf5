//! The handle on the broker: its topology and its two connections. Other modules add methods to it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use pombo_core::keyring::Keyring;

use crate::Result;
use crate::link::Link;
use crate::topology::Topology;

#[derive(Clone)]
pub struct Broker(pub(crate) Arc<Inner>);

pub(crate) struct Inner {
    pub topology: Topology,
    /// Seals the events that jobs carry.
    pub keyring: Keyring,
    /// The express queue was there when it was last declared, and has taken every message since.
    pub has_express: AtomicBool,
    // An alarm stops the broker reading a connection that publishes, acks included, so publishing and consuming have a
    // connection each.
    pub publishing: Link,
    pub consuming: Link,
}

impl Broker {
    /// `urls` is one URL, or those of a cluster's nodes with commas between. Connects only when first needed.
    pub fn new(urls: &str, topology: Topology, keyring: Keyring) -> Result<Self> {
        let publishing = Link::new(urls, "pombo publisher")?;
        let consuming = Link::new(urls, "pombo consumer")?;
        Ok(Self(Arc::new(Inner { topology, keyring, has_express: false.into(), publishing, consuming })))
    }

    /// Fails unless the broker can be consumed from and published to.
    pub async fn check(&self) -> Result<()> {
        self.0.consuming.connection().await?;
        self.0.publishing.check_unblocked().await
    }

    /// Closes both connections cleanly, so that what was not acked goes to another consumer at once.
    pub async fn close(&self) {
        tokio::join!(self.0.consuming.close(), self.0.publishing.close());
    }
}
