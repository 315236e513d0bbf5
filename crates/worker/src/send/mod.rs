//! Signs and POSTs.
//!
//! This is hyper's own pooled client, which follows no redirect, reads no proxy from the environment and
//! decompresses nothing. It speaks only HTTP/1.1: on a shared HTTP/2 connection, one endpoint's hanging requests
//! would use up the streams of every other endpoint on that host.
//!
//! A failure on our own side costs a delivery no attempt. [`resolver`] and [`route`] tell those from a receiver's.

mod casing;
mod charset;
mod clients;
mod connector;
mod exchange;
mod failure;
mod heavy;
mod oauth;
mod reply;
mod resolver;
mod retry_after;
mod route;
mod tap;
mod tls_advice;

use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue, Method, Request, StatusCode};
use http_body_util::Full;
use pombo_core::Time;
use pombo_core::delivery::{Cause, Trigger};
use pombo_core::endpoint::Endpoint;
use pombo_core::event::Event;
use pombo_core::profile::Profiles;
use pombo_store::waiting::Attempt;
use prometheus::Registry;

use crate::job::REPEAT_WITHIN;
use crate::metrics::PutOff;
use casing::Casings;
use clients::Clients;
use exchange::{Connection, Deadline};
use failure::Failure;
use heavy::Heavy;
use reply::Reply;

pub use connector::Egress;
pub use failure::Fault;

/// How much of a response is read and logged.
const RESPONSE_BYTES: usize = 8 << 10;

const SENT_AGAIN: &str = "The receiver closed an idle connection as this request went out on it. \
     The request was sent again at once on a new one, so this does not count against the schedule.";

pub struct Sender {
    clients: Clients,
    tokens: oauth::Tokens,
    casings: Casings,
    heavy: Heavy,
    put_off: PutOff,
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

struct Signed {
    at: Time,
    signature: String,
    body: Bytes,
}

impl Sender {
    pub async fn new(egress: Egress, profiles: &Profiles, registry: &Registry) -> anyhow::Result<Self> {
        Ok(Self {
            clients: Clients::new(egress)?,
            tokens: oauth::Tokens::default(),
            casings: Casings::new(profiles).await?,
            heavy: Heavy::new(),
            put_off: PutOff::new(registry)?,
        })
    }

    pub async fn send(&self, endpoint: &Endpoint, event: &Event, trigger: Trigger, failures: usize) -> Sent {
        let start_by = Instant::now() + REPEAT_WITHIN;
        let record = &endpoint.record;
        let mut may_swap = endpoint.signature_order_matters(Time::now());
        let mut may_renew = record.credentials.oauth2.is_some();
        let mut connection = Connection::Pooled;
        // Retries alternate, for a verifier that fails in some way which does not look like a refusal.
        let new_secret_last = record.condition.new_secret_last ^ (may_swap && failures % 2 == 1);
        let mut sent = Sent { new_secret_last, ..Sent::default() };
        loop {
            let signed = self.sign(endpoint, event, sent.new_secret_last, start_by).await;
            let started = Instant::now();
            let (reply, at, signature) = match signed {
                Ok(signed) => {
                    (self.post(endpoint, event, &signed, connection).await, signed.at, signed.signature)
                }
                Err(failure) => (Err(failure), Time::now(), String::new()),
            };
            if let Err(Failure { ours: Some(fault), message, .. }) = &reply {
                tracing::warn!(error = message, "could not send; no attempt is spent");
                self.put_off.count(*fault);
                return Sent { is_our_fault: true, ..sent };
            }
            let is_in_time = Instant::now() < start_by;
            // The receiver's program has hardly ever seen such a request. It may have, so the log keeps it.
            let is_stale = is_in_time && reply.as_ref().is_err_and(|failure| failure.met_stale_connection);
            let status_code = reply.as_ref().ok().map(|reply| reply.status.as_u16());
            sent.retry_after = reply.as_ref().ok().and_then(Reply::retry_after);
            let (failure, response, truncated) = match reply {
                Ok(reply) => (reply.failure(), Some(reply.body), reply.is_truncated),
                Err(_) if is_stale => (Some(Failure::new(Cause::Closed, SENT_AGAIN)), None, false),
                Err(failure) => (Some(with_renegotiation_advice(failure, endpoint)), None, false),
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
            let may_repeat = is_in_time && record.settings.rate_limit.is_none();
            match status_code {
                None if is_stale => connection = Connection::New,
                Some(401) if may_repeat && may_renew => may_renew = false,
                Some(400 | 401 | 403) if may_repeat && may_swap => {
                    may_swap = false;
                    sent.new_secret_last = !sent.new_secret_last;
                }
                _ => return sent,
            }
        }
    }

    async fn sign(
        &self,
        endpoint: &Endpoint,
        event: &Event,
        new_secret_last: bool,
        start_by: Instant,
    ) -> Result<Signed, Failure> {
        let tenant = &endpoint.record.tenant;
        let largest_bytes = event.size().max(endpoint.format.largest_body(event.size()));
        let work = || {
            let body = endpoint.format.body(tenant, event).map_err(|error| {
                Failure::new(Cause::Template, format!("The body could not be made: {error}."))
            })?;
            let at = Time::now();
            let body = Bytes::from(body.into_string());
            Ok(Signed { at, signature: endpoint.sign(event, &body, at, new_secret_last), body })
        };
        self.heavy.run(tenant, largest_bytes, start_by, work).await?
    }

    async fn request(
        &self,
        endpoint: &Endpoint,
        event: &Event,
        signed: &Signed,
        token: Option<&HeaderValue>,
    ) -> Request<Full<Bytes>> {
        let casing = self.casings.of(endpoint).await;
        let profile = endpoint.profile();
        let record = &endpoint.record;
        let mut headers = HeaderMap::with_capacity(profile.headers.len() + endpoint.headers.len() + 3);
        let timestamp = signed.at.unix_seconds();
        let own_names = &record.settings.header_names;
        let values = profile.header_values(own_names, &record.tenant, event, timestamp, &signed.signature);
        headers.extend(values.map(|(header, value)| (header.name.clone(), value)));
        headers.extend(endpoint.headers.iter().map(|(name, value)| (name.clone(), value.clone())));
        if let Some(token) = token {
            headers.insert(AUTHORIZATION, token.clone());
        }

        let mut request = Request::new(Full::new(signed.body.clone()));
        *request.method_mut() = Method::POST;
        *request.uri_mut() = endpoint.uri.clone();
        *request.headers_mut() = headers;
        *request.extensions_mut() = casing;
        request
    }

    /// One deadline covers it all: a token, the name, the connection, the request and the response.
    async fn post(
        &self,
        endpoint: &Endpoint,
        event: &Event,
        signed: &Signed,
        connection: Connection,
    ) -> Result<Reply, Failure> {
        let client = self.clients.of(endpoint);
        let record = &endpoint.record;
        let deadline = Deadline::after(endpoint.profile().definition.timeout);
        let token = match &record.credentials.oauth2 {
            Some(grant) => Some(Box::pin(self.tokens.get(record.key, grant, &client, deadline)).await?),
            None => None,
        };
        let bearer = token.as_ref().map(|token| &token.header);
        let request = self.request(endpoint, event, signed, bearer).await;
        let reply = client.exchange(request, connection, deadline, RESPONSE_BYTES).await?;
        if let Some(token) = token.as_ref().filter(|_| reply.status == StatusCode::UNAUTHORIZED) {
            token.retire();
        }
        Ok(reply.hiding(endpoint, bearer))
    }
}

/// Some servers hang up without an alert when renegotiation is declined.
fn with_renegotiation_advice(failure: Failure, endpoint: &Endpoint) -> Failure {
    if failure.cause != Cause::Closed || endpoint.record.credentials.client_certificate.is_none() {
        return failure;
    }
    let advice = tls_advice::RENEGOTIATION;
    Failure::new(Cause::Closed, format!("{failure} If it always does, {advice}."))
}
