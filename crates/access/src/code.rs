//! The stable names of problems.

use axum::http::StatusCode;
use serde::Serialize;
use strum::{IntoStaticStr, VariantArray};
use utoipa::ToSchema;

/// What kind of problem it is. A code keeps its meaning, while `detail` may be reworded. More may be added, so treat
/// an unknown one by its status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = ProblemCode)]
pub enum Code {
    Malformed,
    Unauthorized,
    Forbidden,
    NotFound,
    MethodNotAllowed,
    TimedOut,
    Conflict,
    IdTaken,
    LimitReached,
    DeliveryEnded,
    EndpointDeleted,
    EventErased,
    EventRetracted,
    OverlapRunning,
    TenantDeleted,
    UrlUnverified,
    TooLarge,
    Invalid,
    NotInPlan,
    SchemaMismatch,
    UrlNotAllowed,
    RateLimited,
    Internal,
    Unavailable,
}

impl Code {
    pub fn status(self) -> StatusCode {
        match self {
            Self::Malformed => StatusCode::BAD_REQUEST,
            Self::Unauthorized => StatusCode::UNAUTHORIZED,
            Self::Forbidden => StatusCode::FORBIDDEN,
            Self::NotFound => StatusCode::NOT_FOUND,
            Self::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
            Self::TimedOut => StatusCode::REQUEST_TIMEOUT,
            Self::Conflict
            | Self::IdTaken
            | Self::LimitReached
            | Self::DeliveryEnded
            | Self::EndpointDeleted
            | Self::EventErased
            | Self::EventRetracted
            | Self::OverlapRunning
            | Self::TenantDeleted
            | Self::UrlUnverified => StatusCode::CONFLICT,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Invalid | Self::NotInPlan | Self::SchemaMismatch | Self::UrlNotAllowed => {
                StatusCode::UNPROCESSABLE_ENTITY
            }
            Self::RateLimited => StatusCode::TOO_MANY_REQUESTS,
            Self::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            Self::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        }
    }

    /// The code of a problem that has no more to say than its status.
    pub(crate) fn general(status: StatusCode) -> Self {
        const GENERAL: [Code; 10] = [
            Code::Unauthorized,
            Code::Forbidden,
            Code::NotFound,
            Code::MethodNotAllowed,
            Code::TimedOut,
            Code::Conflict,
            Code::TooLarge,
            Code::Invalid,
            Code::RateLimited,
            Code::Unavailable,
        ];
        let otherwise = if status.is_client_error() { Self::Malformed } else { Self::Internal };
        GENERAL.into_iter().find(|code| code.status() == status).unwrap_or(otherwise)
    }
}
