//! One delivery, in this worker's hands.

use std::sync::Arc;
use std::time::{Duration, Instant};

use pombo_broker::Receipt;
use pombo_core::endpoint::Endpoint;
use pombo_core::event::Event;
use pombo_core::tenant::Tenant;
use pombo_core::{EndpointKey, TenantId};
use pombo_store::waiting::{DueEndpoint, WaitingRow};

/// What a consumer or the poll for held deliveries hands to the dispatcher.
#[derive(Default)]
pub struct Arrivals {
    pub jobs: Vec<Job>,
    pub due_endpoints: Vec<DueEndpoint>,
}

/// What the scheduler starts as one request.
pub enum Work {
    Single(Job),
    /// One or more jobs of an endpoint that takes batches.
    Batch(Vec<Job>),
}

impl Work {
    pub fn jobs(&self) -> &[Job] {
        match self {
            Self::Single(job) => std::slice::from_ref(job),
            Self::Batch(jobs) => jobs,
        }
    }

    pub fn into_jobs(self) -> Vec<Job> {
        match self {
            Self::Single(job) => vec![job],
            Self::Batch(jobs) => jobs,
        }
    }
}

pub struct Job {
    pub tenant: TenantId,
    /// The attempt needs the tenant's settings at this version or later.
    pub tenant_version: i64,
    pub row: WaitingRow,
    pub event_bytes: usize,
    /// The memory that the scheduler sets aside for the job's event and body.
    pub reserved_bytes: usize,
    /// `None` until the event is read from Postgres.
    pub event: Option<Arc<Event>>,
    pub origin: Origin,
}

pub enum Origin {
    /// A message of a work queue. The job arrives without a lease.
    Queued(Queued),
    /// A claim of held rows. The job arrives with a lease.
    Leased(Leased),
}

pub struct Queued {
    /// The job's message is acked when the last of its jobs drops this.
    pub receipt: Option<Arc<Receipt>>,
    /// For a first attempt: until when its request may start without a claim.
    pub skip_claim_until: Option<Instant>,
    /// The work queue was near its limit of unacked messages.
    pub is_hurried: bool,
}

pub struct Leased {
    /// From just before the lease began.
    pub claimed_at: Instant,
    /// When the endpoint's rate limit lets the request start.
    pub start_at: Instant,
    /// How many of the delivery's scheduled attempts have failed.
    pub failures: usize,
    /// The job is a resend or a test event.
    pub is_manual: bool,
    /// Nobody has checked yet that the endpoint wants the event.
    pub is_unmatched: bool,
    /// The endpoint's gate was not open, so the job was claimed under its lock and within its limits. The job counts
    /// against those until it is recorded.
    pub is_paced: bool,
    /// Which of its claim's batches the job is in, if the endpoint takes batches.
    pub batch: Option<i32>,
    /// How long the delivery had been due, pauses aside.
    pub waited: Duration,
}

impl Job {
    pub fn endpoint(&self) -> EndpointKey {
        self.row.delivery.endpoint
    }

    pub fn is_manual(&self) -> bool {
        matches!(&self.origin, Origin::Leased(leased) if leased.is_manual)
    }

    pub fn is_paced(&self) -> bool {
        matches!(&self.origin, Origin::Leased(leased) if leased.is_paced)
    }

    pub fn batch(&self) -> Option<i32> {
        if let Origin::Leased(leased) = &self.origin { leased.batch } else { None }
    }

    pub fn is_unmatched(&self) -> bool {
        matches!(&self.origin, Origin::Leased(leased) if leased.is_unmatched)
    }

    /// The most memory that the event, and the body that this endpoint gets of it, take during a request.
    pub fn bytes_for(&self, tenant: &Tenant, endpoint: &Endpoint) -> usize {
        let event_type = self.event.as_ref().map(|event| event.event_type.as_str());
        self.event_bytes + tenant.largest_body(endpoint, event_type, self.event_bytes)
    }

    /// Sets [`Self::reserved_bytes`]. If the tenant is not loaded yet, the body is taken to be as large as the event.
    pub fn reserve_memory(&mut self, tenant: Option<&Arc<Tenant>>) {
        self.reserved_bytes =
            match tenant.and_then(|tenant| Some((tenant, tenant.endpoint(self.endpoint())?))) {
                Some((tenant, endpoint)) => self.bytes_for(tenant, endpoint),
                None => 2 * self.event_bytes,
            };
    }

    /// Lets the job's message be acked, as far as this job is concerned.
    pub fn release_receipt(&mut self) {
        if let Origin::Queued(queued) = &mut self.origin {
            queued.receipt = None;
        }
    }
}
