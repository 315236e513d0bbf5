//! What one worker measures.

use std::collections::HashMap;

use pombo_core::delivery::Cause;
use pombo_store::waiting::Attempt;
use prometheus::{
    Histogram, IntCounter, IntCounterVec, IntGauge, Registry, register_histogram_with_registry,
    register_int_counter_vec_with_registry, register_int_counter_with_registry,
    register_int_gauge_with_registry,
};
use strum::VariantArray;

use crate::Limits;
use crate::send::Fault;

pub struct Metrics {
    attempts: HashMap<Option<Cause>, IntCounter>,
    duration: Histogram,
    pub lag: Histogram,
    pub in_flight: IntGauge,
    pub recovered: IntCounter,
}

impl Metrics {
    pub fn new(registry: &Registry, limits: Limits) -> prometheus::Result<Self> {
        let attempts = register_int_counter_vec_with_registry!(
            "pombo_attempts_total",
            "Requests to receivers, by outcome and by the cause of a failure.",
            &["outcome", "cause"],
            registry
        )?;
        let failures = Cause::VARIANTS.iter().map(|cause| (Some(*cause), ["failure", cause.into()]));
        let labels = failures.chain([(None, ["success", "none"])]);
        register_int_gauge_with_registry!(
            "pombo_worker_slots",
            "Requests that this worker may have in flight.",
            registry
        )?
        .set(limits.total.into());
        Ok(Self {
            attempts: labels.map(|(cause, labels)| (cause, attempts.with_label_values(&labels))).collect(),
            duration: register_histogram_with_registry!(
                "pombo_attempt_duration_seconds",
                "How long receivers take to answer.",
                vec![0.005, 0.025, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 15.0, 30.0, 60.0],
                registry
            )?,
            lag: register_histogram_with_registry!(
                "pombo_delivery_lag_seconds",
                "From acceptance to the first attempt, leaving out deliberate holds.",
                vec![0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 5.0, 15.0, 60.0, 300.0, 1800.0],
                registry
            )?,
            in_flight: register_int_gauge_with_registry!(
                "pombo_worker_slots_used",
                "Requests that this worker has in flight. A large event counts as several.",
                registry
            )?,
            recovered: register_int_counter_with_registry!(
                "pombo_deliveries_recovered_total",
                "Deliveries whose job or worker was lost, and that the sweeper found.",
                registry
            )?,
        })
    }

    pub fn count(&self, attempt: &Attempt) {
        self.attempts[&attempt.failure.as_ref().map(|(cause, _)| *cause)].inc();
        self.duration.observe(attempt.duration.as_secs_f64());
    }
}

/// Sends that came to nothing through a fault on our side.
pub struct PutOff(IntCounterVec);

impl PutOff {
    pub fn new(registry: &Registry) -> prometheus::Result<Self> {
        let counters = register_int_counter_vec_with_registry!(
            "pombo_sends_put_off_total",
            "Sends that a fault on our side put off without spending an attempt, by that fault.",
            &["fault"],
            registry
        )?;
        // A series that starts at zero shows its first rise.
        for fault in Fault::VARIANTS {
            counters.with_label_values(&[<&str>::from(fault)]);
        }
        Ok(Self(counters))
    }

    pub fn count(&self, fault: Fault) {
        self.0.with_label_values(&[<&str>::from(fault)]).inc();
    }
}
