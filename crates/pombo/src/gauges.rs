//! The fleet-wide gauges. Every role reports the same figures, so they exist with no worker running.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use pombo_broker::Broker;
use pombo_store::Store;
use pombo_store::backlog::Backlog;
use prometheus::core::Collector;
use prometheus::proto::MetricFamily;
use prometheus::{Gauge, IntGaugeVec, Opts};
use tokio::sync::Mutex;

use crate::services::Services;

/// Well within a scrape's timeout.
const PATIENCE: Duration = Duration::from_secs(4);
/// Each process counts every waiting row, so the larger the backlog, the longer a count has to do.
const REUSE_PER_ROW: Duration = Duration::from_micros(50);
const LONGEST_REUSE: Duration = Duration::from_secs(60);

type Families = Vec<MetricFamily>;

#[derive(Default)]
pub struct Gauges {
    /// The last count, and until when it will do.
    counted: Arc<Mutex<Option<(Backlog, Instant)>>>,
}

impl Gauges {
    /// A gauge whose service does not answer is left out, which is truer than a zero.
    pub async fn read(&self, Services { store, broker }: &Services) -> Families {
        let (waiting, endpoints, queues, unblocked) = tokio::join!(
            within_patience(async { waiting(self.backlog(store).await?) }),
            within_patience(endpoints(store)),
            within_patience(queues(broker)),
            within_patience(async { Ok(broker.check().await?) }),
        );
        let up = [("postgres", endpoints.is_some()), ("rabbitmq", queues.is_some() && unblocked.is_some())];
        // Not `service`, a label that the Prometheus Operator keeps for itself.
        let help = "Whether this process can use the service.";
        let up = labelled("pombo_dependency_up", help, "dependency", up.map(|(name, up)| (name, up.into())));
        [waiting, endpoints, queues, up.ok()].into_iter().flatten().flatten().collect()
    }

    async fn backlog(&self, store: &Store) -> Result<Backlog> {
        let mut counted = self.counted.clone().lock_owned().await;
        if let Some((backlog, _)) = counted.filter(|(_, until)| Instant::now() < *until) {
            return Ok(backlog);
        }
        let store = store.clone();
        // A task of its own, so that a count too slow for this scrape is there for the next.
        let count = tokio::spawn(async move {
            let backlog = store.db().await?.backlog().await?;
            let rows = u32::try_from(backlog.due + backlog.retrying + backlog.held).unwrap_or(u32::MAX);
            *counted = Some((backlog, Instant::now() + (REUSE_PER_ROW * rows).min(LONGEST_REUSE)));
            Ok(backlog)
        });
        count.await?
    }
}

async fn within_patience<T>(reading: impl Future<Output = Result<T>>) -> Option<T> {
    tokio::time::timeout(PATIENCE, reading).await.ok()?.ok()
}

fn waiting(backlog: Backlog) -> Result<Families> {
    let states = [("due", backlog.due), ("retrying", backlog.retrying), ("held", backlog.held)];
    let stalled = "Due deliveries that wait for room at a failing endpoint, fleet-wide.";
    let due = "How long the oldest due delivery has been due, fleet-wide.";
    let queued = "How long the oldest delivery that no worker has taken yet has been due, fleet-wide.";
    Ok([
        labelled("pombo_deliveries_waiting", "Deliveries that have not ended, fleet-wide.", "state", states)?,
        gauge("pombo_deliveries_stalled", stalled, backlog.stalled as f64)?,
        gauge("pombo_oldest_due_seconds", due, backlog.oldest_due_seconds)?,
        gauge("pombo_oldest_queued_seconds", queued, backlog.oldest_queued_seconds)?,
    ]
    .concat())
}

async fn endpoints(store: &Store) -> Result<Families> {
    let mut db = store.db().await?;
    let counts = db.count_endpoints().await?.map(|(state, count)| (state.into(), count));
    Ok([
        labelled("pombo_endpoints", "Endpoints, fleet-wide.", "state", counts)?,
        gauge("pombo_fleet_paused", "Whether every delivery is paused.", db.is_fleet_paused().await?.into())?,
    ]
    .concat())
}

async fn queues(broker: &Broker) -> Result<Families> {
    let depths = broker.depths().await?;
    let (intake, rejected) = (depths.intake as f64, depths.rejected as f64);
    Ok([
        gauge("pombo_intake_waiting", "Messages that ingest has not taken yet, fleet-wide.", intake)?,
        gauge("pombo_rejected_waiting", "Messages in the rejected queue, fleet-wide.", rejected)?,
    ]
    .concat())
}

fn gauge(name: &str, help: &str, value: f64) -> Result<Families> {
    let gauge = Gauge::new(name, help)?;
    gauge.set(value);
    Ok(gauge.collect())
}

fn labelled<const N: usize>(
    name: &str,
    help: &str,
    label: &str,
    values: [(&str, i64); N],
) -> Result<Families> {
    let gauges = IntGaugeVec::new(Opts::new(name, help), &[label])?;
    values.iter().for_each(|(label, value)| gauges.with_label_values(&[label]).set(*value));
    Ok(gauges.collect())
}
