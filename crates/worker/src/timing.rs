//! The times that keep two workers from sending one delivery at once, and the relations that they must keep.
//!
//! A wrong value here can repeat a request. It cannot lose a delivery, since none of these times removes a row.

use std::time::Duration;

use pombo_core::delivery::RATE_LOOKAHEAD;
use pombo_core::endpoint::Endpoint;
use pombo_core::job::EXPRESS_WAIT;

// A request under a lease:
//
//     claim ── START_WITHIN ──▶ sending begins ── REQUESTS_WITHIN ──▶ last request ── timeout ──▶ record

/// Sending begins within this of the claim, or not at all.
pub const START_WITHIN: Duration = Duration::from_secs(2);
/// Requests start within this of the sending's beginning. Only a repeat does not start at once, and a large body that
/// waits to be signed.
pub const REQUESTS_WITHIN: Duration = Duration::from_secs(2);
const RECORD_WITHIN: Duration = Duration::from_secs(1);

/// A lease outlasts any request that is made under it. So it needs no renewing, and a worker that takes the delivery
/// over has waited out its predecessor's timeout.
pub fn lease_for(endpoint: &Endpoint) -> Duration {
    START_WITHIN + REQUESTS_WITHIN + endpoint.profile().definition.timeout + RECORD_WITHIN
}

// A first attempt without a claim:
//
//     accepted ── MAX_CHECKED_AGE ──▶ row checked ── CHECK_HOLDS_FOR ──▶ sending ── LATE_CLAIM_AFTER ──▶ claim
//
// The row is still queued meanwhile, so all of that, and the write, must be over before the sweeper would hold it.

/// An older job always claims its row.
pub const MAX_CHECKED_AGE: Duration = Duration::from_secs(4);
/// Sending without a claim begins within this of the row being accepted or checked. So a pause, a cancel or an erasure
/// can miss a delivery that begins this long after it.
pub const CHECK_HOLDS_FOR: Duration = Duration::from_secs(1);
/// A request without a claim that takes longer than this claims its row after all.
pub const LATE_CLAIM_AFTER: Duration = Duration::from_secs(1);
const SLOWEST_WRITE: Duration = Duration::from_secs(4);

/// The sweeper takes a job for lost once it is this long overdue.
pub const LOST_AFTER: Duration = Duration::from_secs(10);

const _: () = assert!(
    MAX_CHECKED_AGE.as_secs()
        + CHECK_HOLDS_FOR.as_secs()
        + LATE_CLAIM_AFTER.as_secs()
        + SLOWEST_WRITE.as_secs()
        <= LOST_AFTER.as_secs()
);

// A job that leaves the express queue looks new again, even if a worker has had it, so it must be too old to skip its
// claim. It must also be in the live queue before the marker by which it would count as lost.
const _: () = assert!(
    MAX_CHECKED_AGE.as_secs() < EXPRESS_WAIT.as_secs() && EXPRESS_WAIT.as_secs() < LOST_AFTER.as_secs()
);

// Waiting in a worker:

/// How long a job waits for room at its endpoint before it is held.
pub const LONGEST_WAIT: Duration = Duration::from_millis(400);
/// Takes the place of both [`LONGEST_WAIT`] and [`LATE_CLAIM_AFTER`] while a work queue is near its prefetch limit.
/// A hold and a late claim both let the message be acked, without which the broker would stop sending anyone's jobs.
pub const HURRIED_WAIT: Duration = Duration::from_millis(20);
/// A job that is younger than this needs no read: even after [`LONGEST_WAIT`], it begins within [`CHECK_HOLDS_FOR`] of
/// its acceptance.
pub const MAX_UNCHECKED_AGE: Duration = Duration::from_millis(500);

const _: () = assert!(MAX_UNCHECKED_AGE.as_millis() + LONGEST_WAIT.as_millis() < CHECK_HOLDS_FOR.as_millis());
const _: () = assert!(LONGEST_WAIT.as_millis() < START_WITHIN.as_millis());

/// How often a worker looks for held deliveries. That is often enough for no start of a rate limit to go unused.
pub const POLL_HELD_EVERY: Duration = Duration::from_millis(200);

const _: () = assert!(POLL_HELD_EVERY.as_millis() < RATE_LOOKAHEAD.as_millis());
