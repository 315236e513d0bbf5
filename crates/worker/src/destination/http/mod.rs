//! The client for HTTP destinations.
//!
//! This is hyper's own pooled client, which follows no redirect, reads no proxy from the environment and
//! decompresses nothing. It speaks only HTTP/1.1: on a shared HTTP/2 connection, one endpoint's hanging requests
//! would use up the streams of every other endpoint on that host.

mod casing;
mod charset;
mod connector;
mod exchange;
mod oauth;
mod pools;
mod reply;
mod retry_after;
mod tap;

use std::sync::Arc;

use bytes::Bytes;
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue, Method, Request, StatusCode};
use http_body_util::Full;
use pombo_core::delivery::Cause;
use pombo_core::endpoint::{Endpoint, HttpDestination};
use pombo_core::profile::Profiles;
use pombo_core::request::SignedRequest;

use super::answer::{Answer, Connection};
use crate::dial::{Deadline, Dialler, Failure, tls_advice};
use casing::Casings;
use pools::Pools;

/// How much of a response is read and logged.
const RESPONSE_BYTES: usize = 8 << 10;

pub struct HttpClient {
    pools: Pools,
    tokens: oauth::Tokens,
    casings: Casings,
}

impl HttpClient {
    pub async fn new(dialler: Arc<Dialler>, profiles: &Profiles) -> anyhow::Result<Self> {
        Ok(Self {
            pools: Pools::new(dialler)?,
            tokens: oauth::Tokens::default(),
            casings: Casings::new(profiles).await?,
        })
    }

    pub async fn post(
        &self,
        endpoint: &Endpoint,
        destination: &HttpDestination,
        signed: &SignedRequest<'_>,
        connection: Connection,
        deadline: Deadline,
    ) -> Result<Answer, Failure> {
        let record = &endpoint.record;
        let pool = self.pools.of(record, destination.tls.as_ref());
        let token = match &record.credentials.oauth2 {
            Some(grant) => Some(Box::pin(self.tokens.get(record.key, grant, &pool, deadline)).await?),
            None => None,
        };
        let bearer = token.as_ref().map(|token| &token.header);
        let casing = self.casings.of(endpoint).await;
        let request = http_request(destination, signed, bearer, casing);
        let reply = pool.exchange(request, connection, deadline, RESPONSE_BYTES).await;
        let reply = reply.map_err(|failure| with_renegotiation_advice(failure, endpoint))?;
        if let Some(token) = &token
            && reply.status == StatusCode::UNAUTHORIZED
        {
            token.retire();
        }
        Ok(reply.hiding(endpoint, bearer).into_answer(&endpoint.profile().definition))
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
    Failure { message: format!("{failure} If it always does, {advice}."), ..failure }
}
