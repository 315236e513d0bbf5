//! One delivery, in this worker's hands.

use std::sync::Arc;
use std::time::{Duration, Instant};

use pombo_broker::Receipt;
use pombo_core::TenantId;
use pombo_core::endpoint::Endpoint;
use pombo_core::event::Event;
use pombo_core::tenant::Tenant;
use pombo_store::waiting::Ticket;

/// A request starts within this of its lease, or not at all.
pub const START_WITHIN: Duration = Duration::from_secs(2);
/// A second request for the same attempt starts within this of the first.
pub const REPEAT_WITHIN: Duration = Duration::from_secs(2);

/// Outlasts any request that is made under it, so it needs no renewing, and whoever takes the delivery over has
/// waited out its predecessor's timeout.
pub fn lease_for(endpoint: &Endpoint) -> Duration {
    START_WITHIN + REPEAT_WITHIN + endpoint.profile().definition.timeout + Duration::from_secs(1)
}

/// The most that an event of this size, and the body that is made of it, take during a request.
pub fn request_bytes(endpoint: Option<&Endpoint>, event_bytes: usize) -> usize {
    event_bytes + endpoint.map_or(event_bytes, |endpoint| endpoint.format.largest_body(event_bytes))
}

pub struct Job {
    pub tenant: TenantId,
    /// The tenant's version is at least this.
    pub version: i64,
    pub ticket: Ticket,
    /// The event's size.
    pub bytes: usize,
    /// The bytes that its slots were counted for: those of its event and of its body.
    pub reserved_bytes: usize,
    /// `None` until it is read from Postgres.
    pub event: Option<Arc<Event>>,
    pub origin: Origin,
}

pub enum Origin {
    /// A work queue. Its row is not leased yet.
    Queue {
        /// Given up once Postgres answers for the job.
        receipt: Option<Arc<Receipt>>,
        /// Until when it may start without a lease.
        fresh_until: Option<Instant>,
        /// The queue is close to its limit of unacked messages.
        is_crowded: bool,
    },
    /// The held rows, under a lease.
    Held {
        leased_at: Instant,
        /// Its slot in the endpoint's rate.
        start_at: Instant,
        failures: usize,
        is_manual: bool,
        /// Nobody has checked yet that the endpoint wants the event.
        is_unmatched: bool,
        is_paced: bool,
        waited: Duration,
    },
}

impl Job {
    /// Sets [`Self::reserved_bytes`] from its tenant, if that is at hand.
    pub fn reserve_for(&mut self, tenant: Option<&Arc<Tenant>>) {
        let endpoint = tenant.and_then(|tenant| tenant.endpoint(self.ticket.delivery.endpoint));
        self.reserved_bytes = request_bytes(endpoint.map(Arc::as_ref), self.bytes);
    }

    pub fn is_manual(&self) -> bool {
        matches!(self.origin, Origin::Held { is_manual: true, .. })
    }

    /// It was taken within the endpoint's fleet-wide limits, and counts against them until it is recorded.
    pub fn is_paced(&self) -> bool {
        matches!(self.origin, Origin::Held { is_paced: true, .. })
    }

    pub fn release_receipt(&mut self) {
        if let Origin::Queue { receipt, .. } = &mut self.origin {
            *receipt = None;
        }
    }
}
