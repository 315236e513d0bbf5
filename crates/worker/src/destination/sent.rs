//! What came of sending one delivery.

use pombo_core::delivery::{Attempt, Outcome};

use crate::dial::Fault;

pub struct OwnFault {
    pub fault: Fault,
    pub message: String,
}

pub struct Sent {
    /// One request, or more if a refusal could be put right at once.
    pub attempts: Vec<Attempt>,
    /// The outcome of the last request, or the fault on our side that kept it from being made or answered. Such a
    /// request is not among `attempts`.
    pub outcome: Result<Outcome, OwnFault>,
    /// The order of the signatures in the last request.
    pub new_secret_last: bool,
}
