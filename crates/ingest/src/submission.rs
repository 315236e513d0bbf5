//! What is handed to ingest to be stored, and what becomes of it.

use pombo_core::event::NewEvent;
use pombo_core::tenant::Tenant;
use pombo_core::{EndpointKey, Invalid};
use serde::Serialize;
use utoipa::ToSchema;

/// Events that are stored together or not at all.
pub struct Submission {
    pub events: Vec<NewEvent>,
    /// A key that was trusted from memory, and must still exist.
    pub api_key: Option<String>,
    /// For each event, the endpoints that want it, if they have been found beforehand.
    pub matches: Option<Vec<Matches>>,
}

/// The endpoints that an event goes to.
#[derive(Clone)]
pub struct Matches {
    pub wanting: Vec<EndpointKey>,
    /// Endpoints whose settings this process cannot use. A worker decides whether they want the event.
    pub unusable: Vec<EndpointKey>,
}

impl Matches {
    pub fn find(tenant: &Tenant, NewEvent { stamp, event, .. }: &NewEvent) -> Self {
        let wanting = tenant.wanting(*stamp, event).iter().map(|endpoint| endpoint.record.key).collect();
        let unusable =
            if tenant.plan.allows(&event.event_type) { tenant.unusable.clone() } else { Vec::new() };
        Self { wanting, unusable }
    }

    pub fn count(&self) -> usize {
        self.wanting.len() + self.unusable.len()
    }
}

impl From<NewEvent> for Submission {
    fn from(event: NewEvent) -> Self {
        Self { events: vec![event], api_key: None, matches: None }
    }
}

/// An event that is safely stored.
#[derive(Debug, Serialize, ToSchema)]
pub struct Accepted {
    pub id: String,
    /// The tenant already had this event, so nothing was added.
    pub duplicate: bool,
    /// How many deliveries this request created.
    pub deliveries: usize,
}

#[derive(Debug)]
pub enum Refusal {
    Invalid {
        index: usize,
        cause: Invalid,
    },
    KeyRevoked,
    /// A tenant is over its budget in this batch. The submission can come again with its `matches`.
    OverBudget,
    /// Postgres refuses the submission, and always will.
    Unstorable(String),
}

pub type Verdict = Result<Vec<Accepted>, Refusal>;
