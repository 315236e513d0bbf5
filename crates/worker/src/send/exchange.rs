//! Makes one request within a deadline, and works out whose fault it is if no response comes.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use bytes::Bytes;
use http::Request;
use http_body_util::Full;
use hyper_util::client::legacy;
use hyper_util::client::legacy::connect::capture_connection;
use pombo_core::delivery::Cause;
use tokio::time::Instant;

use super::clients::Client;
use super::connector::{PROGRESS, Progress};
use super::failure::{Failure, Fault, find};
use super::reply::Reply;
use super::resolver::Resolver;
use super::tap::Notes;

#[derive(Clone, Copy)]
pub struct Deadline {
    pub began: Instant,
    allowed: Duration,
}

impl Deadline {
    pub fn after(allowed: Duration) -> Self {
        Self { began: Instant::now(), allowed }
    }

    /// `None` if the time runs out.
    pub async fn bound<T>(self, work: impl Future<Output = T>) -> Option<T> {
        tokio::time::timeout_at(self.began + self.allowed, work).await.ok()
    }

    /// For when the time has just run out.
    pub fn missed(self) -> Failure {
        // A timer that fires this late means that the worker itself was not running.
        const FROZEN: Duration = Duration::from_secs(2);
        match (self.began + self.allowed).elapsed() {
            late if late > FROZEN => {
                Failure::ours(Fault::Overload, format!("this worker stood still for at least {late:.0?}"))
            }
            _ => Failure::timeout(self.allowed),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Connection {
    Pooled,
    New,
}

impl Client {
    /// Reads at most `cap` bytes of the response's body.
    pub async fn exchange(
        &self,
        mut request: Request<Full<Bytes>>,
        connection: Connection,
        deadline: Deadline,
        cap: usize,
    ) -> Result<Reply, Failure> {
        let uri = request.uri().clone();
        let used = capture_connection(&mut request);
        let progress = Arc::<Progress>::default();
        let client = if connection == Connection::New { &self.unpooled } else { &self.pooled };
        let outcome = deadline.bound(PROGRESS.scope(progress.clone(), client.request(request))).await;
        let notes = || used.connection_metadata().as_ref().and_then(Notes::of);
        // What follows the wait is boxed, so that a request which hangs holds no room for it.
        match outcome {
            Some(Ok(response)) => Ok(Box::pin(Reply::read(response, deadline, cap)).await),
            Some(Err(error)) => salvage(&error, notes()),
            None => {
                let host = uri.host().unwrap_or_default();
                Err(Box::pin(self.blame_timeout(host, &progress, notes(), deadline)).await)
            }
        }
    }

    async fn blame_timeout(
        &self,
        host: &str,
        progress: &Progress,
        connection: Option<Arc<Notes>>,
        deadline: Deadline,
    ) -> Failure {
        let timeout = deadline.missed();
        let dialler = &self.dialler;
        let began = deadline.began;
        match (connection, progress.addresses.get()) {
            _ if timeout.ours.is_some() => timeout,
            // The lookup may have left the receiver too little of the time.
            _ if progress.has_dialled.load(Relaxed) && dialler.resolver.was_down(began).await => {
                Resolver::outage()
            }
            (Some(connection), _) => dialler.outage(&[connection.peer], began).await.unwrap_or(timeout),
            (None, Some(addresses)) => {
                dialler.outage(addresses, began).await.unwrap_or(Failure::connect_timeout(deadline.allowed))
            }
            (None, None) if dialler.resolver.is_down(began).await => Resolver::outage(),
            (None, None) => Failure::name_servers(host),
        }
    }
}

/// The status of a response that is too untidy for hyper still counts.
fn salvage(error: &legacy::Error, connection: Option<Arc<Notes>>) -> Result<Reply, Failure> {
    // Only these errors come after the request was written, when the notes are surely of this request.
    let is_untidy = find::<hyper::Error>(error).is_some_and(|it| it.is_parse() || it.is_incomplete_message());
    let status = connection.as_ref().and_then(|notes| notes.status());
    if let Some(status) = status.filter(|_| is_untidy) {
        return Ok(Reply::unreadable(status));
    }
    let failure = Failure::exchanging(error);
    let had_idled = connection.is_some_and(|notes| notes.had_idled());
    Err(Failure { met_stale_connection: had_idled && failure.cause == Cause::Closed, ..failure })
}
