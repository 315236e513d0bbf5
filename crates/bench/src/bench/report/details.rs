//! The tables that only some scenarios have a row in.

use std::fmt::{self, Formatter};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Series;
use super::figures::{mebibytes, median, milliseconds, ratio};
use crate::bench::lists::Call;
use crate::bench::measure::{Details, Sample};
use crate::bench::neighbour::Answers;
use crate::bench::reading::Part;
use crate::table::{self, figure};

pub fn write(f: &mut Formatter<'_>, all: &[Series]) -> fmt::Result {
    write_bystanders(f, all)?;
    write_snapshots(f, all)?;
    for series in all {
        series.details.iter().try_for_each(|run| write_run(f, series.scenario.name, run))?;
    }
    Ok(())
}

fn write_bystanders(f: &mut Formatter<'_>, all: &[Series]) -> fmt::Result {
    let head = [
        "Bystander beside",
        "p50 ms",
        "p99 ms",
        "ingest MiB",
        "worker MiB",
        "neighbour's requests accepted",
        "put off",
        "refused",
    ];
    let row = |series: &Series| {
        let peak = |parts: &[Part]| {
            median(&series.pombo, |run| parts.iter().find_map(|&part| run.peak_memory(part)).map(mebibytes))
        };
        let answers = |count: fn(&Answers) -> &AtomicU64| {
            median(&series.details, |run| Some(count(run.neighbour.as_ref()?).load(Relaxed) as f64))
        };
        Some(series.row([
            figure(median(&series.pombo, |run| Some(milliseconds(run.tally.p50))), 2),
            figure(median(&series.pombo, |run| Some(milliseconds(run.tally.p99))), 2),
            figure(peak(&[Part::Ingest, Part::Serve]), 0),
            figure(peak(&[Part::Worker]), 0),
            figure(answers(|answers| &answers.accepted)?, 0),
            figure(answers(|answers| &answers.put_off), 0),
            figure(answers(|answers| &answers.refused), 0),
        ]))
    };
    table::write(f, &head, all.iter().filter_map(row))
}

fn write_snapshots(f: &mut Formatter<'_>, all: &[Series]) -> fmt::Result {
    let rate = |series: &Series| median(&series.pombo, |run| run.tally.delivered_rate());
    let row = |series: &Series| {
        let is_peer = |Series { scenario, .. }: &&Series| {
            scenario.group == series.scenario.group
                && scenario.endpoint == series.scenario.endpoint
                && !scenario.snapshot
        };
        let without = rate(all.iter().find(is_peer)?);
        let with = rate(series);
        Some(series.row([figure(with, 0), figure(without, 0), figure(ratio(with, without), 2)]))
    };
    let rows = all.iter().filter(|series| series.scenario.snapshot).filter_map(row);
    table::write(f, &["Open snapshot", "delivered/s", "without it", "share"], rows)
}

fn write_run(f: &mut Formatter<'_>, name: &str, run: &Details) -> fmt::Result {
    let head = [name, "delivered/s", "ingest MiB", "worker MiB", "database MiB"];
    table::write(f, &head, run.samples.iter().map(sample_row))?;
    table::write(f, &[name, "rows", "median ms", "worst ms"], run.calls.iter().map(call_row))?;
    if let Some(first) = run.warnings.first() {
        writeln!(f, "{name}: {} warnings or errors, the first: {first:.300}\n", run.warnings.len())?;
    }
    Ok(())
}

fn sample_row(Sample { at, rate, memory, database_bytes }: &Sample) -> Vec<String> {
    let [ingest, worker] = memory.map(|bytes| figure(bytes.map(mebibytes), 0));
    let database = figure(mebibytes(*database_bytes), 0);
    vec![format!("at {at:.0?}"), figure(*rate, 0), ingest, worker, database]
}

fn call_row(call: &Call) -> Vec<String> {
    let [median, worst] = [call.median, call.worst].map(|time| figure(milliseconds(time), 2));
    vec![call.name.into(), call.rows.to_string(), median, worst]
}
