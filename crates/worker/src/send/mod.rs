//! Signs and POSTs.
//!
//! This is hyper's own pooled client, which follows no redirect, reads no proxy from the environment and
//! decompresses nothing. It speaks only HTTP/1.1: on a shared HTTP/2 connection, one endpoint's hanging requests
//! would use up the streams of every other endpoint on that host.

mod casing;
mod clients;
mod connector;
mod failure;
mod oauth;
mod reply;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::AUTHORIZATION;
use http::{Extensions, HeaderMap, Method, Request};
use http_body_util::Full;
use pombo_core::delivery::{Cause, Trigger};
use pombo_core::endpoint::Endpoint;
use pombo_core::event::Event;
use pombo_core::profile::Profiles;
use pombo_core::{Json, Time};
use pombo_store::waiting::Attempt;

use crate::job::REPEAT_WITHIN;
use clients::Clients;
use failure::Failure;
use reply::Reply;

pub use connector::Egress;

/// How much of a response is read and logged.
const RESPONSE_BYTES: usize = 8 << 10;

pub struct Sender {
    clients: Clients,
    tokens: oauth::Tokens,
    /// By profile.
    casings: HashMap<i64, Extensions>,
}

#[derive(Default)]
pub struct Sent {
    /// One request, or more if a refusal could be put right at once.
    pub attempts: Vec<Attempt>,
    pub retry_after: Option<Duration>,
    /// The order of the signatures in the last request.
    pub new_secret_last: bool,
    /// The last request came to nothing, through no fault of the receiver.
    pub is_our_fault: bool,
}

impl Sender {
    pub async fn new(egress: Egress, profiles: &Profiles) -> anyhow::Result<Self> {
        let mut casings = HashMap::new();
        for profile in profiles.iter() {
            let names = profile.headers.iter().map(|header| header.spelling.as_str());
            casings.insert(profile.fingerprint, casing::preserving(names).await?);
        }
        Ok(Self { clients: Clients::new(egress)?, tokens: oauth::Tokens::default(), casings })
    }

    pub async fn send(&self, endpoint: &Endpoint, event: &Event, trigger: Trigger, failures: usize) -> Sent {
        let (began, record) = (Instant::now(), &endpoint.record);
        let (mut may_swap, mut may_renew) =
            (endpoint.signature_order_matters(Time::now()), record.credentials.oauth2.is_some());
        // Retries alternate, for a verifier that fails in some way which does not look like a refusal.
        let new_secret_last = record.condition.new_secret_last ^ (may_swap && failures % 2 == 1);
        let mut sent = Sent { new_secret_last, ..Sent::default() };
        let body = endpoint.format.body(&record.tenant, event).map(Json::into_string).map(Bytes::from);
        loop {
            let (at, started, mut signature) = (Time::now(), Instant::now(), String::new());
            let reply = match &body {
                Ok(body) => {
                    let keys = endpoint.signing_keys(at, sent.new_secret_last);
                    signature = endpoint.profile().sign(&keys, event, at.unix_seconds(), body);
                    self.post(endpoint, self.request(endpoint, event, at, &signature, body.clone())).await
                }
                Err(error) => {
                    Err(Failure::new(Cause::Template, format!("The body could not be made: {error}.")))
                }
            };
            if let Err(failure @ Failure { is_ours: true, .. }) = &reply {
                tracing::warn!(error = failure.message, "could not send; no attempt is spent");
                return Sent { is_our_fault: true, ..sent };
            }
            let status_code = reply.as_ref().ok().map(|reply| reply.status.as_u16());
            sent.retry_after = reply.as_ref().ok().and_then(Reply::retry_after);
            let (failure, response, truncated) = match reply {
                Ok(reply) => (reply.failure(), Some(reply.body), reply.is_truncated),
                Err(failure) => (Some(failure), None, false),
            };
            sent.attempts.push(Attempt {
                at,
                trigger,
                profile: endpoint.profile().fingerprint,
                revision: record.revision,
                signature,
                duration: started.elapsed(),
                status_code,
                failure: failure.map(|failure| (failure.cause, failure.message)),
                response,
                truncated,
            });

            // A second request has no slot in a rate limit, so there the retry has to do.
            let may_repeat = began.elapsed() < REPEAT_WITHIN && record.settings.rate_limit.is_none();
            match status_code {
                Some(401) if may_repeat && may_renew => may_renew = false,
                Some(400 | 401 | 403) if may_repeat && may_swap => {
                    (may_swap, sent.new_secret_last) = (false, !sent.new_secret_last);
                }
                _ => return sent,
            }
        }
    }

    fn request(
        &self,
        endpoint: &Endpoint,
        event: &Event,
        at: Time,
        signature: &str,
        body: Bytes,
    ) -> Request<Full<Bytes>> {
        let profile = endpoint.profile();
        let mut headers = HeaderMap::with_capacity(profile.headers.len() + endpoint.headers.len() + 3);
        let own = profile.header_values(&endpoint.record.tenant, event, at.unix_seconds(), signature);
        headers.extend(own.map(|(header, value)| (header.name.clone(), value)));
        headers.extend(endpoint.headers.iter().map(|(name, value)| (name.clone(), value.clone())));

        let mut request = Request::new(Full::new(body));
        *request.method_mut() = Method::POST;
        *request.uri_mut() = endpoint.uri.clone();
        *request.headers_mut() = headers;
        *request.extensions_mut() = self.casings.get(&profile.fingerprint).cloned().unwrap_or_default();
        request
    }

    /// One deadline covers it all: a token, the name, the connection, the request and the response.
    async fn post(&self, endpoint: &Endpoint, mut request: Request<Full<Bytes>>) -> Result<Reply, Failure> {
        let (client, deadline) =
            (self.clients.of(endpoint), reply::Deadline::after(endpoint.profile().definition.timeout));
        let Some(grant) = &endpoint.record.credentials.oauth2 else {
            let reply = Reply::to(request, &client, deadline, RESPONSE_BYTES).await?;
            return Ok(reply.hiding(endpoint, None));
        };
        let token = Box::pin(self.tokens.get(endpoint.record.key, grant, &client, deadline)).await?;
        request.headers_mut().insert(AUTHORIZATION, token.header.clone());
        let reply = Box::pin(Reply::to(request, &client, deadline, RESPONSE_BYTES)).await?;
        if reply.status == http::StatusCode::UNAUTHORIZED {
            token.retire();
        }
        Ok(reply.hiding(endpoint, Some(&token.header)))
    }
}
