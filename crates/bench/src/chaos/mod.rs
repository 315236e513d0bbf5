//! The chaos run.
//!
//! Steady [`traffic`] of numbered events goes through a [`fleet`] of real processes while each [`fault`] is
//! injected in turn. The [`audit`] then sets what was sent against what the receivers saw and what Pombo's own
//! [`log`] says. Events are packed into a bucket after a second, so most of what waits is read from there.
//! The seed fixes the events, the order of the faults, their victims and their lengths; the timing is the machine's.

mod audit;
mod bodies;
mod fault;
mod fleet;
mod inject;
mod log;
mod packs;
mod publisher;
mod receivers;
mod record;
mod report;
mod traffic;
mod upload_trap;
mod usage;

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::ValueEnum;
use indicatif::ProgressBar;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use strum::VariantArray;
use tokio::time::{Instant, sleep};

use crate::progress;
pub use fault::Fault;
use fleet::{Fleet, Layout};
use record::{AFTERMATH, Record};
pub use report::Report;
use traffic::Traffic;

/// What is still missing after this long counts as lost. Recovery from a lost node can take over a minute.
const ARRIVAL_TIMEOUT: Duration = Duration::from_secs(90);
const POLL: Duration = Duration::from_millis(250);
/// Plain traffic before each fault, and after the last.
const CALM: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
pub struct Options {
    /// The faults to inject, in an order that the seed picks [default: all]
    pub faults: Vec<Fault>,
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
    /// The longest that a fault lasts. The shortest is half of it, a freeze takes three times as long, and the broker is away or the bucket stalled four times as long
    #[arg(long, default_value = "10s", value_parser = humantime::parse_duration)]
    pub outage: Duration,
    /// Injects each fault without waiting for recovery from the last
    #[arg(long)]
    pub overlap: bool,
    /// At the end, opens one in this many events through the API
    #[arg(long, default_value = "1")]
    pub open_one_in: NonZeroUsize,
    /// A folder in which to keep the logs of the processes that survive
    #[arg(long)]
    pub logs: Option<PathBuf>,
}

pub async fn run(binary: &Path, options: &Options) -> Result<Report> {
    let mut rng = StdRng::seed_from_u64(options.seed);
    let mut faults =
        if options.faults.is_empty() { Fault::value_variants() } else { &options.faults }.to_vec();
    faults.shuffle(&mut rng);
    let progress = progress::bar(faults.len());

    let mut records = Vec::new();
    for &layout in Layout::VARIANTS {
        let faults: Vec<_> = faults.iter().copied().filter(|fault| fault.layout() == layout).collect();
        if faults.is_empty() {
            continue;
        }
        progress.set_message("starting the servers");
        let mut fleet = Fleet::start(binary, layout).await?;
        let record = run_faults(&mut fleet, &faults, options, &mut rng, &progress).await;
        if let Some(folder) = &options.logs {
            fs::create_dir_all(folder)?;
            fs::write(folder.join(format!("{layout}.log")), fleet.logs())?;
        }
        fleet.stop().await;
        records.push(record?);
    }
    Ok(Report::new(options.seed, records))
}

async fn run_faults(
    fleet: &mut Fleet,
    faults: &[Fault],
    options: &Options,
    rng: &mut StdRng,
    progress: &ProgressBar,
) -> Result<Record> {
    let mut traffic = Traffic::start(fleet, rng).await?;
    for fault in faults {
        sleep(CALM.min(options.outage)).await;
        progress.set_prefix(fault.to_string());
        progress.set_message("injecting");
        let outage = rng.random_range(options.outage / 2..=options.outage);
        let injected = fault.inject(fleet, &traffic, outage, rng).await?;
        if !options.overlap {
            progress.set_message("recovering");
            sleep(AFTERMATH).await;
            wait(async || traffic.record.lock().recovery(&injected, |_| true).is_some()).await;
        }
        traffic.record.lock().faults.push(injected);
        fleet.restore().await?;
        progress.inc(1);
    }

    progress.set_message("auditing");
    sleep(CALM.min(options.outage)).await;
    traffic.stop().await?;
    let api = fleet.api();
    let is_done = async || {
        let all_arrived = traffic.record.lock().all_arrived();
        all_arrived && log::is_settled(&api).await
    };
    // A backlog that is still arriving is late, which the recovery times show, and not lost.
    let arrivals = || traffic.record.lock().arrivals.len();
    let mut seen = 0;
    while !is_done().await {
        let arrived = arrivals();
        if arrived <= seen {
            break;
        }
        seen = arrived;
        wait(is_done).await;
    }
    wait(async || !matches!(packs::unpacked(fleet).await, Ok(1..))).await;

    let mut record = traffic.record.lock().clone();
    record.faults_overlap = options.overlap;
    record.unpacked = packs::unpacked(fleet).await?;
    record.log = log::read(&api).await?;
    record.usage = usage::reported(&api).await;
    record.logged = usage::logged(fleet).await?;
    record.unopened = log::unopened(&api, record.sent.iter().step_by(options.open_one_in.get())).await;
    Ok(record)
}

/// Waits for a condition, and gives up without an error, since what is missing by then is for the audit to name.
async fn wait(mut condition: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + ARRIVAL_TIMEOUT;
    while !condition().await && Instant::now() < deadline {
        sleep(POLL).await;
    }
}
