//! Reads the parts of a request, and refuses a bad one with a [`Problem`].

use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use http_body_util::{BodyExt, LengthLimitError};
use pombo_core::{Invalid, json};
use serde::de::DeserializeOwned;

use crate::Problem;

/// The largest body of a management call.
pub const MAX_BODY_BYTES: usize = 2 << 20;
const READ_TIMEOUT: Duration = Duration::from_secs(60);

/// Reads a body of at most `limit` bytes, whatever its `Content-Type` says.
pub async fn read_body(mut body: Body, limit: usize) -> Result<Bytes, Problem> {
    let too_large =
        || Problem::new(StatusCode::PAYLOAD_TOO_LARGE, format!("the body is over {} MiB", limit >> 20));
    if body.size_hint().lower() > limit as u64 {
        // A client that is still writing when the connection closes sees a reset, and not the answer.
        tokio::spawn(tokio::time::timeout(Duration::from_secs(2), async move {
            while let Some(Ok(_)) = body.frame().await {}
        }));
        return Err(too_large());
    }
    match tokio::time::timeout(READ_TIMEOUT, http_body_util::Limited::new(body, limit).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(error)) => {
            Err(Problem::new(StatusCode::BAD_REQUEST, format!("the body was cut short: {error}")))
        }
        Err(_) => Err(Problem::new(StatusCode::REQUEST_TIMEOUT, "the body took too long to arrive")),
    }
}

/// A JSON object. An empty body is `{}`, for the calls whose fields are all optional.
pub struct JsonBody<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequest<S> for JsonBody<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        let body = read_body(request.into_body(), MAX_BODY_BYTES).await?;
        Ok(Self(json::decode(if body.is_empty() { b"{}" } else { &body })?))
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        // No value here holds a space, and people paste `+03:00` and `a+b` without encoding them.
        let query = parts.uri.query().unwrap_or_default().replace('+', "%2B");
        let pairs = serde_urlencoded::Deserializer::new(url::form_urlencoded::parse(query.as_bytes()));
        serde_path_to_error::deserialize(pairs)
            .map(Self)
            .map_err(|error| Invalid::new(error.path().to_string().trim_matches('.'), error.inner()).into())
    }
}

/// Path parameters. A NUL is refused here, since Postgres cannot compare with one.
pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        if parts.uri.path().contains("%00") {
            return Err(Invalid::new("", "the path holds a NUL").into());
        }
        match axum::extract::Path::from_request_parts(parts, state).await {
            Ok(axum::extract::Path(path)) => Ok(Self(path)),
            Err(rejection) => Err(Problem::new(rejection.status(), rejection.body_text())),
        }
    }
}
