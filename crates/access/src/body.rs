//! Reads a request's body, within a budget of memory.
//!
//! Each kind of caller has a [`BodyBudget`] of its own, so strangers cannot crowd out publishers. In each, small bodies
//! have their own room, so they never wait behind large ones, and no tenant gets more than half.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use http_body_util::BodyExt;
use pombo_tasks::Shares;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout, timeout_at};

use crate::Problem;

/// A body of up to this size is read before room is reserved for it, as its connection's buffer could hold it anyway.
const SMALL_BYTES: usize = 16 << 10;
const SMALL_ROOM_BYTES: usize = 8 << 20;
const ROOM_TIMEOUT: Duration = Duration::from_secs(10);
/// Time limits for the whole body, and for each piece of it: a client that has gone quiet must not keep its room.
const READ_TIMEOUT: Duration = Duration::from_secs(60);
const PIECE_TIMEOUT: Duration = Duration::from_secs(10);

pub struct BodyBudget {
    largest_body: usize,
    small: Room,
    large: Room,
}

struct Room {
    free: Arc<Semaphore>,
    shares: Shares<String>,
}

/// A body's room, which is free again once this is dropped. Keep the reservation with whatever was made of the body.
pub struct Reservation {
    room: OwnedSemaphorePermit,
    share: Option<OwnedSemaphorePermit>,
}

impl Room {
    fn new(bytes: usize) -> Self {
        Self { free: Arc::new(Semaphore::new(bytes)), shares: Shares::new((bytes / 2) as u32) }
    }

    async fn reserve(&self, owner: Option<&str>, bytes: usize) -> Result<Reservation, Problem> {
        let reserving = async {
            let share = match owner {
                Some(owner) => Some(self.shares.take(&owner.to_owned(), bytes).await),
                None => None,
            };
            let room = self.free.clone().acquire_many_owned(bytes as u32).await;
            Reservation { room: room.expect("the semaphore is never closed"), share }
        };
        timeout(ROOM_TIMEOUT, reserving).await.map_err(|_| {
            Problem::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "too many bodies are being read or stored; try again",
            )
            .retry_after(Duration::from_secs(2))
        })
    }
}

impl Reservation {
    fn shrink_to(&mut self, bytes: usize) {
        for permit in [&mut self.room].into_iter().chain(&mut self.share) {
            permit.split(permit.num_permits().saturating_sub(bytes));
        }
    }
}

impl BodyBudget {
    /// A budget for bodies of up to `largest_body` bytes. The large bodies may take `room` bytes together.
    pub fn new(largest_body: usize, room: usize) -> Self {
        Self { largest_body, small: Room::new(SMALL_ROOM_BYTES), large: Room::new(room.max(largest_body)) }
    }

    /// Takes room for what was read under another budget.
    pub async fn take_over(&self, earlier: &Reservation, owner: &str) -> Result<Reservation, Problem> {
        let bytes = earlier.room.num_permits();
        let room = if bytes <= SMALL_BYTES { &self.small } else { &self.large };
        room.reserve(Some(owner), bytes).await
    }

    /// Reads a body, whatever its `Content-Type` says. `owner` is whose share it takes, if anyone's.
    pub async fn read(&self, mut body: Body, owner: Option<&str>) -> Result<(Vec<u8>, Reservation), Problem> {
        let outcome = self.try_read(&mut body, owner).await;
        if outcome.is_err() {
            // A client that is still writing when the connection closes sees a reset, and not the answer.
            tokio::spawn(timeout(Duration::from_secs(2), async move {
                while let Some(Ok(_)) = body.frame().await {}
            }));
        }
        outcome
    }

    async fn try_read(
        &self,
        body: &mut Body,
        owner: Option<&str>,
    ) -> Result<(Vec<u8>, Reservation), Problem> {
        let too_large = || {
            Problem::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("the body is over {} MiB", self.largest_body >> 20),
            )
        };
        let declared = body.size_hint().exact().map(|bytes| usize::try_from(bytes).unwrap_or(usize::MAX));
        if declared > Some(self.largest_body) {
            return Err(too_large());
        }
        let mut bytes = Vec::new();
        if declared <= Some(SMALL_BYTES) && read_up_to(body, &mut bytes, SMALL_BYTES).await? {
            // What is made of a body takes room too, however short the body.
            let reservation = self.small.reserve(owner, bytes.len() + 1024).await?;
            return Ok((bytes, reservation));
        }
        let mut reservation = self.large.reserve(owner, declared.unwrap_or(self.largest_body)).await?;
        bytes.reserve_exact(declared.unwrap_or(0));
        if !read_up_to(body, &mut bytes, self.largest_body).await? {
            return Err(too_large());
        }
        reservation.shrink_to(bytes.len());
        Ok((bytes, reservation))
    }
}

/// Returns true at the body's end, and false once `bytes` is longer than `most`.
async fn read_up_to(body: &mut Body, bytes: &mut Vec<u8>, most: usize) -> Result<bool, Problem> {
    let deadline = Instant::now() + READ_TIMEOUT;
    while bytes.len() <= most {
        match timeout_at(deadline.min(Instant::now() + PIECE_TIMEOUT), body.frame()).await {
            Ok(None) => return Ok(true),
            Ok(Some(Ok(frame))) => bytes.extend_from_slice(&frame.into_data().unwrap_or_default()),
            Ok(Some(Err(error))) => {
                return Err(Problem::new(
                    StatusCode::BAD_REQUEST,
                    format!("the body was cut short: {error}"),
                ));
            }
            Err(_) => {
                return Err(Problem::new(StatusCode::REQUEST_TIMEOUT, "the body took too long to arrive"));
            }
        }
    }
    Ok(false)
}
