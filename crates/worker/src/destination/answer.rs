//! What the client for any kind of destination is told, and what it gives back.

use pombo_core::delivery::{Cause, Outcome};

use crate::dial::Failure;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Connection {
    Pooled,
    /// The last request met a pooled connection that the receiver had closed.
    New,
}

/// A receiver's answer to one request.
pub struct Answer {
    pub outcome: Outcome,
    /// What is wrong, in words for the log. `None` on success.
    pub failure: Option<Failure>,
    pub objection: Option<Objection>,
    /// Where the protocol has one.
    pub status_code: Option<u16>,
    /// What the receiver said, with the endpoint's credentials masked.
    pub body: Vec<u8>,
    pub is_truncated: bool,
}

impl Answer {
    /// What a broker, a queue or a bucket answered. `refusal` is in Pombo's own words, and `said` in the service's.
    pub fn of_service(outcome: Outcome, refusal: Option<String>, said: Vec<u8>) -> Self {
        Self {
            outcome,
            failure: refusal.map(|message| Failure::new(Cause::Service, message)),
            objection: None,
            status_code: None,
            body: said,
            is_truncated: false,
        }
    }
}

/// What a receiver may have objected to, that another request could put right at once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Objection {
    /// The client has dropped the token, so the next request gets a new one.
    TokenOrSignature,
    Signature,
}
