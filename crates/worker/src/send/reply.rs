//! Makes one request, and reads its response up to a cap and a deadline.

use std::borrow::Cow;
use std::time::Duration;

use bytes::Bytes;
use http::header::{LOCATION, RETRY_AFTER};
use http::{HeaderMap, HeaderValue, Request, StatusCode};
use http_body_util::{BodyExt, Full};
use hyper::body::Body;
use pombo_core::Time;
use pombo_core::delivery::Cause;
use pombo_core::endpoint::Endpoint;
use pombo_core::mask::{SHORTEST_TOKEN, hide, query_values};
use tokio::time::Instant;

use super::clients::Client;
use super::failure::Failure;

#[derive(Clone, Copy)]
pub struct Deadline {
    at: Instant,
    allowed: Duration,
}

impl Deadline {
    pub fn after(allowed: Duration) -> Self {
        Self { at: Instant::now() + allowed, allowed }
    }

    pub async fn bound<T>(self, work: impl Future<Output = T>) -> Result<T, Failure> {
        // A timer that fires this late means that the worker itself was not running.
        const FROZEN: Duration = Duration::from_secs(2);
        tokio::time::timeout_at(self.at, work).await.map_err(|_| match self.at.elapsed() {
            late if late > FROZEN => {
                Failure::ours(format!("this worker stood still for at least {late:.0?}"))
            }
            _ => Failure::timeout(self.allowed),
        })
    }
}

pub struct Reply {
    pub status: StatusCode,
    headers: HeaderMap,
    /// Where a redirect leads.
    location: Option<Vec<u8>>,
    pub body: Vec<u8>,
    /// Reading stopped at the cap, at the deadline or at an error. The status still counts.
    pub is_truncated: bool,
}

impl Reply {
    pub async fn to(
        request: Request<Full<Bytes>>,
        client: &Client,
        deadline: Deadline,
        cap: usize,
    ) -> Result<Self, Failure> {
        let response =
            deadline.bound(client.request(request)).await?.map_err(|error| Failure::exchanging(&error))?;
        let (head, mut stream) = response.into_parts();
        let mut body = Vec::new();
        let read_whole = async {
            while !stream.is_end_stream()
                && let Some(frame) = stream.frame().await
            {
                let Ok(frame) = frame else { return false };
                let chunk = frame.into_data().unwrap_or_default();
                let room = cap - body.len();
                body.extend_from_slice(&chunk[..chunk.len().min(room)]);
                if chunk.len() > room {
                    return false;
                }
            }
            true
        };
        let is_truncated = !deadline.bound(read_whole).await.unwrap_or(false);
        let location = head.status.is_redirection().then(|| head.headers.get(LOCATION)).flatten();
        let location = location.map(|location| location.as_bytes().to_vec());
        Ok(Self { status: head.status, headers: head.headers, location, body, is_truncated })
    }

    /// Masks the request's credentials, for a receiver that repeats them. `token` is the OAuth2 header's value.
    pub fn hiding(mut self, endpoint: &Endpoint, token: Option<&HeaderValue>) -> Self {
        let credentials = || {
            let all = endpoint.sent_credentials().chain(token.map(HeaderValue::as_bytes));
            all.filter(|credential| credential.len() >= SHORTEST_TOKEN)
        };
        if let Cow::Owned(body) = hide(&self.body, self.is_truncated, credentials()) {
            self.body = body;
        }
        self.location = self.location.map(|location| {
            let location = hide(&location, false, credentials());
            // It often repeats the URL's own query, which is stored nowhere else in clear.
            let (page, query) = location.split_at(location.iter().take_while(|byte| **byte != b'?').count());
            [page, &hide(query, false, query_values(&endpoint.record.url))].concat()
        });
        self
    }

    pub fn failure(&self) -> Option<Failure> {
        let status = self.status;
        if status.is_success() {
            return None;
        }
        let named = format!("{} {}", status.as_u16(), status.canonical_reason().unwrap_or_default());
        Some(match &self.location {
            Some(location) => {
                let location = String::from_utf8_lossy(location);
                let message = format!(
                    "The receiver answered {named}, and redirects are not followed. Location: {location}"
                );
                Failure::new(Cause::Redirect, message)
            }
            None => Failure::new(
                Cause::Status,
                format!("The receiver answered {}, and only a 2xx counts.", named.trim()),
            ),
        })
    }

    /// In seconds, or as a date.
    pub fn retry_after(&self) -> Option<Duration> {
        let text = self.headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
        match text.parse::<u128>() {
            Ok(seconds) => Some(Duration::from_secs(seconds.try_into().unwrap_or(u64::MAX))),
            Err(_) => {
                let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
                Some(Time::from(date).since(Time::now()))
            }
        }
    }
}
