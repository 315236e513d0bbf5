//! The benchmark.
//!
//! Each [`scenario`] gets a fresh [`installation`]. A [`load`] sends it stamped events, a [`sink`] receives
//! them, and their shared [`tracker`] tells what came, how soon, and what did not. After a second of warm-up, a
//! rate is the deliveries divided by the time from the first post to the last arrival, so a backlog that is
//! left at the end counts against it.

mod catalogue;
mod inbound;
mod installation;
mod lists;
mod load;
mod measure;
mod meter;
mod neighbour;
mod opening;
mod orders;
mod payload;
mod reading;
mod report;
mod scenario;
mod sink;
mod stamp;
mod storage;
pub mod support;
mod svix;
mod tracker;
mod traffic;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::progress;
pub use report::Report;
use report::Series;
use scenario::Scenario;
use svix::Svix;

#[derive(clap::Args)]
#[command(after_help = format!("Groups and their scenarios:\n{}", catalogue::listing()))]
pub struct Options {
    /// Scenarios, groups of them, or `all`
    #[arg(default_values = ["table", "features", "ways", "svix-api", "storage"])]
    scenarios: Vec<String>,
    /// How long each load lasts, or in `storage` how long the database's size must stay level [default: 10s for most]
    #[arg(long, value_parser = humantime::parse_duration)]
    duration: Option<Duration>,
    /// Divides the number of stored or waiting events, of tenants with their load, and of a neighbour's requests, for a quick look at a long scenario
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
    shrink: u64,
    /// Runs each scenario this many times, and reports medians
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// A `svix-server` binary to run the same loads on. Needs `redis-server` on PATH
    #[arg(long, value_name = "PATH")]
    svix: Option<PathBuf>,
}

impl Options {
    fn sized(&self, scenario: Scenario) -> Scenario {
        Scenario { duration: self.duration.unwrap_or(scenario.duration), ..scenario.shrunk(self.shrink) }
    }
}

pub async fn run(binary: &Path, options: &Options) -> Result<Report> {
    let scenarios = catalogue::select(&options.scenarios)?;
    let svix = match &options.svix {
        Some(binary) => Some(Svix::at(binary).await?),
        None => None,
    };
    let progress = progress::bar(scenarios.len() * usize::from(options.runs));
    let mut all: Vec<_> = scenarios.into_iter().map(Series::new).collect();
    // A scenario's runs are spread over the whole time, so that a slow minute of the machine spoils only one.
    for _ in 0..options.runs {
        let mut on_svix = HashMap::new();
        for series in &mut all {
            let name = series.scenario.name;
            progress.set_prefix(name);
            let measured = measure::measure(binary, options.sized(series.scenario), &progress).await;
            let (reading, details) = measured.with_context(|| format!("the scenario {name} failed"))?;
            series.pombo.push(reading);
            series.details.push(details);
            if let Some((svix, peer)) = svix.as_ref().zip(catalogue::on_svix(&series.scenario)) {
                if !on_svix.contains_key(peer.name) {
                    progress.set_prefix(format!("{} on Svix", peer.name));
                    let measured = svix.measure(options.sized(peer), &progress).await;
                    on_svix.insert(peer.name, measured.with_context(|| format!("Svix failed in {name}"))?);
                }
                series.svix.push(on_svix[peer.name].clone());
            }
            progress.inc(1);
        }
    }
    Ok(Report(all))
}
