//! Counts events by the way that they came in.

use prometheus::{IntCounter, IntCounterVec, Opts, Registry};

use crate::submission::Accepted;

pub struct Metrics(IntCounterVec);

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
        Ok(Self(events))
    }

    pub fn source(&self, source: &str) -> Counts {
        let counter = |outcome| self.0.with_label_values(&[source, outcome]);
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
