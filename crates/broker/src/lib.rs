//! All of the AMQP.
//!
//! Intake queues hold events that Pombo has not accepted yet, so a message there is acked only once Postgres has
//! it, as an event or as a parked message. Work and delay queues hold only hints of what Postgres knows: one that is lost
//! costs time, and one that is repeated costs nothing.

mod bindings;
mod dead_letters;
mod events;
mod former;
mod inspect;
mod intake;
mod jobs;
mod lanes;
mod link;
mod mend;
mod mended;
mod message;
mod node;
mod probe;
mod publish;
mod topology;
mod transport;
mod window;
mod work;

use std::sync::Arc;
use std::time::Duration;

use lapin::ErrorKind;
use lapin::protocol::{AMQPError, AMQPErrorKind, AMQPHardError, AMQPSoftError};
use link::Link;

pub use dead_letters::DeadLetter;
pub use events::EventPublisher;
pub use inspect::Inspection;
pub use intake::Intake;
pub use jobs::{Destination, Jobs};
pub use message::Message;
pub use probe::version;
pub use topology::{SourceQueue, Topology};
pub use work::{Receipt, Work, WorkQueue};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("POMBO_AMQP_URL must look like amqp://user:password@host:5672/%2f")]
    Url,
    #[error("POMBO_AMQP_URL: cacertfile {0}")]
    CaFile(String),
    #[error("RabbitMQ: {0}")]
    Amqp(lapin::Error),
    #[error("RabbitMQ did not answer in time")]
    Timeout,
    #[error("RabbitMQ is blocking publishers, because of a memory or disk alarm")]
    Blocked,
    #[error("RabbitMQ did not take a message: its queue is missing or refused it")]
    NotTaken,
    #[error("the channel to RabbitMQ has closed")]
    Closed,
}

impl Error {
    /// The broker's own account, if it refused what was asked.
    fn refusal(&self) -> Option<&AMQPError> {
        let Self::Amqp(error) = self else { return None };
        if let ErrorKind::ProtocolError(refusal) = error.kind() { Some(refusal) } else { None }
    }

    fn is_refusal(&self, kind: AMQPSoftError) -> bool {
        self.refusal().is_some_and(|refusal| *refusal.kind() == AMQPErrorKind::Soft(kind))
    }

    /// The URL, its login or its virtual host is wrong, so trying again will not help.
    pub fn blames_the_url(&self) -> bool {
        matches!(self, Self::Url | Self::CaFile(_))
            || self.is_refusal(AMQPSoftError::ACCESSREFUSED)
            || self
                .refusal()
                .is_some_and(|refusal| *refusal.kind() == AMQPErrorKind::Hard(AMQPHardError::NOTALLOWED))
    }
}

/// Not as a source, which a report would print again after the message that already quotes it.
impl From<lapin::Error> for Error {
    fn from(error: lapin::Error) -> Self {
        Self::Amqp(error)
    }
}

#[derive(Clone)]
pub struct Broker(Arc<Inner>);

struct Inner {
    topology: Topology,
    // An alarm stops the broker reading a connection that publishes, acks included, so there are two.
    publishing: Link,
    consuming: Link,
}

impl Broker {
    /// `urls` is one URL, or those of a cluster's nodes with commas between. Connects only when first needed.
    pub fn new(urls: &str, topology: Topology) -> Result<Self> {
        let publishing = Link::new(urls, "pombo publisher")?;
        let consuming = Link::new(urls, "pombo consumer")?;
        Ok(Self(Arc::new(Inner { topology, publishing, consuming })))
    }

    /// Fails unless the broker can be consumed from and published to.
    pub async fn check(&self) -> Result<()> {
        self.0.consuming.connection().await?;
        self.0.publishing.check_unblocked().await
    }

    /// Says goodbye, so that what was not acked goes to another consumer at once.
    pub async fn close(&self) {
        tokio::join!(self.0.consuming.close(), self.0.publishing.close());
    }
}

/// The client has no timeouts of its own.
async fn in_time<T, E: Into<Error>>(work: impl Future<Output = Result<T, E>>) -> Result<T> {
    const PATIENCE: Duration = Duration::from_secs(10);
    tokio::time::timeout(PATIENCE, work).await.map_err(|_| Error::Timeout)?.map_err(Into::into)
}
