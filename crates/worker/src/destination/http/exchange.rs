//! Makes one request within a deadline, and works out whose fault it is if no response comes.

use std::sync::Arc;

use bytes::Bytes;
use http::Request;
use http_body_util::Full;
use hyper_util::client::legacy;
use hyper_util::client::legacy::connect::capture_connection;
use pombo_core::delivery::Cause;

use super::connector::PROGRESS;
use super::pools::Pool;
use super::reply::Reply;
use super::tap::Notes;
use crate::destination::answer::Connection;
use crate::dial::{Deadline, Failure, Progress, find};

impl Pool {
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
            Some(Err(error)) => explain(&error, notes()),
            None => {
                let host = uri.host().unwrap_or_default();
                let peer = notes().map(|notes| notes.peer);
                Err(Box::pin(self.dialler.blame_timeout(host, &progress, peer, deadline)).await)
            }
        }
    }
}

/// Explains an error of hyper's. If the response was only too untidy for hyper, its status still counts.
fn explain(error: &legacy::Error, connection: Option<Arc<Notes>>) -> Result<Reply, Failure> {
    // Only these errors come after the request was written, when the notes are surely of this request.
    let is_untidy = find::<hyper::Error>(error).is_some_and(|it| it.is_parse() || it.is_incomplete_message());
    let status = connection.as_ref().and_then(|notes| notes.status());
    if let Some(status) = status.filter(|_| is_untidy) {
        return Ok(Reply::unreadable(status));
    }
    let failure = Failure::behind(error).unwrap_or_else(|| {
        if find::<hyper::Error>(error).is_some_and(hyper::Error::is_parse) {
            Failure::new(Cause::Closed, "The response was not valid HTTP: check the URL's port and scheme.")
        } else {
            Failure::new(Cause::Closed, "The receiver closed the connection without a response.")
        }
    });
    let had_idled = connection.is_some_and(|notes| notes.had_idled());
    Err(Failure { met_stale_connection: had_idled && failure.cause == Cause::Closed, ..failure })
}
