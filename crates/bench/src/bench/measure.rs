//! One scenario on Pombo: set its scene, run its load, and read the meters.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use pombo_testkit::until_within;
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::catalogue::BATCH;
use super::inbound;
use super::installation::Installation;
use super::lists::{self, Call};
use super::load::Until;
use super::neighbour::{Answers, Neighbour};
use super::opening::Opening;
use super::reading::{Meters, Part, Reading};
use super::scenario::{Intake, Scenario, Setting};
use super::storage::{Footprint, Sizes};
use super::tracker::Tally;
use super::traffic::Traffic;

const TENANTS: &str = "shop";
const FIRST_TENANT: &str = "shop0";
const SAMPLES: u32 = 15;
const LONGEST_WAIT: Duration = Duration::from_mins(10);

/// What a run tells of Pombo alone.
#[derive(Default)]
pub struct Details {
    pub bytes_per_event: Option<f64>,
    /// The events that were not in a pack yet when the last had arrived.
    pub unpacked: Option<u64>,
    pub footprint: Option<Footprint>,
    pub opening: Option<Opening>,
    pub samples: Vec<Sample>,
    pub calls: Vec<Call>,
    /// What a costly neighbour was told.
    pub neighbour: Option<Arc<Answers>>,
    pub warnings: Vec<String>,
}

/// One stretch of a long run.
pub struct Sample {
    pub at: Duration,
    pub rate: f64,
    /// The resident memory of ingest and of the worker.
    pub memory: [Option<u64>; 2],
    pub database_bytes: u64,
}

pub async fn measure(
    binary: &Path,
    scenario: Scenario,
    progress: &ProgressBar,
) -> Result<(Reading, Details)> {
    progress.set_message("starting the servers");
    let mut pombo = Installation::start(binary, &scenario).await?;
    let traffic = Traffic::prepare(&pombo, TENANTS, scenario, progress).await?;
    traffic.warm_up().await?;
    let neighbour = set_scene(&mut pombo, &traffic, scenario, progress).await?;
    let costly = match scenario.setting {
        Setting::Costly(cost, count) => {
            Some(Neighbour::start(cost, count, scenario.duration, &mut pombo, progress).await?)
        }
        _ => None,
    };
    let backlog = neighbour.as_ref().or(costly.as_ref().and_then(|costly| costly.backlog.as_ref()));
    let _snapshot =
        if scenario.snapshot { Some(pombo.database().open_transaction("SELECT 1").await?) } else { None };

    let before = Sizes::of(&pombo).await?;
    let meters = pombo.meters();
    let send = traffic.run();
    let mut samples = Vec::new();
    match (scenario.setting, backlog) {
        (Setting::Paused(_), _) => {
            traffic.tracker.start_clock();
            pombo.api.post("/v1/resume", json!({"tenant": FIRST_TENANT})).await;
        }
        // Events sent once the burst is over would water the percentiles down.
        (Setting::BurstingNeighbour(_) | Setting::Costly(..), Some(backlog)) => tokio::select! {
            sent = traffic.send(Until::Elapsed(LONGEST_WAIT)) => sent?,
            () = backlog.arrivals_ended() => {}
        },
        (Setting::ShortRetention, _) => {
            (_, samples) = tokio::try_join!(send, sample(&pombo, &traffic, &meters, scenario.duration))?;
        }
        _ => send.await?,
    }
    traffic.wait_for_arrivals().await;
    let usage = meters.read();
    let unpacked = match scenario.setting {
        Setting::Packing(_) => Some(pombo.database().unpacked_events().await?),
        _ => None,
    };
    let reading = Reading { tally: conclude(&pombo, &traffic, scenario).await?, usage };
    let found = inspect(&mut pombo, &scenario, &before, reading.tally.accepted, progress).await?;
    let details = Details { unpacked, samples, neighbour: costly.map(|costly| costly.answers), ..found };
    Ok((reading, details))
}

/// Looks at what a load of so many `events` has left behind.
async fn inspect(
    pombo: &mut Installation,
    scenario: &Scenario,
    before: &Sizes,
    events: u64,
    progress: &ProgressBar,
) -> Result<Details> {
    let mut details = Details::default();
    // In the other settings, the growth is not that of the measured events alone.
    if let Setting::Empty | Setting::Stored(_) = scenario.setting {
        let growth = pombo.database().bytes().await?.saturating_sub(before.database);
        details.bytes_per_event = Some(growth as f64 / events as f64);
    }
    match scenario.setting {
        Setting::Stored(_) => details.calls = lists::time(&pombo.api, FIRST_TENANT).await?,
        Setting::Turnover(_) => details.footprint = Some(Footprint::now(pombo, before).await?),
        Setting::Packed(..) => {
            details.footprint =
                Some(Footprint::once_packed(pombo, before, scenario.duration, progress).await?);
        }
        _ => {}
    }
    // The opening restarts Pombo, whose log then begins again.
    details.warnings = pombo.warnings();
    if let Setting::Packed(_, events) = scenario.setting {
        progress.set_message("opening old events");
        details.opening = Some(Opening::measure(pombo, scenario, TENANTS, events).await?);
    }
    Ok(details)
}

/// The tally stays open until every result is written, so that it sees a late duplicate.
async fn conclude(pombo: &Installation, traffic: &Traffic, scenario: Scenario) -> Result<Tally> {
    if traffic.tracker.outstanding() == 0 {
        let recipients = if scenario.intake == Intake::Inbound { inbound::PLATFORM } else { TENANTS };
        let logged = pombo.database().logged_attempts(recipients).await?;
        let seen = traffic.tracker.requests();
        let has_expired = matches!(scenario.setting, Setting::ShortRetention | Setting::Turnover(_));
        ensure!(logged == seen || has_expired, "the receiver saw {seen} requests, and {logged} were logged");
    }
    Ok(traffic.tracker.tally())
}

/// Returns the neighbour's traffic where there is one, since its receiver has to stay up.
async fn set_scene(
    pombo: &mut Installation,
    traffic: &Traffic,
    scenario: Scenario,
    progress: &ProgressBar,
) -> Result<Option<Traffic>> {
    match scenario.setting {
        Setting::Empty
        | Setting::Idle
        | Setting::ShortRetention
        | Setting::Costly(..)
        | Setting::Distant { .. }
        | Setting::Packing(_)
        | Setting::Packed(..)
        | Setting::Turnover(_) => Ok(None),
        Setting::Stored(deliveries) => {
            traffic.fill(deliveries).await?;
            let Tally { delivered, .. } = traffic.finish().await;
            ensure!(delivered == deliveries, "only {delivered} of {deliveries} were delivered");
            Ok(None)
        }
        Setting::Paused(events) => {
            pombo.api.post("/v1/pause", json!({"tenant": FIRST_TENANT})).await;
            traffic.fill(events).await?;
            let held = async || pombo.queues_are_empty().await;
            until_within(LONGEST_WAIT, "the backlog to be held", held).await;
            ensure!(traffic.tracker.delivered() == 0, "the paused tenant got deliveries");
            Ok(None)
        }
        Setting::SlowNeighbour { events, endpoints, delay } => {
            let slow = Scenario { fan_out: endpoints, delay, ..BATCH };
            let neighbour = Traffic::prepare(pombo, "neighbour", slow, progress).await?;
            neighbour.fill(events).await?;
            Ok(Some(neighbour))
        }
        Setting::BurstingNeighbour(events) => Ok(Some(queue_burst(pombo, BATCH, events, progress).await?)),
        Setting::HangingBurst(events) => {
            let hanging = Scenario { delay: Duration::from_hours(1), ..BATCH };
            Ok(Some(queue_burst(pombo, hanging, events, progress).await?))
        }
    }
}

/// Sends a neighbour's events while the worker is away, so that the whole burst is in the queue at once.
async fn queue_burst(
    pombo: &mut Installation,
    shape: Scenario,
    events: u64,
    progress: &ProgressBar,
) -> Result<Traffic> {
    let neighbour = Traffic::prepare(pombo, "neighbour", shape, progress).await?;
    pombo.stop_workers().await;
    neighbour.fill(events).await?;
    pombo.add_worker().await;
    Ok(neighbour)
}

async fn sample(
    pombo: &Installation,
    traffic: &Traffic,
    meters: &Meters,
    duration: Duration,
) -> Result<Vec<Sample>> {
    let start = Instant::now();
    let mut samples = Vec::new();
    for _ in 0..SAMPLES {
        let since = Instant::now();
        let before = traffic.tracker.delivered();
        sleep(duration / SAMPLES).await;
        samples.push(Sample {
            at: start.elapsed(),
            rate: (traffic.tracker.delivered() - before) as f64 / since.elapsed().as_secs_f64(),
            memory: [Part::Ingest, Part::Worker].map(|part| meters.resident_memory(part)),
            database_bytes: pombo.database().bytes().await?,
        });
    }
    Ok(samples)
}
