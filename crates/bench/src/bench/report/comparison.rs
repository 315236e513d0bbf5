//! Pombo beside Svix, in what each scenario is about.

use std::fmt::{self, Formatter};

use super::Series;
use super::figures::{median, milliseconds, ratio};
use crate::bench::reading::{Part, Reading};
use crate::table::{self, figure};

struct Measure {
    unit: &'static str,
    decimals: usize,
    better: Better,
    of: fn(&Reading) -> Option<f64>,
}

enum Better {
    Higher,
    Lower,
}

const AT_FULL_SPEED: &[Measure] = &[Measure {
    unit: "delivered/s",
    decimals: 0,
    better: Better::Higher,
    of: |run| run.tally.delivered_rate(),
}];

const PACED: &[Measure] = &[
    Measure {
        unit: "p50 ms",
        decimals: 2,
        better: Better::Lower,
        of: |run| Some(milliseconds(run.tally.p50)),
    },
    Measure {
        unit: "p99 ms",
        decimals: 2,
        better: Better::Lower,
        of: |run| Some(milliseconds(run.tally.p99)),
    },
    Measure {
        unit: "CPU µs an event",
        decimals: 0,
        better: Better::Lower,
        of: |run| run.total(Reading::cpu_per_delivery),
    },
    Measure {
        unit: "the machine's CPU µs an event",
        decimals: 0,
        better: Better::Lower,
        of: |run| run.cpu_per_delivery(Part::Machine),
    },
];

const IDLE: &[Measure] = &[Measure {
    unit: "% of a core",
    decimals: 2,
    better: Better::Lower,
    of: |run| run.total(Reading::percent_of_a_core),
}];

pub fn write(f: &mut Formatter<'_>, all: &[Series]) -> fmt::Result {
    let compared = all.iter().filter(|series| !series.svix.is_empty());
    let rows = compared.flat_map(|series| measures(series).iter().map(|measure| row(series, measure)));
    table::write(f, &["Against Svix", "in", "Pombo", "Svix", "times better", "its range"], rows)
}

fn measures(series: &Series) -> &'static [Measure] {
    match series.scenario.pace {
        _ if series.is_idle() => IDLE,
        Some(_) => PACED,
        None => AT_FULL_SPEED,
    }
}

/// A ratio is taken within each pair of runs, which met the machine in much the same state.
fn row(series: &Series, Measure { unit, decimals, better, of }: &Measure) -> Vec<String> {
    let lead = |(pombo, svix)| match better {
        Better::Higher => ratio(of(pombo), of(svix)),
        Better::Lower => ratio(of(svix), of(pombo)),
    };
    let leads = series.pombo.iter().zip(&series.svix).filter_map(lead);
    let [least, most] = [f64::min, f64::max].map(|pick| figure(leads.clone().reduce(pick), 2));
    series.row([
        unit.to_string(),
        figure(median(&series.pombo, of), *decimals),
        figure(median(&series.svix, of), *decimals),
        figure(median(leads, Some), 2),
        format!("{least}–{most}"),
    ])
}
