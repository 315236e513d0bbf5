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
use http::{HeaderMap, HeaderValue, Request, StatusCode};
use http_body_util::Full;
use pombo_core::delivery::Cause;
use pombo_core::endpoint::{Endpoint, HttpDestination};
use pombo_core::profile::Profiles;
use pombo_core::request::SignedRequest;

use super::answer::{Answer, Connection};
use crate::dial::{Deadline, Dialler, Failure, TlsConfigs, tls_advice};
use casing::Casings;
use pools::Pools;

pub use reply::Reply;

/// How much of a response is read and logged.
const RESPONSE_BYTES: usize = 8 << 10;

pub struct HttpClient {
    pools: Pools,
    tokens: oauth::Tokens,
    casings: Casings,
}

impl HttpClient {
    pub async fn new(dialler: Arc<Dialler>, tls: TlsConfigs, profiles: &Profiles) -> anyhow::Result<Self> {
        Ok(Self {
            pools: Pools::new(dialler, tls),
            tokens: oauth::Tokens::default(),
            casings: Casings::new(profiles).await?,
        })
    }

    pub async fn send(
        &self,
        endpoint: &Endpoint,
        destination: &HttpDestination,
        signed: &SignedRequest<'_>,
        connection: Connection,
        deadline: Deadline,
    ) -> Result<Answer, Failure> {
        let record = &endpoint.record;
        let pool = self.pools.of(endpoint);
        let token = match &record.credentials.oauth2 {
            Some(grant) => Some(Box::pin(self.tokens.get(record.key, grant, &pool, deadline)).await?),
            None => None,
        };
        let bearer = token.as_ref().map(|token| &token.header);
        let casing = self.casings.of(endpoint).await;
        let request = http_request(endpoint, destination, signed, bearer, casing);
        let reply = pool.exchange(request, connection, deadline, RESPONSE_BYTES).await;
        let reply = reply.map_err(|failure| with_renegotiation_advice(failure, endpoint))?;
        if let Some(token) = &token
            && reply.status == StatusCode::UNAUTHORIZED
        {
            token.retire();
        }
        Ok(reply.hiding(endpoint, bearer).into_answer(endpoint))
    }

    /// Makes a request of a service that speaks HTTP, whose client has built it and reads its reply.
    pub async fn call(
        &self,
        endpoint: &Endpoint,
        request: Request<Full<Bytes>>,
        connection: Connection,
        deadline: Deadline,
    ) -> Result<Reply, Failure> {
        let reply = self.pools.of(endpoint).exchange(request, connection, deadline, RESPONSE_BYTES).await?;
        Ok(reply.hiding(endpoint, None))
    }
}

/// `casing` tells hyper how to spell the headers' names.
fn http_request(
    endpoint: &Endpoint,
    destination: &HttpDestination,
    signed: &SignedRequest<'_>,
    bearer: Option<&HeaderValue>,
    casing: http::Extensions,
) -> Request<Full<Bytes>> {
    /// Enough for the headers of any built-in profile, and for those that hyper adds.
    const USUAL_HEADERS: usize = 12;
    let mut headers = HeaderMap::with_capacity(USUAL_HEADERS + endpoint.headers.len());
    headers.extend(signed.headers().map(|header| (header.name, header.value)));
    headers.extend(endpoint.headers.iter().map(|(name, value)| (name.clone(), value.clone())));
    if let Some(bearer) = bearer {
        headers.insert(AUTHORIZATION, bearer.clone());
    }

    let mut request = Request::new(Full::new(signed.body.clone()));
    *request.method_mut() = destination.method.clone();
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
