//! What can go wrong with the broker.

use lapin::ErrorKind;
use lapin::protocol::{AMQPError, AMQPErrorKind, AMQPHardError, AMQPSoftError};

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
    pub(crate) fn refusal(&self) -> Option<&AMQPError> {
        let Self::Amqp(error) = self else { return None };
        if let ErrorKind::ProtocolError(refusal) = error.kind() { Some(refusal) } else { None }
    }

    pub(crate) fn is_refusal(&self, kind: AMQPSoftError) -> bool {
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

/// The client's error is not kept as a `source`, which a report would print again after the message that already quotes
/// it.
impl From<lapin::Error> for Error {
    fn from(error: lapin::Error) -> Self {
        Self::Amqp(error)
    }
}
