//! Reads the parts of a request, and refuses a bad one with a [`Problem`].

use std::sync::LazyLock;

use axum::body::Body;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName, HeaderValue};
use pombo_core::ids::MAX_NAME_LENGTH;
use pombo_core::{Fault, Invalid, json};
use serde::de::DeserializeOwned;

use crate::{BodyBudget, Problem};

/// The largest body of a management call.
pub const MAX_BODY_BYTES: usize = 2 << 20;

static CALLS: LazyLock<BodyBudget> = LazyLock::new(|| BodyBudget::new(MAX_BODY_BYTES, 16 << 20));
/// Forms have a budget apart from the calls, since anyone can post the form that signs in.
static FORMS: LazyLock<BodyBudget> = LazyLock::new(|| BodyBudget::new(MAX_BODY_BYTES, 16 << 20));

pub async fn read_form_body(body: Body) -> Result<Vec<u8>, Problem> {
    Ok(FORMS.read(body, None).await?.0)
}

async fn read_call_body(request: Request) -> Result<Vec<u8>, Problem> {
    let (parts, body) = request.into_parts();
    read_body(&parts, body).await
}

/// Reads the body of a management call.
pub async fn read_body(parts: &Parts, body: Body) -> Result<Vec<u8>, Problem> {
    let caller = parts.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
    Ok(CALLS.read(body, caller).await?.0)
}

/// A JSON object. No body at all is refused: a script that forgot it must not act on everything, or blank a thing.
pub struct JsonBody<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequest<S> for JsonBody<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        let body = read_call_body(request).await?;
        if body.is_empty() {
            let message = "the body is empty: send a JSON object, or `{}` to leave every field out";
            return Err(Invalid::new("", message).because(Fault::Syntax).into());
        }
        Ok(Self(json::decode(&body)?))
    }
}

/// Like [`JsonBody`], for a call that has one target and harmless defaults, where no body is as good as `{}`.
pub struct OptionalJsonBody<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequest<S> for OptionalJsonBody<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        let body = read_call_body(request).await?;
        Ok(Self(json::decode(if body.is_empty() { b"{}" } else { &body })?))
    }
}

/// The header with which a caller marks its tries at one call. A blank one is as good as none.
pub struct IdempotencyKey(pub Option<HeaderValue>);

impl IdempotencyKey {
    pub const HEADER: &str = "Idempotency-Key";

    pub fn of(headers: &HeaderMap) -> Result<Self, Invalid> {
        let key = headers.get(HeaderName::from_static("idempotency-key")).filter(|key| !key.is_empty());
        if key.is_some_and(|key| key.len() > MAX_NAME_LENGTH) {
            return Err(Invalid::new(Self::HEADER, format!("is longer than {MAX_NAME_LENGTH} characters")));
        }
        Ok(Self(key.cloned()))
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        self.0.as_ref().map(HeaderValue::as_bytes)
    }
}

impl<S: Sync> FromRequestParts<S> for IdempotencyKey {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        Ok(Self::of(&parts.headers)?)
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
