//! What one worker measures.

use std::collections::HashMap;

use pombo_core::delivery::{Attempt, Cause};
use prometheus::{
    Histogram, IntCounter, IntCounterVec, IntGauge, Registry, register_histogram_with_registry,
    register_int_counter_vec_with_registry, register_int_counter_with_registry,
    register_int_gauge_with_registry,
};
use strum::VariantArray;

use crate::dial::Fault;
use crate::scheduler::Limits;

pub struct Metrics {
    attempts: HashMap<Option<Cause>, IntCounter>,
    duration: Histogram,
    pub lag: Histogram,
    put_off: IntCounterVec,
    pub slots_used: IntGauge,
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
        let put_off = register_int_counter_vec_with_registry!(
            "pombo_sends_put_off_total",
            "Sends that a fault on our side put off without spending an attempt, by that fault.",
            &["fault"],
            registry
        )?;
        // A series that starts at zero shows its first rise.
        for fault in Fault::VARIANTS {
            put_off.with_label_values(&[<&str>::from(fault)]);
        }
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
            put_off,
            slots_used: register_int_gauge_with_registry!(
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

    pub fn count_attempt(&self, attempt: &Attempt) {
        self.attempts[&attempt.cause()].inc();
        self.duration.observe(attempt.duration.as_secs_f64());
    }

    pub fn count_put_off(&self, fault: Fault) {
        self.put_off.with_label_values(&[<&str>::from(fault)]).inc();
    }
}
