//! The fleet-wide gauges. Every role reports the same figures, so they exist with no worker running.

use std::time::{Duration, Instant};

use prometheus::core::Collector;
use prometheus::proto::MetricFamily;
use prometheus::{Gauge, IntGauge, IntGaugeVec, Opts};
use tokio::sync::Mutex;

use crate::services::Services;

/// Well within a scrape's timeout.
const PATIENCE: Duration = Duration::from_secs(4);

#[derive(Default)]
pub struct Gauges {
    /// The last reading, and until when it will do.
    last: Mutex<Option<(Instant, Vec<MetricFamily>)>>,
}

impl Gauges {
    /// A gauge whose service does not answer is left out, which is truer than a zero or an old figure.
    pub async fn read(&self, services: &Services) -> Vec<MetricFamily> {
        let mut last = self.last.lock().await;
        if let Some((_, families)) = last.as_ref().filter(|(until, _)| Instant::now() < *until) {
            return families.clone();
        }
        let began = Instant::now();
        let (stored, queued) =
            tokio::join!(within_patience(stored(services)), within_patience(queued(services)));
        let up = [("postgres", stored.is_some()), ("rabbitmq", queued.is_some())]
            .map(|(name, up)| (name, up.into()));
        let up =
            labelled("pombo_service_up", "Whether this process can reach the service.", "service", &up).ok();
        let families: Vec<_> = [stored, queued, up].into_iter().flatten().flatten().collect();
        // Counting a large backlog takes a while, and must stay a small part of the database's work.
        *last = Some((Instant::now() + (began.elapsed() * 20).min(Duration::from_secs(5)), families.clone()));
        families
    }
}

async fn within_patience<T>(reading: impl Future<Output = anyhow::Result<T>>) -> Option<T> {
    tokio::time::timeout(PATIENCE, reading).await.ok()?.ok()
}

async fn stored(services: &Services) -> anyhow::Result<Vec<MetricFamily>> {
    let backlog = services.store.db().await?.backlog().await?;
    let states = [("due", backlog.due), ("retrying", backlog.retrying), ("held", backlog.held)];
    let waiting = labelled(
        "pombo_deliveries_waiting",
        "Deliveries that have not ended, fleet-wide.",
        "state",
        &states,
    )?;
    let oldest =
        Gauge::new("pombo_oldest_due_seconds", "How long the oldest due delivery has been due, fleet-wide.")?;
    oldest.set(backlog.oldest_due_seconds);
    Ok([waiting, oldest.collect()].concat())
}

async fn queued(services: &Services) -> anyhow::Result<Vec<MetricFamily>> {
    let depths = services.broker.depths().await?;
    let gauge = |name, help, value: u64| {
        let gauge = IntGauge::new(name, help)?;
        gauge.set(value.cast_signed());
        prometheus::Result::Ok(gauge.collect())
    };
    Ok([
        gauge("pombo_intake_waiting", "Messages that ingest has not taken yet, fleet-wide.", depths.intake)?,
        gauge("pombo_rejected_waiting", "Messages in the rejected queue, fleet-wide.", depths.rejected)?,
    ]
    .concat())
}

fn labelled(
    name: &str,
    help: &str,
    label: &str,
    values: &[(&str, i64)],
) -> prometheus::Result<Vec<MetricFamily>> {
    let gauges = IntGaugeVec::new(Opts::new(name, help), &[label])?;
    values.iter().for_each(|(label, value)| gauges.with_label_values(&[label]).set(*value));
    Ok(gauges.collect())
}
