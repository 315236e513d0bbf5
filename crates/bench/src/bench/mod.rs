//! The benchmark.
//!
//! Each [`scenario`] gets a fresh [`installation`]. A [`load`] sends it stamped events, a [`sink`] receives
//! them, and their shared [`tracker`] tells what came, how soon, and what did not. After a second of warm-up, a
//! rate is the deliveries divided by the time from the first post to the last arrival, so a backlog that is
//! left at the end counts against it.

mod installation;
mod lists;
mod load;
mod measure;
mod neighbour;
mod payload;
mod report;
mod scenario;
mod sink;
mod svix;
mod tracker;
mod traffic;
mod usage;

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::progress;
pub use report::Report;
use scenario::Scenario;
use svix::Svix;

#[derive(clap::Args)]
#[command(after_help = format!("Groups and their scenarios:\n{}", scenario::catalogue()))]
pub struct Options {
    /// Scenarios, groups of them, or `all`
    #[arg(default_value = "table")]
    scenarios: Vec<String>,
    /// How long each load lasts [default: 10s; 25s for `isolation` and `costly`, 15m for `soak`]
    #[arg(long, value_parser = humantime::parse_duration)]
    duration: Option<Duration>,
    /// Divides the number of stored or waiting events, of tenants, and of a neighbour's requests, for a quick look at a long scenario
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
    shrink: u64,
    /// A Svix server on this machine that may deliver to loopback, to run the same loads on
    #[arg(long, requires = "svix_token")]
    svix_url: Option<String>,
    /// Its API token
    #[arg(long, requires = "svix_url")]
    svix_token: Option<String>,
}

pub async fn run(binary: &Path, options: &Options) -> Result<Report> {
    let scenarios = scenario::select(&options.scenarios)?;
    let svix = options.svix_url.as_ref().zip(options.svix_token.as_ref());
    let svix = svix.map(|(url, token)| Svix::new(url, token)).transpose()?;
    let sized = |scenario: Scenario| Scenario {
        duration: options.duration.unwrap_or(scenario.duration),
        ..scenario.shrunk(options.shrink)
    };

    let progress = progress::bar(scenarios.len());
    let mut measurements = Vec::new();
    let mut on_svix = HashMap::new();
    for scenario in scenarios {
        progress.set_prefix(scenario.name);
        let measured = measure::measure(binary, sized(scenario), &progress).await;
        let mut measurement = measured.with_context(|| format!("the scenario {} failed", scenario.name))?;
        if let Some((svix, peer)) = svix.as_ref().zip(scenario.on_svix()) {
            if !on_svix.contains_key(peer.name) {
                progress.set_prefix(format!("{} on Svix", peer.name));
                on_svix.insert(peer.name, svix.measure(sized(peer), &progress).await.context("Svix failed")?);
            }
            measurement.svix = on_svix.get(peer.name).cloned();
        }
        measurements.push(measurement);
        progress.inc(1);
    }
    Ok(Report(measurements))
}
