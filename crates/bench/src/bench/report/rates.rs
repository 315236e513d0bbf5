//! What each sender delivered, and how soon.

use std::fmt::{self, Formatter};

use super::Series;
use super::figures::{median, milliseconds, ratio};
use crate::bench::catalogue::SINGLE;
use crate::bench::reading::Reading;
use crate::bench::scenario::Setting;
use crate::bench::tracker::Tally;
use crate::table::{self, figure};

const COLUMNS: [&str; 9] = [
    "accepted/s",
    "delivered/s",
    "p50 ms",
    "p99 ms",
    "refused",
    "missing",
    "duplicates",
    "new connections",
    "% of deliveries",
];

pub fn write(f: &mut Formatter<'_>, all: &[Series]) -> fmt::Result {
    let loaded = all.iter().filter(|series| !series.is_idle());
    let attempt_rate = |series: &Series| median(&series.pombo, |run| run.tally.attempt_rate());
    let single = all.iter().find(|series| series.scenario.name == SINGLE.name).and_then(attempt_rate);
    let pombo = loaded.clone().map(|series| {
        let share = ratio(attempt_rate(series), single).filter(|_| series.scenario.pace.is_none());
        series.row(cells(series, &series.pombo).into_iter().chain([figure(share, 2)]))
    });
    table::write(f, &[&["Pombo"], &COLUMNS[..], &["attempts ÷ single"]].concat(), pombo)?;

    let compared = loaded.filter(|series| !series.svix.is_empty());
    let svix = compared.map(|series| series.row(cells(series, &series.svix)));
    table::write(f, &[&["Svix"], &COLUMNS[..]].concat(), svix)
}

fn cells(series: &Series, runs: &[Reading]) -> [String; COLUMNS.len()] {
    let tallies = || runs.iter().map(|run| &run.tally);
    let sum = |count: fn(&Tally) -> u64| tallies().map(count).sum::<u64>().to_string();
    // After a pause, the latencies would measure its length.
    let is_timed = !matches!(series.scenario.setting, Setting::Paused(_));
    [
        figure(median(tallies(), Tally::accepted_rate), 0),
        figure(median(tallies(), Tally::delivered_rate), 0),
        figure(median(tallies(), |tally| is_timed.then(|| milliseconds(tally.p50))), 2),
        figure(median(tallies(), |tally| is_timed.then(|| milliseconds(tally.p99))), 2),
        sum(|tally| tally.refused),
        sum(|tally| tally.missing),
        sum(|tally| tally.duplicates),
        figure(median(tallies(), |tally| Some(tally.connections as f64)), 0),
        figure(median(tallies(), |tally| Some(100.0 * tally.connections as f64 / tally.delivered as f64)), 1),
    ]
}
