//! The time limit on each call to the broker.

use std::time::Duration;

use crate::{Error, Result};

const CALL_TIMEOUT: Duration = Duration::from_secs(10);

/// Bounds one call to the broker, since the AMQP client has no timeouts of its own.
pub(crate) async fn in_time<T, E: Into<Error>>(work: impl Future<Output = Result<T, E>>) -> Result<T> {
    tokio::time::timeout(CALL_TIMEOUT, work).await.map_err(|_| Error::Timeout)?.map_err(Into::into)
}
