//! A response, read up to a cap and a deadline.

use std::borrow::Cow;
use std::time::Duration;

use http::header::{CONTENT_TYPE, LOCATION, RETRY_AFTER};
use http::{HeaderMap, HeaderValue, Response, StatusCode};
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use pombo_core::Time;
use pombo_core::delivery::{Cause, Outcome};
use pombo_core::endpoint::Endpoint;
use pombo_core::mask::{SHORTEST_IN_A_WORD, header_secrets, hide, hide_credentials, query_values};

use super::{charset, retry_after};
use crate::destination::answer::{Answer, Objection};
use crate::dial::{Deadline, Failure};

pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// Where a redirect leads.
    location: Option<Vec<u8>>,
    /// The body, in UTF-8 if the response declares its charset.
    pub body: Vec<u8>,
    /// Reading stopped at the cap, at the deadline or at an error. The status still counts.
    pub is_truncated: bool,
}

impl Reply {
    pub async fn read(response: Response<Incoming>, deadline: Deadline, cap: usize) -> Self {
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
        let mut is_truncated = !deadline.bound(read_whole).await.unwrap_or(false);
        let content_type = head.headers.get(CONTENT_TYPE).map(HeaderValue::as_bytes).unwrap_or_default();
        if let Some(mut text) = charset::decode(&body, content_type) {
            is_truncated |= text.len() > cap;
            text.truncate(text.floor_char_boundary(cap));
            body = text.into_bytes();
        }
        let location = head.status.is_redirection().then(|| head.headers.get(LOCATION)).flatten();
        let location = location.map(|location| location.as_bytes().to_vec());
        Self { status: head.status, headers: head.headers, location, body, is_truncated }
    }

    /// A response of which only the status could be made out.
    pub fn unreadable(status: StatusCode) -> Self {
        Self { status, headers: HeaderMap::new(), location: None, body: Vec::new(), is_truncated: true }
    }

    /// Masks the endpoint's credentials, for a receiver that repeats them. `token` is the OAuth2 header's value.
    pub fn hiding(mut self, endpoint: &Endpoint, token: Option<&HeaderValue>) -> Self {
        if self.body.is_empty() && self.location.is_none() {
            return self;
        }
        let mut credentials = endpoint.record.credentials.secrets();
        // A very short value, such as `1`, would match ordinary text. It is stored unmasked, and only those who manage
        // the endpoint see it so.
        credentials.retain(|credential| credential.len() >= SHORTEST_IN_A_WORD);
        credentials.extend(token.into_iter().flat_map(|token| header_secrets(token.as_bytes())));
        if let Cow::Owned(body) = hide_credentials(&self.body, self.is_truncated, &credentials) {
            self.body = body;
        }
        self.location = self.location.map(|location| {
            let location = hide_credentials(&location, false, &credentials);
            // A Location often repeats the URL's own query, which is stored nowhere else in clear.
            let (page, query) = location.split_at(location.iter().take_while(|byte| **byte != b'?').count());
            [page, &hide(query, false, endpoint.record.url.iter().flat_map(query_values))].concat()
        });
        self
    }

    pub fn into_answer(self, endpoint: &Endpoint) -> Answer {
        let outcome = self.outcome(endpoint);
        let objection = match self.status.as_u16() {
            401 => Some(Objection::TokenOrSignature),
            400 | 403 => Some(Objection::Signature),
            _ => None,
        };
        Answer {
            outcome,
            failure: (outcome != Outcome::Accepted).then(|| self.failure()),
            objection,
            status_code: Some(self.status.as_u16()),
            body: self.body,
            is_truncated: self.is_truncated,
        }
    }

    fn failure(&self) -> Failure {
        let status = self.status;
        let named = format!("{} {}", status.as_u16(), status.canonical_reason().unwrap_or_default());
        match &self.location {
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
        }
    }

    fn outcome(&self, endpoint: &Endpoint) -> Outcome {
        let settings = &endpoint.record.settings;
        let disables_on_gone = endpoint.profile().definition.disable_on_gone;
        match self.status.as_u16() {
            200..300 => Outcome::Accepted,
            302 | 303 if settings.redirect_is_success => Outcome::Accepted,
            410 if disables_on_gone => Outcome::Gone,
            // That is how a chat service says that its webhook is deleted, and Discord bans a sender that goes on.
            404 if disables_on_gone && settings.format.is_some() => Outcome::Gone,
            429 => {
                self.retry_after().map_or(Outcome::Rejected, |retry_after| Outcome::Throttled { retry_after })
            }
            503 => Outcome::Unavailable { retry_after: self.retry_after() },
            500.. => Outcome::Unavailable { retry_after: None },
            _ => Outcome::Rejected,
        }
    }

    fn retry_after(&self) -> Option<Duration> {
        let mut values = self.headers.get_all(RETRY_AFTER).iter();
        values.find_map(|value| retry_after::parse(value.to_str().ok()?, Time::now()))
    }
}
