//! Errors as RFC 9457 problems.

use std::fmt::Display;
use std::time::Duration;

use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use pombo_core::{Fault, Invalid, Json};
use serde::Serialize;
use utoipa::ToSchema;

use crate::Code;

/// Why a request was refused.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Problem {
    /// Always `about:blank`: `code` says what kind of problem it is.
    r#type: &'static str,
    pub title: &'static str,
    pub status: u16,
    pub code: Code,
    pub detail: String,
    /// The field at fault, such as `events[3].type`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub field: Option<String>,
    #[serde(skip)]
    retry_after_seconds: Option<u32>,
}

impl Problem {
    pub fn new(status: StatusCode, detail: impl Display) -> Self {
        Self {
            r#type: "about:blank",
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            code: Code::general(status),
            detail: detail.to_string(),
            field: None,
            retry_after_seconds: None,
        }
    }

    pub fn of(code: Code, detail: impl Display) -> Self {
        Self { code, ..Self::new(code.status(), detail) }
    }

    pub fn unauthorized(detail: impl Display) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, detail)
    }

    pub fn not_found(what: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, format!("there is no such {what}"))
    }

    pub fn unavailable(service: &str) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, format!("{service} is unavailable; try again"))
            .retry_after(Duration::from_secs(2))
    }

    pub fn retry_after(self, wait: Duration) -> Self {
        Self { retry_after_seconds: Some(wait.as_secs_f32().ceil().max(1.0) as u32), ..self }
    }

    /// What goes with the problem, whatever form its body has.
    pub fn headers(&self) -> HeaderMap {
        let mut headers = HeaderMap::new();
        if let Some(seconds) = self.retry_after_seconds {
            headers.insert(RETRY_AFTER, seconds.into());
        }
        if self.status == StatusCode::UNAUTHORIZED {
            headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        headers
    }

    pub fn status_code(&self) -> StatusCode {
        StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }
}

impl From<Invalid> for Problem {
    fn from(invalid: Invalid) -> Self {
        let code = match invalid.fault {
            Fault::Syntax => Code::Malformed,
            Fault::TooLarge => Code::TooLarge,
            Fault::Rule => Code::Invalid,
            Fault::NotInPlan => Code::NotInPlan,
            Fault::SchemaMismatch => Code::SchemaMismatch,
            Fault::UrlNotAllowed => Code::UrlNotAllowed,
            Fault::Conflict => Code::Conflict,
            Fault::IdTaken => Code::IdTaken,
            Fault::Limit => Code::LimitReached,
        };
        let problem = Self::of(code, &invalid);
        Self { field: Some(invalid.field).filter(|field| !field.is_empty()), ..problem }
    }
}

/// The cause goes to the log, and not to the caller.
impl From<pombo_store::Error> for Problem {
    fn from(error: pombo_store::Error) -> Self {
        tracing::error!(%error, "a request failed");
        if error.is_outage() {
            Self::unavailable("the database")
        } else if matches!(error, pombo_store::Error::Pack(_) | pombo_store::Error::Bucket(_)) {
            Self::unavailable("the store of older payloads")
        } else {
            Self::new(
                StatusCode::INTERNAL_SERVER_ERROR,
                "the request failed on our side; the log has the cause",
            )
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let content_type = [(CONTENT_TYPE, HeaderValue::from_static("application/problem+json"))];
        let mut response =
            (self.status_code(), self.headers(), content_type, Json::of(&self).into_string()).into_response();
        // The portal takes the problem from here, and makes a page of it.
        response.extensions_mut().insert(self);
        response
    }
}
