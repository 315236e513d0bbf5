//! CPU and memory, with a column for each kind of process that ran.

use std::collections::BTreeSet;
use std::fmt::{self, Formatter};

use super::Series;
use super::figures::{mebibytes, median};
use crate::bench::reading::{Part, Reading};
use crate::table::{self, figure};

struct Split {
    title: &'static str,
    decimals: usize,
    of: fn(&Reading, Part) -> Option<f64>,
    adds_up: bool,
}

const CPU: Split =
    Split { title: "CPU µs a delivery", decimals: 1, of: Reading::cpu_per_delivery, adds_up: true };
const IDLE: Split =
    Split { title: "% of a core", decimals: 2, of: Reading::percent_of_a_core, adds_up: true };
const MEMORY: Split = Split {
    title: "Peak MiB a process",
    decimals: 0,
    of: |run, part| run.peak_memory(part).map(mebibytes),
    adds_up: false,
};

pub fn write(f: &mut Formatter<'_>, all: &[Series]) -> fmt::Result {
    CPU.write(f, all.iter().filter(|series| !series.is_idle()))?;
    IDLE.write(f, all.iter().filter(|series| series.is_idle()))?;
    MEMORY.write(f, all.iter())
}

impl Split {
    fn write<'a>(&self, f: &mut Formatter<'_>, all: impl Iterator<Item = &'a Series>) -> fmt::Result {
        let senders = |series: &'a Series| {
            let name = series.scenario.name;
            [(name.to_owned(), &series.pombo), (format!("{name} on Svix"), &series.svix)]
        };
        let rows: Vec<_> = all.flat_map(senders).filter(|(_, runs)| !runs.is_empty()).collect();
        let with_figure =
            |run: &'a Reading| run.usage.keys().copied().filter(move |&part| (self.of)(run, part).is_some());
        let parts: BTreeSet<Part> = rows.iter().flat_map(|&(_, runs)| with_figure(&runs[0])).collect();

        let mut head = vec![self.title];
        head.extend(parts.iter().map(<&str>::from));
        head.extend(self.adds_up.then_some("sender and servers"));
        let row = |(name, runs): (String, &Vec<Reading>)| {
            let each = parts.iter().map(|&part| median(runs, |run| (self.of)(run, part)));
            let total = self.adds_up.then(|| median(runs, |run| run.total(self.of)));
            [name].into_iter().chain(each.chain(total).map(|value| figure(value, self.decimals))).collect()
        };
        table::write(f, &head, rows.into_iter().map(row))
    }
}
