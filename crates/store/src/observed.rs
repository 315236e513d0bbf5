//! What this process last learnt of the database, shared by all of its connections.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use parking_lot::Mutex;
use tokio::sync::watch;

use crate::Error;

#[derive(Default)]
pub(crate) struct Observed {
    pub retention_seconds: AtomicU64,
    pub is_read_only: AtomicBool,
    pub refusals: AtomicU64,
    pub last_refusal: Mutex<Option<(Instant, String)>>,
    /// The names of the kinds of errand that were waiting.
    pub errands: watch::Sender<Vec<String>>,
}

impl Observed {
    pub fn note_failure(&self, error: &Error) {
        if error.refuses_writes() {
            self.refusals.fetch_add(1, Relaxed);
            *self.last_refusal.lock() = Some((Instant::now(), error.to_string()));
        }
    }

    pub fn note_write(&self) {
        *self.last_refusal.lock() = None;
    }
}
