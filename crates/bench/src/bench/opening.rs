//! How long an old event takes to open through the API, when no cache has it.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rand::seq::SliceRandom;
use serde_json::Value;

use super::installation::Installation;
use super::orders;
use super::scenario::Scenario;
use super::stamp::Stamp;

const EVENTS_OPENED: u64 = 101;

pub struct Opening {
    /// The first after the restart, for which Postgres also loads its catalogue and plans its queries.
    pub first: Duration,
    pub median: Duration,
    /// The worst but for the first.
    pub worst: Duration,
}

impl Opening {
    /// Opens some of the scenario's `events` orders, whose tenants' names start with `prefix`.
    pub async fn measure(
        pombo: &mut Installation,
        scenario: &Scenario,
        prefix: &str,
        events: u64,
    ) -> Result<Self> {
        pombo.restart().await?;
        let mut times = Vec::new();
        for number in scattered(events) {
            let tenant = number as usize % scenario.tenants;
            let path = format!("/v1/tenants/{prefix}{tenant}/events/{}", orders::event_id(number));
            pombo.evict_files()?;
            let start = Instant::now();
            let answer = pombo.api.get(&path).await;
            times.push(start.elapsed());
            let data = &answer.expect(200)["data"];
            ensure!(is_order(data, number, scenario.data.size())?, "{path} gave other data than was sent");
        }
        let first = times.remove(0);
        times.sort();
        let worst = *times.last().context("too few events were sent")?;
        Ok(Self { first, median: times[times.len() / 2], worst })
    }
}

fn is_order(data: &Value, number: u64, size: usize) -> Result<bool> {
    let stamp = data["stamp"].as_str().and_then(|text| Stamp::find(text.as_bytes()));
    let Some(Stamp { sent, .. }) = stamp else { return Ok(false) };
    let mut order = Vec::new();
    orders::write(&mut order, Stamp { number, sent }, size)?;
    Ok(serde_json::from_slice::<Value>(&order)? == *data)
}

/// A random event from each of many equal stretches, in a random order, so that each is in another pack.
fn scattered(events: u64) -> Vec<u64> {
    let stretch = events.div_ceil(EVENTS_OPENED);
    let starts = (0..events).step_by(stretch as usize);
    let mut numbers: Vec<_> =
        starts.map(|start| rand::random_range(start..events.min(start + stretch))).collect();
    numbers.shuffle(&mut rand::rng());
    numbers
}
