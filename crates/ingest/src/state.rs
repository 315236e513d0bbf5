//! What the HTTP routes share.

use std::sync::Arc;

use axum::http::StatusCode;
use pombo_access::{Authenticator, BodyBudget, Problem, RateLimit};
use pombo_core::event::{MAX_BATCH_BYTES, MAX_EVENT_BYTES};
use pombo_core::{Invalid, TenantId};

use crate::metrics::{Counts, Metrics};
use crate::services::Ingest;
use crate::submission::{Accepted, Refusal, Verdict};
use crate::writer::Writer;

/// Requests a second for each tenant, from keys that are confined to it.
const TENANT_RATE: u32 = 2000;
/// Requests a second for each inbound connection.
const CONNECTION_RATE: u32 = 100;

pub(crate) type Answer<T> = Result<(StatusCode, axum::Json<T>), Problem>;

#[derive(Clone)]
pub struct HttpState(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub ingest: Ingest,
    pub writer: Writer,
    /// A body takes about four times its size on its way to Postgres.
    pub single_bodies: BodyBudget,
    pub batch_bodies: BodyBudget,
    pub inbound_bodies: BodyBudget,
    pub counts: Counts,
    pub inbound_counts: Counts,
    pub tenant_rate: RateLimit<TenantId>,
    pub connection_rate: RateLimit<String>,
}

impl HttpState {
    pub(crate) fn new(ingest: Ingest, writer: Writer, metrics: &Metrics) -> Self {
        Self(Arc::new(Shared {
            ingest,
            writer,
            single_bodies: BodyBudget::new(MAX_EVENT_BYTES, 12 << 20),
            batch_bodies: BodyBudget::new(MAX_BATCH_BYTES, 24 << 20),
            inbound_bodies: BodyBudget::new(MAX_EVENT_BYTES, 8 << 20),
            counts: metrics.source("http"),
            inbound_counts: metrics.source("inbound"),
            tenant_rate: RateLimit::per_second(TENANT_RATE),
            connection_rate: RateLimit::per_second(CONNECTION_RATE),
        }))
    }
}

/// Counts a verdict, and makes a problem of a refusal. `locate` says where in the request the event with an index is.
pub(crate) fn conclude(
    verdict: Verdict,
    counts: &Counts,
    locate: fn(usize, Invalid) -> Invalid,
) -> Result<Vec<Accepted>, Problem> {
    match verdict {
        Ok(results) => {
            counts.add(&results);
            Ok(results)
        }
        Err(Refusal::Invalid { index, cause }) => {
            counts.rejected.inc();
            Err(locate(index, cause).into())
        }
        Err(Refusal::Unstorable(cause)) => {
            counts.rejected.inc();
            Err(Invalid::new("", format!("the database cannot store this: {cause}")).into())
        }
        Err(Refusal::KeyRevoked) => Err(Authenticator::refusal()),
        Err(Refusal::OverBudget) => Err(Problem::unavailable("intake")),
    }
}
