//! The client for HTTP destinations.
//!
//! This is hyper's own pooled client, which follows no redirect, reads no proxy from the environment and
//! decompresses nothing. It speaks only HTTP/1.1: on a shared HTTP/2 connection, one endpoint's hanging requests
//! would use up the streams of every other endpoint on that host.

mod casing;
mod charset;
mod clients;
mod connector;
mod exchange;
mod oauth;
mod reply;
mod retry_after;
mod tap;

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue, Method, Request, StatusCode};
use http_body_util::Full;
use pombo_core::Time;
use pombo_core::delivery::{Attempt, Cause, Outcome, Trigger};
use pombo_core::endpoint::{Endpoint, HttpDestination};
use pombo_core::event::Event;
use pombo_core::profile::Profiles;
use pombo_core::request::SignedRequest;

use super::sent::{OwnFault, Sent};
use super::signer::Signer;
use crate::dial::{Deadline, Dialler, Failure, tls_advice};
use crate::timing::REPEAT_WITHIN;
use casing::Casings;
use clients::Clients;
use exchange::Connection;
use reply::Reply;

/// How much of a response is read and logged.
const RESPONSE_BYTES: usize = 8 << 10;

const SENT_AGAIN: &str = "The receiver closed an idle connection as this request went out on it. \
     The request was sent again at once on a new one, so this does not count against the schedule.";

pub struct HttpSender {
    signer: Signer,
    clients: Clients,
    tokens: oauth::Tokens,
    casings: Casings,
}

/// One request, and its reply or the reason that it got none.
struct Exchange {
    at: Time,
    signature: String,
    duration: Duration,
    reply: Result<Reply, Failure>,
}

impl HttpSender {
    pub async fn new(dialler: Arc<Dialler>, signer: Signer, profiles: &Profiles) -> anyhow::Result<Self> {
        Ok(Self {
            signer,
            clients: Clients::new(dialler)?,
            tokens: oauth::Tokens::default(),
            casings: Casings::new(profiles).await?,
        })
    }

    /// Makes one request, and another at once where the failure can be put right: with a new connection, a new OAuth2
    /// token, or a rotation's two signatures the other way round.
    pub async fn send(
        &self,
        endpoint: &Endpoint,
        destination: &HttpDestination,
        event: &Event,
        trigger: Trigger,
        failures: usize,
    ) -> Sent {
        let record = &endpoint.record;
        let repeat_by = Instant::now() + REPEAT_WITHIN;
        let mut may_swap_signatures = endpoint.signature_order_matters(Time::now());
        let mut may_renew_token = record.credentials.oauth2.is_some();
        let mut connection = Connection::Pooled;
        let mut new_secret_last = record.condition.new_secret_last;
        if may_swap_signatures && failures % 2 == 1 {
            // Retries alternate, for a verifier that fails in some way which does not look like a refusal.
            new_secret_last = !new_secret_last;
        }

        let mut attempts = Vec::with_capacity(1);
        loop {
            let signed = self.signer.sign(endpoint, event, new_secret_last, repeat_by).await;
            let mut exchange = self.exchange(endpoint, destination, signed, connection).await;
            if let Err(Failure { ours: Some(fault), message, .. }) = exchange.reply {
                return Sent { attempts, outcome: Err(OwnFault { fault, message }), new_secret_last };
            }

            let is_in_time = Instant::now() < repeat_by;
            let is_stale =
                is_in_time && exchange.reply.as_ref().is_err_and(|failure| failure.met_stale_connection);
            if is_stale {
                // The receiver's program has hardly ever seen such a request. It may have, so the log keeps it.
                exchange.reply = Err(Failure::new(Cause::Closed, SENT_AGAIN));
            } else {
                exchange.reply =
                    exchange.reply.map_err(|failure| with_renegotiation_advice(failure, endpoint));
            }
            let (attempt, outcome) = exchange.conclude(endpoint, trigger);
            let status_code = attempt.status_code;
            attempts.push(attempt);

            // A second request would break a rate limit, so with one the scheduled retry has to do.
            let may_repeat = is_in_time && record.settings.rate_limit.is_none();
            match status_code {
                None if is_stale => connection = Connection::New,
                Some(401) if may_repeat && may_renew_token => may_renew_token = false,
                Some(400 | 401 | 403) if may_repeat && may_swap_signatures => {
                    may_swap_signatures = false;
                    new_secret_last = !new_secret_last;
                }
                _ => return Sent { attempts, outcome: Ok(outcome), new_secret_last },
            }
        }
    }

    async fn exchange(
        &self,
        endpoint: &Endpoint,
        destination: &HttpDestination,
        signed: Result<SignedRequest<'_>, Failure>,
        connection: Connection,
    ) -> Exchange {
        let started = Instant::now();
        match signed {
            Ok(signed) => {
                let reply = self.post(endpoint, destination, &signed, connection).await;
                Exchange { at: signed.at, signature: signed.signature, duration: started.elapsed(), reply }
            }
            Err(failure) => Exchange {
                at: Time::now(),
                signature: String::new(),
                duration: Duration::ZERO,
                reply: Err(failure),
            },
        }
    }

    /// One deadline covers every step: the token, the name, the connection, the request and the response.
    async fn post(
        &self,
        endpoint: &Endpoint,
        destination: &HttpDestination,
        signed: &SignedRequest<'_>,
        connection: Connection,
    ) -> Result<Reply, Failure> {
        let record = &endpoint.record;
        let client = self.clients.of(record, destination.tls.as_ref());
        let deadline = Deadline::after(endpoint.profile().definition.timeout);
        let token = match &record.credentials.oauth2 {
            Some(grant) => Some(Box::pin(self.tokens.get(record.key, grant, &client, deadline)).await?),
            None => None,
        };
        let bearer = token.as_ref().map(|token| &token.header);
        let casing = self.casings.of(endpoint).await;
        let request = http_request(destination, signed, bearer, casing);
        let reply = client.exchange(request, connection, deadline, RESPONSE_BYTES).await?;
        if let Some(token) = &token
            && reply.status == StatusCode::UNAUTHORIZED
        {
            token.retire();
        }
        Ok(reply.hiding(endpoint, bearer))
    }
}

impl Exchange {
    /// The exchange as the log keeps it, and as the rest of the worker sees it.
    fn conclude(self, endpoint: &Endpoint, trigger: Trigger) -> (Attempt, Outcome) {
        let mut attempt = Attempt {
            at: self.at,
            trigger,
            profile: endpoint.profile().fingerprint,
            revision: endpoint.record.revision,
            signature: self.signature,
            duration: self.duration,
            status_code: None,
            failure: None,
            response: None,
            truncated: false,
        };
        match self.reply {
            Ok(reply) => {
                let outcome = reply.outcome(&endpoint.profile().definition);
                attempt.status_code = Some(reply.status.as_u16());
                attempt.failure = reply.failure().map(|failure| (failure.cause, failure.message));
                attempt.truncated = reply.is_truncated;
                attempt.response = Some(reply.body);
                (attempt, outcome)
            }
            Err(failure) => {
                attempt.failure = Some((failure.cause, failure.message));
                (attempt, Outcome::unanswered(failure.cause))
            }
        }
    }
}

/// `casing` tells hyper how to spell the headers' names.
fn http_request(
    destination: &HttpDestination,
    signed: &SignedRequest<'_>,
    bearer: Option<&HeaderValue>,
    casing: http::Extensions,
) -> Request<Full<Bytes>> {
    /// Enough for the headers of any built-in profile, and for those that hyper adds.
    const USUAL_HEADERS: usize = 12;
    let mut headers = HeaderMap::with_capacity(USUAL_HEADERS + destination.headers.len());
    headers.extend(signed.headers().map(|(header, value)| (header.name.clone(), value)));
    headers.extend(destination.headers.iter().map(|(name, value)| (name.clone(), value.clone())));
    if let Some(bearer) = bearer {
        headers.insert(AUTHORIZATION, bearer.clone());
    }

    let mut request = Request::new(Full::new(signed.body.clone()));
    *request.method_mut() = Method::POST;
    *request.uri_mut() = destination.uri.clone();
    *request.headers_mut() = headers;
    *request.extensions_mut() = casing;
    request
}

/// Some servers hang up without an alert when renegotiation is declined.
fn with_renegotiation_advice(failure: Failure, endpoint: &Endpoint) -> Failure {
    if failure.cause != Cause::Closed || endpoint.record.credentials.client_certificate.is_none() {
        return failure;
    }
    let advice = tls_advice::RENEGOTIATION;
    Failure::new(Cause::Closed, format!("{failure} If it always does, {advice}."))
}
