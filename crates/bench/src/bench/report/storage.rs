//! What events take to keep, before they are packed and after.

use std::collections::BTreeSet;
use std::fmt::{self, Formatter};
use std::time::Duration;

use super::Series;
use super::figures::{median, milliseconds};
use crate::bench::measure::Details;
use crate::bench::opening::Opening;
use crate::bench::reading::Reading;
use crate::bench::storage::Footprint;
use crate::table::{self, figure};

pub fn write(f: &mut Formatter<'_>, all: &[Series]) -> fmt::Result {
    write_growth(f, all)?;
    write_packing(f, all)?;
    write_footprints(f, all)?;
    write_relations(f, all)
}

fn write_growth(f: &mut Formatter<'_>, all: &[Series]) -> fmt::Result {
    let row =
        |series: &Series| Some(series.row([figure(median(&series.details, |run| run.bytes_per_event)?, 0)]));
    table::write(f, &["Before packing", "database bytes an event"], all.iter().filter_map(row))
}

/// A rate can only last if packing keeps up with it.
fn write_packing(f: &mut Formatter<'_>, all: &[Series]) -> fmt::Result {
    let packed_rate = |(run, details): (&Reading, &Details)| {
        Some(run.tally.accepted.saturating_sub(details.unpacked?) as f64 / run.tally.delivering.as_secs_f64())
    };
    let row = |series: &Series| {
        Some(series.row([
            figure(median(&series.pombo, |run| run.tally.delivered_rate()), 0),
            figure(median(series.pombo.iter().zip(&series.details), packed_rate)?, 0),
            figure(median(&series.details, |run| Some(run.unpacked? as f64)), 0),
        ]))
    };
    let head = ["While packing", "delivered/s", "packed/s", "unpacked at the end"];
    table::write(f, &head, all.iter().filter_map(row))
}

fn write_footprints(f: &mut Formatter<'_>, all: &[Series]) -> fmt::Result {
    let row = |series: &Series| {
        let opening = |time: fn(&Opening) -> Duration| {
            figure(median(&series.details, |run| run.opening.as_ref().map(time).map(milliseconds)), 1)
        };
        series.row([
            figure(median(footprints(series), |run| Some(run.events as f64)), 0),
            series.scenario.data.size().to_string(),
            figure(median(footprints(series), |run| Some(run.postgres)), 0),
            figure(median(footprints(series), |run| Some(run.lasting())), 0),
            figure(median(footprints(series), |run| run.bucket), 0),
            opening(|opening| opening.median),
            opening(|opening| opening.worst),
            opening(|opening| opening.first),
        ])
    };
    let head = [
        "A packed event",
        "events",
        "bytes of data",
        "in Postgres",
        "of which lasting",
        "in the bucket",
        "median ms to open",
        "worst",
        "first after a restart",
    ];
    table::write(f, &head, packed(all).map(row))
}

/// Tables and indexes that grew by less than a byte an event count among the rest, with the catalogue.
fn write_relations(f: &mut Formatter<'_>, all: &[Series]) -> fmt::Result {
    let growths = all.iter().flat_map(footprints).flat_map(|run| &run.relations);
    let names: BTreeSet<_> = growths.filter(|(_, bytes)| **bytes >= 1.0).map(|(name, _)| name).collect();
    let row = |name: &str, bytes: &dyn Fn(&Footprint) -> Option<f64>| {
        let cells = packed(all).map(|series| figure(median(footprints(series), bytes), 0));
        [name.to_owned()].into_iter().chain(cells).collect()
    };
    let rest = |run: &Footprint| {
        Some(run.postgres - names.iter().filter_map(|&name| run.relations.get(name)).sum::<f64>())
    };
    let named = names.iter().map(|&name| row(name, &|run| run.relations.get(name).copied()));
    let scenarios = packed(all).map(|series| series.scenario.name);
    let head: Vec<_> = ["Bytes an event in"].into_iter().chain(scenarios).collect();
    table::write(f, &head, named.chain((!names.is_empty()).then(|| row("the rest", &rest))))
}

fn packed(all: &[Series]) -> impl Iterator<Item = &Series> {
    all.iter().filter(|series| footprints(series).next().is_some())
}

fn footprints(series: &Series) -> impl Iterator<Item = &Footprint> {
    series.details.iter().filter_map(|run| run.footprint.as_ref())
}
