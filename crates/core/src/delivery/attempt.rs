//! One request to a receiver: why it was made, and what came of it.

use std::time::Duration;

use super::named_enum::named_enum;
use crate::Time;
use crate::endpoint::Endpoint;

named_enum! {
    /// What an attempt was made for.
    pub enum Trigger {
        /// The first attempt, or a retry.
        Schedule,
        /// A resend, or a test event.
        Manual,
        /// A check for recovery while the circuit breaker is open.
        Probe,
    }
}

named_enum! {
    /// Why an attempt failed.
    pub enum Cause { Status, Redirect, Timeout, Dns, Blocked, Refused, Connect, Tls, Closed, Oauth, Template, Challenge, Service }
}

impl Cause {
    /// Whether the error of such an attempt quotes the receiver, and so can repeat the event's payload. A redirect's
    /// error has its Location.
    pub fn quotes_receiver(self) -> bool {
        self == Self::Redirect
    }
}

/// An attempt as the log keeps it, for people to read.
#[derive(Clone)]
pub struct Attempt {
    pub at: Time,
    pub trigger: Trigger,
    /// The profile's fingerprint. With `revision`, `at` and `signature`, it lets the log rebuild the request.
    pub profile: i64,
    /// The endpoint's revision.
    pub revision: i32,
    pub signature: String,
    pub duration: Duration,
    pub status_code: Option<u16>,
    /// The cause, and the same in words. `None` on success.
    pub failure: Option<(Cause, String)>,
    pub response: Option<Vec<u8>>,
    /// The response went on past the part that is kept.
    pub truncated: bool,
}

impl Attempt {
    /// An attempt that begins now, and has yet to be filled in.
    pub fn blank(endpoint: &Endpoint, trigger: Trigger) -> Self {
        Self {
            at: Time::now(),
            trigger,
            profile: endpoint.profile().fingerprint,
            revision: endpoint.record.revision,
            signature: String::new(),
            duration: Duration::ZERO,
            status_code: None,
            failure: None,
            response: None,
            truncated: false,
        }
    }

    pub fn cause(&self) -> Option<Cause> {
        self.failure.as_ref().map(|(cause, _)| *cause)
    }
}

/// What an attempt says about the receiver, in the terms of no protocol. Retries, health and scheduling read only
/// this, so each kind of destination has just to translate its own answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Accepted,
    /// This one request failed, which says nothing against the receiver.
    Rejected,
    /// The receiver works, and asks for a pause.
    Throttled {
        retry_after: Duration,
    },
    /// The receiver is down, and may have said for how long.
    Unavailable {
        retry_after: Option<Duration>,
    },
    TimedOut,
    /// The receiver wants no more requests, and the endpoint's profile takes it at its word.
    Gone,
}

impl Outcome {
    /// The outcome of a request that got no answer.
    pub fn unanswered(cause: Cause) -> Self {
        match cause {
            Cause::Timeout => Self::TimedOut,
            Cause::Dns | Cause::Refused | Cause::Connect | Cause::Tls | Cause::Closed => {
                Self::Unavailable { retry_after: None }
            }
            Cause::Status
            | Cause::Redirect
            | Cause::Blocked
            | Cause::Oauth
            | Cause::Template
            | Cause::Challenge
            | Cause::Service => Self::Rejected,
        }
    }

    pub fn is_outage(self) -> bool {
        matches!(self, Self::Unavailable { .. } | Self::TimedOut)
    }

    pub fn retry_after(self) -> Option<Duration> {
        match self {
            Self::Throttled { retry_after } => Some(retry_after),
            Self::Unavailable { retry_after } => retry_after,
            Self::Accepted | Self::Rejected | Self::TimedOut | Self::Gone => None,
        }
    }
}
