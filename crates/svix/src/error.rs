//! Pombo's problems, with the statuses, codes and bodies that Svix's SDKs expect.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use pombo_access::{Code, Problem};
use pombo_core::Invalid;
use serde::Serialize;
use utoipa::ToSchema;

pub type Result<T, E = Error> = std::result::Result<T, E>;

pub struct Error {
    problem: Problem,
    /// Takes the place of the code that the problem would get.
    code: Option<&'static str>,
}

#[derive(Serialize, ToSchema)]
pub struct HttpErrorOut {
    code: &'static str,
    #[schema(value_type = Value)]
    detail: Detail,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Detail {
    Text(String),
    Fields([Field; 1]),
}

#[derive(Serialize)]
struct Field {
    loc: Vec<String>,
    msg: String,
    r#type: &'static str,
}

/// The query parameters that a problem can be about. Any other field is in the body.
const PARAMETERS: [&str; 10] = [
    "limit",
    "iterator",
    "order",
    "before",
    "after",
    "status",
    "status_code_class",
    "channel",
    "with_content",
    "get_if_exists",
];

impl Error {
    pub fn new(status: StatusCode, code: &'static str, detail: &str) -> Self {
        Self { problem: Problem::new(status, detail), code: Some(code) }
    }

    /// Gives a conflict a code of its own.
    pub fn conflict_as(code: &'static str, problem: Problem) -> Self {
        Self { code: (problem.code == Code::Conflict).then_some(code), problem }
    }

    fn status_and_code(&self) -> (StatusCode, &'static str) {
        let status = self.problem.status_code();
        match (self.code, self.problem.code) {
            (Some(code), _) => (status, code),
            (_, Code::Malformed) => (StatusCode::UNPROCESSABLE_ENTITY, "validation"),
            _ if status == StatusCode::UNPROCESSABLE_ENTITY => (status, "validation"),
            (_, Code::LimitReached) => (StatusCode::BAD_REQUEST, "limit_reached"),
            (_, Code::EventErased) => (StatusCode::BAD_REQUEST, "missing_payload"),
            (_, Code::Unauthorized) => (status, "authentication_failed"),
            (_, Code::Forbidden) => (status, "insufficient access"),
            (_, Code::TooLarge) => (status, "payload_too_large"),
            (_, Code::Internal) => (status, "server_error"),
            (_, code) => (status, code.into()),
        }
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self { problem, code: None }
    }
}

impl From<Invalid> for Error {
    fn from(invalid: Invalid) -> Self {
        Problem::from(invalid).into()
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let (status, code) = self.status_and_code();
        let headers = self.problem.headers();
        let Problem { detail, field, .. } = self.problem;
        let detail = if status == StatusCode::UNPROCESSABLE_ENTITY {
            Detail::Fields([Field { loc: place_of(field.as_deref()), msg: detail, r#type: "value_error" }])
        } else {
            Detail::Text(detail)
        };
        (status, headers, axum::Json(HttpErrorOut { code, detail })).into_response()
    }
}

fn is_parameter(field: Option<&str>) -> bool {
    field.is_some_and(|field| PARAMETERS.contains(&field))
}

fn place_of(field: Option<&str>) -> Vec<String> {
    let part = if is_parameter(field) { "query" } else { "body" };
    let names =
        field.into_iter().flat_map(|field| field.split(['.', '[', ']'])).filter(|name| !name.is_empty());
    let in_svix = |name| match name {
        "event_types" => "eventTypes",
        "rate_limit" => "throttleRate",
        "deliver_at" => "deliverAt",
        "user" => "sessionId",
        "feature_flags" => "featureFlags",
        "data" => "payload",
        "type" => "eventType",
        same => same,
    };
    [part].into_iter().chain(names.map(in_svix)).map(str::to_owned).collect()
}

/// For the problems of the extractors and the middleware that Pombo's own API shares.
pub async fn translate(mut response: Response) -> Response {
    match response.extensions_mut().remove::<Problem>() {
        // Svix gives a 400 for a query that it cannot parse.
        Some(problem) if is_parameter(problem.field.as_deref()) => {
            Error::new(StatusCode::BAD_REQUEST, "generic_error", &problem.detail).into_response()
        }
        Some(problem) => Error::from(problem).into_response(),
        None => response,
    }
}
