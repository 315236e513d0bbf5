//! What a process must not have logged. Pombo recovers from a panicked task or a lost job so well that a test of the
//! outcome alone would pass over both.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const PANIC: &str = "panicked";
const RESCUE: &str = "recovered deliveries whose job or worker was lost";

#[derive(Default)]
pub(crate) struct Guard {
    allows_panics: AtomicBool,
    allows_rescues: AtomicBool,
}

impl Guard {
    pub(crate) fn allow_panics(&self) {
        self.allows_panics.store(true, Relaxed);
    }

    pub(crate) fn allow_rescues(&self) {
        self.allows_rescues.store(true, Relaxed);
    }

    /// Why this log fails the test, if it does.
    pub(crate) fn violation(&self, log: &str) -> Option<String> {
        let rules = [
            (PANIC, &self.allows_panics, "Deployment::expects_panic"),
            (RESCUE, &self.allows_rescues, "Deployment::injects_faults"),
        ];
        rules.iter().filter(|(_, allowed, _)| !allowed.load(Relaxed)).find_map(|(words, _, declaration)| {
            let line = log.lines().find(|line| line.contains(words))?;
            Some(format!("logged this, though the test did not call {declaration}:\n{line}"))
        })
    }
}
