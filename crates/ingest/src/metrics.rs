//! Counts events by the way that they came in.

use prometheus::{IntCounter, IntCounterVec, Opts, Registry};

use crate::submission::Accepted;

pub struct Metrics {
    events: IntCounterVec,
    pub source_failures: IntCounterVec,
}

#[derive(Clone)]
pub struct Counts {
    accepted: IntCounter,
    duplicate: IntCounter,
    pub rejected: IntCounter,
    pub filtered: IntCounter,
}

impl Metrics {
    pub fn new(registry: &Registry) -> prometheus::Result<Self> {
        let options = Opts::new("pombo_events_total", "Events that arrived, by way in and outcome.");
        let events = IntCounterVec::new(options, &["source", "outcome"])?;
        registry.register(Box::new(events.clone()))?;
        let options = Opts::new("pombo_source_failures_total", "Times that a source could not be read.");
        let source_failures = IntCounterVec::new(options, &["source"])?;
        registry.register(Box::new(source_failures.clone()))?;
        Ok(Self { events, source_failures })
    }

    pub fn source(&self, source: &str) -> Counts {
        let counter = |outcome| self.events.with_label_values(&[source, outcome]);
        Counts {
            accepted: counter("accepted"),
            duplicate: counter("duplicate"),
            rejected: counter("rejected"),
            filtered: counter("filtered"),
        }
    }
}

impl Counts {
    pub fn add(&self, results: &[Accepted]) {
        for result in results {
            let counter = if result.duplicate { &self.duplicate } else { &self.accepted };
            counter.inc();
        }
    }
}
