//! The time that one attempt has for all of its steps.

use std::time::Duration;

use tokio::time::Instant;

use super::failure::{Failure, Fault};

#[derive(Clone, Copy)]
pub struct Deadline {
    pub began: Instant,
    pub allowed: Duration,
}

impl Deadline {
    pub fn after(allowed: Duration) -> Self {
        Self { began: Instant::now(), allowed }
    }

    /// `None` if the time runs out.
    pub async fn bound<T>(self, work: impl Future<Output = T>) -> Option<T> {
        tokio::time::timeout_at(self.began + self.allowed, work).await.ok()
    }

    /// The failure to report when the time has just run out.
    pub fn missed(self) -> Failure {
        // A timer that fires this late means that the worker itself was not running.
        const FROZEN: Duration = Duration::from_secs(2);
        match (self.began + self.allowed).elapsed() {
            late if late > FROZEN => {
                Failure::ours(Fault::Overload, format!("this worker stood still for at least {late:.0?}"))
            }
            _ => Failure::timeout(self.allowed),
        }
    }
}
