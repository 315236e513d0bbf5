//! The fleet-wide gauges. Every role reports the same figures, so they exist with no worker running.

use std::ops::Add;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use pombo_store::Store;
use pombo_store::backlog::Backlog;
use pombo_store::parked::ParkedCounts;
use prometheus::core::Collector;
use prometheus::proto::MetricFamily;
use prometheus::{Gauge, IntCounter, IntGaugeVec, Opts};
use tokio::sync::Mutex;

use crate::services::Services;

/// How long one reading may take: well within a scrape's timeout.
const READING_TIMEOUT: Duration = Duration::from_secs(4);
/// Each process counts every waiting row, so the larger the backlog, the longer a count is reused.
const REUSE_PER_ROW: Duration = Duration::from_micros(50);
const LONGEST_REUSE: Duration = Duration::from_secs(60);

type Families = Vec<MetricFamily>;

pub struct Gauges {
    pack_after: Duration,
    /// The last count, and until when it is reused.
    counted: Arc<Mutex<Option<(Backlog, Instant)>>>,
}

impl Gauges {
    pub fn new(pack_after: Duration) -> Self {
        Self { pack_after, counted: Arc::default() }
    }

    /// A gauge whose service does not answer is left out, which is truer than a zero.
    pub async fn read(&self, services: &Services) -> Families {
        let Services { store, broker, .. } = services;
        let (waiting, stored, packing, mail, intake, leftover, unblocked) = tokio::join!(
            read_in_time(async { waiting(self.backlog(store).await?) }),
            read_in_time(stored(store)),
            read_in_time(packing(store, self.pack_after)),
            read_in_time(mail(store)),
            read_in_time(async { Ok(broker.intake_depth().await?) }),
            read_in_time(leftover(services)),
            read_in_time(async { Ok(broker.check().await?) }),
        );
        let up = [
            ("postgres", stored.is_some() && store.why_unwritable().is_none()),
            ("rabbitmq", intake.is_some() && unblocked.is_some()),
        ];
        let (stored, parked) = stored.unzip();
        let intake = intake.and_then(|in_broker| {
            let messages = in_broker as f64 + parked.map_or(0.0, |parked| parked.waiting as f64);
            gauge("pombo_intake_waiting", "Messages that ingest has not taken yet, fleet-wide.", messages)
                .ok()
        });
        // The label is not called `service`, which the Prometheus Operator keeps for itself.
        let help = "Whether this process can use the service.";
        let up = labelled("pombo_dependency_up", help, "dependency", up.map(|(name, up)| (name, up.into())));
        [waiting, stored, packing, mail, intake, leftover, up.ok(), own(store).ok()]
            .into_iter()
            .flatten()
            .flatten()
            .collect()
    }

    async fn backlog(&self, store: &Store) -> Result<Backlog> {
        let mut counted = self.counted.clone().lock_owned().await;
        if let Some((backlog, _)) = counted.filter(|(_, until)| Instant::now() < *until) {
            return Ok(backlog);
        }
        let store = store.clone();
        // The count runs in a task of its own, so that a count too slow for this scrape is there for the next.
        let count = tokio::spawn(async move {
            let backlog = store.db().await?.backlog().await?;
            let rows = u32::try_from(backlog.due + backlog.retrying + backlog.held).unwrap_or(u32::MAX);
            *counted = Some((backlog, Instant::now() + (REUSE_PER_ROW * rows).min(LONGEST_REUSE)));
            Ok(backlog)
        });
        count.await?
    }
}

async fn read_in_time<T>(reading: impl Future<Output = Result<T>>) -> Option<T> {
    tokio::time::timeout(READING_TIMEOUT, reading).await.ok()?.ok()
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

async fn stored(store: &Store) -> Result<(Families, ParkedCounts)> {
    let mut db = store.db().await?;
    let counts = db.count_endpoints().await?.into_iter().map(|(state, count)| (state.into(), count));
    let parked = db.count_parked().await?;
    let overdue = "How long the oldest events have been due to be dropped, fleet-wide.";
    let families = [
        labelled("pombo_endpoints", "Endpoints, fleet-wide.", "state", counts)?,
        gauge("pombo_fleet_paused", "Whether every delivery is paused.", db.is_fleet_paused().await?.into())?,
        gauge(
            "pombo_rejected_waiting",
            "Messages that could not become events, fleet-wide.",
            parked.rejected as f64,
        )?,
        gauge("pombo_retention_overdue_seconds", overdue, db.retention_overdue_seconds().await?)?,
    ];
    Ok((families.concat(), parked))
}

async fn packing(store: &Store, pack_after: Duration) -> Result<Families> {
    let unpacked = "How long the oldest loose event has been due to be packed, fleet-wide.";
    let unerased = "How long the oldest erased payload has been left in a pack or in the bucket, fleet-wide.";
    let packing_overdue = store.packing_overdue(pack_after).await?;
    let erasure_overdue_seconds = store.db().await?.erasure_overdue_seconds().await?;
    Ok([
        gauge("pombo_packing_overdue_seconds", unpacked, packing_overdue.as_secs_f64())?,
        gauge("pombo_erasure_overdue_seconds", unerased, erasure_overdue_seconds)?,
    ]
    .concat())
}

async fn mail(store: &Store) -> Result<Families> {
    let backlog = store.db().await?.mail_backlog().await?;
    let overdue = "How long the oldest mail has been due, fleet-wide.";
    let refused = "Addresses with mail waiting that the mail server refuses, fleet-wide.";
    Ok([
        gauge("pombo_mail_overdue_seconds", overdue, backlog.overdue_seconds)?,
        gauge("pombo_mail_refused_addresses", refused, backlog.refused as f64)?,
    ]
    .concat())
}

async fn leftover(services: &Services) -> Result<Families> {
    let messages =
        services.leftover_queues().await?.iter().map(|queue| f64::from(queue.messages)).fold(0.0, Add::add);
    gauge(
        "pombo_leftover_waiting",
        "Messages in the queues of sources that were removed, fleet-wide.",
        messages,
    )
}

/// What this one process has seen of the database.
fn own(store: &Store) -> Result<Families> {
    let refused = IntCounter::new(
        "pombo_writes_refused_total",
        "Writes that Postgres refused, as when it is read-only or full.",
    )?;
    refused.inc_by(store.refused_writes());
    let skew = "How far this machine's clock is ahead of the database's.";
    Ok([refused.collect(), gauge("pombo_clock_skew_seconds", skew, pombo_core::clock::skew_seconds())?]
        .concat())
}

fn gauge(name: &str, help: &str, value: f64) -> Result<Families> {
    let gauge = Gauge::new(name, help)?;
    gauge.set(value);
    Ok(gauge.collect())
}

fn labelled<'a>(
    name: &str,
    help: &str,
    label: &str,
    values: impl IntoIterator<Item = (&'a str, i64)>,
) -> Result<Families> {
    let gauges = IntGaugeVec::new(Opts::new(name, help), &[label])?;
    for (label, value) in values {
        gauges.with_label_values(&[label]).set(value);
    }
    Ok(gauges.collect())
}
