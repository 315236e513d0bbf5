//! What a delivered and packed event takes to keep.
//!
//! The benchmark only reads sizes. Whatever is vacuumed, Pombo or autovacuum has vacuumed.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};
use futures_util::future::OptionFuture;
use indicatif::{HumanCount, ProgressBar};
use pombo_testkit::Bucket;
use tokio::time::{Instant, sleep};

use super::installation::{Database, Installation};

const POLL: Duration = Duration::from_secs(1);
/// Packing has failed if it makes no headway for this long.
const PACKING_STALLED: Duration = Duration::from_secs(60);

/// An installation's sizes at one time, in bytes.
pub struct Sizes {
    pub database: u64,
    relations: BTreeMap<String, u64>,
    bucket: Option<u64>,
}

impl Sizes {
    pub async fn of(pombo: &Installation) -> Result<Self> {
        Ok(Self {
            database: pombo.database().bytes().await?,
            relations: pombo.database().bytes_by_relation().await?,
            bucket: OptionFuture::from(pombo.bucket.as_ref().map(Bucket::bytes)).await,
        })
    }
}

/// An installation's growth, in bytes for each event that it keeps.
pub struct Footprint {
    pub events: u64,
    /// The whole database: dead rows, free space and the catalogue too.
    pub postgres: f64,
    /// Each table and each index.
    pub relations: BTreeMap<String, f64>,
    pub bucket: Option<f64>,
}

impl Footprint {
    /// Waits until every event is packed, and then until the database has not shrunk for the time `calm`.
    pub async fn once_packed(
        pombo: &Installation,
        empty: &Sizes,
        calm: Duration,
        progress: &ProgressBar,
    ) -> Result<Self> {
        wait_until_packed(pombo.database(), progress).await?;
        progress.set_message("waiting for the database's size to settle");
        wait_until_settled(pombo.database(), calm).await?;
        Self::now(pombo, empty).await
    }

    /// Counts events by their deliveries, of which each must have one.
    pub async fn now(pombo: &Installation, empty: &Sizes) -> Result<Self> {
        loop {
            let events = pombo.database().ended_deliveries().await?;
            let sizes = Sizes::of(pombo).await?;
            // Retention may have dropped a period between the count and the sizes.
            if pombo.database().ended_deliveries().await? == events {
                ensure!(events > 0, "no event is left to measure");
                return Ok(Self::between(empty, sizes, events));
            }
        }
    }

    /// Rows only pass through `waiting` and `usage_increments`. Those reach a size that depends on the rate and the
    /// backlog, however many events are kept. A run's few events share that size among far fewer than an
    /// installation's do.
    pub fn lasting(&self) -> f64 {
        let is_passing = |name: &str| name.starts_with("waiting") || name == "usage_increments";
        let passing = self.relations.iter().filter(|(name, _)| is_passing(name));
        self.postgres - passing.map(|(_, bytes)| bytes).sum::<f64>()
    }

    fn between(empty: &Sizes, full: Sizes, events: u64) -> Self {
        let growth = |from: u64, to: u64| (to as f64 - from as f64) / events as f64;
        let of_relation = |(name, bytes): (String, u64)| {
            let each = growth(empty.relations.get(&name).copied().unwrap_or(0), bytes);
            (name, each)
        };
        Self {
            events,
            postgres: growth(empty.database, full.database),
            relations: full.relations.into_iter().map(of_relation).collect(),
            bucket: empty.bucket.zip(full.bucket).map(|(from, to)| growth(from, to)),
        }
    }
}

async fn wait_until_packed(database: Database<'_>, progress: &ProgressBar) -> Result<()> {
    let mut left = database.unpacked_events().await?;
    let mut since = Instant::now();
    while left > 0 {
        progress.set_message(format!("packing: {} to go", HumanCount(left)));
        ensure!(since.elapsed() < PACKING_STALLED, "{left} events were never packed");
        sleep(POLL).await;
        let left_now = database.unpacked_events().await?;
        if left_now < left {
            left = left_now;
            since = Instant::now();
        }
    }
    Ok(())
}

/// Returns once vacuums have not given back a hundredth of the database for the time `calm`.
async fn wait_until_settled(database: Database<'_>, calm: Duration) -> Result<()> {
    let mut size = database.bytes().await?;
    let mut since = Instant::now();
    while since.elapsed() < calm {
        sleep(POLL).await;
        let size_now = database.bytes().await?;
        if size_now < size - size / 100 {
            size = size_now;
            since = Instant::now();
        }
    }
    Ok(())
}
