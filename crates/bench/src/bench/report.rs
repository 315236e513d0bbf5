//! The figures of a benchmark, and their tables.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::lists::Call;
use super::neighbour::Answers;
use super::scenario::{SINGLE, Scenario, Setting};
use super::tracker::Tally;
use super::usage::Usage;
use crate::table::{self, figure};

pub const PROCESSES: [&str; 6] = ["ingest", "worker", "api", "Postgres", "RabbitMQ", "bench"];
const MIB: f64 = (1 << 20) as f64;

pub struct Report(pub(super) Vec<Measurement>);

pub struct Measurement {
    pub scenario: Scenario,
    pub tally: Tally,
    /// Connections that the receiver accepted, the warm-up's included.
    pub accepts: u64,
    pub usage: [Usage; 6],
    pub bytes_per_event: Option<f64>,
    pub samples: Vec<Sample>,
    pub calls: Vec<Call>,
    /// What a costly neighbour was told.
    pub neighbour: Option<Arc<Answers>>,
    pub warnings: Vec<String>,
    /// Svix's tally, and how many connections its receiver accepted.
    pub svix: Option<(Tally, u64)>,
}

/// One stretch of a long run.
pub struct Sample {
    pub at: Duration,
    pub rate: f64,
    /// The resident memory of ingest and of the worker.
    pub memory: [Option<u64>; 2],
    pub database_bytes: i64,
}

impl Report {
    pub fn is_sound(&self) -> bool {
        self.0.iter().all(|Measurement { tally, .. }| tally.missing == 0 && tally.duplicates == 0)
    }

    /// A row for each scenario: its name, then `cells`.
    fn rows<C>(&self, cells: impl Fn(&Measurement) -> Option<C>) -> impl Iterator<Item = Vec<String>>
    where
        C: IntoIterator<Item = String>,
    {
        self.0
            .iter()
            .filter_map(move |m| Some([m.scenario.name.into()].into_iter().chain(cells(m)?).collect()))
    }

    fn write_rates(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let head = |first, last| {
            let counts = ["refused", "missing", "duplicates", "accepts"];
            [&[first, "accepted/s", "delivered/s", "p50 ms", "p99 ms"], &counts[..], &[last]].concat()
        };
        let single =
            self.0.iter().find(|m| m.scenario.name == SINGLE.name).and_then(|m| m.tally.attempt_rate());
        let pombo = |m: &Measurement| {
            let share = ratio(m.tally.attempt_rate(), single).filter(|_| m.scenario.pace.is_none());
            let mut cells = rate_cells(&m.tally, m.accepts, share);
            if let Setting::Paused(_) = m.scenario.setting {
                // The latencies would measure the length of the pause.
                cells[2..4].fill(figure(None, 0));
            }
            Some(cells)
        };
        table::write(f, &head("Pombo", "attempts ÷ single"), self.rows(pombo))?;
        let svix = |m: &Measurement| {
            let (tally, accepts) = m.svix.as_ref()?;
            Some(rate_cells(tally, *accepts, ratio(m.tally.delivered_rate(), tally.delivered_rate())))
        };
        table::write(f, &head("Svix", "Pombo ÷ Svix"), self.rows(svix))
    }

    fn write_bystanders(&self, f: &mut Formatter<'_>) -> fmt::Result {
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
        let cells = |m: &Measurement| {
            let Answers { accepted, put_off, refused } = &**m.neighbour.as_ref()?;
            let latencies = [m.tally.p50, m.tally.p99].map(milliseconds);
            let peaks = [m.usage[0], m.usage[1]].map(|usage| mebibytes(usage.peak_memory));
            let answers = [accepted, put_off, refused].map(|count| count.load(Relaxed).to_string());
            Some([&latencies[..], &peaks, &answers].concat())
        };
        table::write(f, &head, self.rows(cells))
    }

    fn write_snapshots(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let cells = |m: &Measurement| {
            let is_peer = |other: &&Measurement| {
                other.scenario.endpoint == m.scenario.endpoint && !other.scenario.snapshot
            };
            let without = self.0.iter().find(is_peer).filter(|_| m.scenario.snapshot)?.tally.delivered_rate();
            let with = m.tally.delivered_rate();
            Some([figure(with, 0), figure(without, 0), figure(ratio(with, without), 2)])
        };
        table::write(f, &["Open snapshot", "delivered/s", "without it", "share"], self.rows(cells))
    }

    fn write_costs(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let head = |first, last| [&[first], &PROCESSES[..], &[last]].concat();
        let cpu = |m: &Measurement| {
            let each =
                m.usage.map(|usage| usage.cpu.map(|cpu| cpu.as_micros() as f64 / m.tally.delivered as f64));
            Some(each.into_iter().chain([each.into_iter().sum()]).map(|micros| figure(micros, 1)))
        };
        table::write(f, &head("CPU µs a delivery", "total"), self.rows(cpu))?;
        let memory = |m: &Measurement| {
            let peaks = m.usage.map(|usage| mebibytes(usage.peak_memory));
            Some(peaks.into_iter().chain([figure(m.bytes_per_event, 0)]))
        };
        table::write(f, &head("Peak MiB a process", "database bytes an event"), self.rows(memory))
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write_rates(f)?;
        self.write_costs(f)?;
        self.write_bystanders(f)?;
        self.write_snapshots(f)?;
        for Measurement { scenario, samples, calls, warnings, .. } in &self.0 {
            let head = [scenario.name, "delivered/s", "ingest MiB", "worker MiB", "database MiB"];
            table::write(f, &head, samples.iter().map(sample_cells))?;
            table::write(f, &[scenario.name, "rows", "median ms", "worst ms"], calls.iter().map(call_cells))?;
            if let Some(first) = warnings.first() {
                writeln!(
                    f,
                    "{}: {} warnings or errors, the first: {first:.300}\n",
                    scenario.name,
                    warnings.len()
                )?;
            }
        }
        Ok(())
    }
}

fn rate_cells(tally: &Tally, accepts: u64, ratio: Option<f64>) -> Vec<String> {
    let rates = [tally.accepted_rate(), tally.delivered_rate()].map(|rate| figure(rate, 0));
    let counts = [tally.refused, tally.missing, tally.duplicates, accepts].map(|count| count.to_string());
    [&rates[..], &[tally.p50, tally.p99].map(milliseconds), &counts, &[figure(ratio, 2)]].concat()
}

fn sample_cells(Sample { at, rate, memory: [ingest, worker], database_bytes }: &Sample) -> Vec<String> {
    let database = figure(*database_bytes as f64 / MIB, 0);
    vec![format!("at {at:.0?}"), figure(*rate, 0), mebibytes(*ingest), mebibytes(*worker), database]
}

fn call_cells(call: &Call) -> Vec<String> {
    vec![call.name.into(), call.rows.to_string(), milliseconds(call.median), milliseconds(call.worst)]
}

fn ratio(rate: Option<f64>, base: Option<f64>) -> Option<f64> {
    Some(rate? / base?)
}

fn milliseconds(time: Duration) -> String {
    figure(time.as_secs_f64() * 1000.0, 2)
}

fn mebibytes(bytes: Option<u64>) -> String {
    figure(bytes.map(|bytes| bytes as f64 / MIB), 0)
}
