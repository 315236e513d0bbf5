//! What one run shows of either sender: what arrived, and what each part of the installation used for that.

use std::collections::BTreeMap;

use strum::IntoStaticStr;

use super::meter::{MachineMeter, Meter, Usage};
use super::tracker::Tally;

/// A kind of process that has a column of its own. Pombo's are named as their commands are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr)]
pub enum Part {
    #[strum(serialize = "serve")]
    Serve,
    #[strum(serialize = "ingest")]
    Ingest,
    #[strum(serialize = "worker")]
    Worker,
    #[strum(serialize = "api")]
    Api,
    Svix,
    Postgres,
    #[strum(serialize = "RabbitMQ")]
    RabbitMq,
    Redis,
    #[strum(serialize = "MinIO")]
    Minio,
    /// The load generator and the receiver, which no total counts.
    #[strum(serialize = "bench")]
    Bench,
    /// All of the above, and whatever else the machine does.
    #[strum(serialize = "machine")]
    Machine,
}

/// A meter for each part that runs.
pub struct Meters {
    parts: BTreeMap<Part, Meter>,
    machine: MachineMeter,
}

// The machine's meter starts last and is read first, so that it leaves out the work of the other meters.
impl Meters {
    /// Meters the machine, the benchmark itself, and each part that has any process.
    pub fn start(parts: impl IntoIterator<Item = (Part, Vec<u32>)>) -> Self {
        let running = parts.into_iter().filter(|(_, pids)| !pids.is_empty());
        let meters = running.map(|(part, pids)| (part, Meter::trees(pids)));
        Self { parts: meters.chain([(Part::Bench, Meter::own())]).collect(), machine: MachineMeter::start() }
    }

    pub fn read(&self) -> BTreeMap<Part, Usage> {
        let machine = (Part::Machine, self.machine.read());
        self.parts.iter().map(|(&part, meter)| (part, meter.read())).chain([machine]).collect()
    }

    pub fn resident_memory(&self, part: Part) -> Option<u64> {
        self.parts.get(&part)?.resident_memory()
    }
}

#[derive(Clone)]
pub struct Reading {
    pub tally: Tally,
    pub usage: BTreeMap<Part, Usage>,
}

impl Reading {
    /// A part's microseconds of CPU for each delivery.
    pub fn cpu_per_delivery(&self, part: Part) -> Option<f64> {
        Some(self.usage.get(&part)?.cpu?.as_secs_f64() * 1e6 / self.tally.delivered as f64)
    }

    pub fn percent_of_a_core(&self, part: Part) -> Option<f64> {
        let usage = self.usage.get(&part)?;
        Some(usage.cpu?.div_duration_f64(usage.elapsed) * 100.0)
    }

    pub fn peak_memory(&self, part: Part) -> Option<u64> {
        self.usage.get(&part)?.peak_memory
    }

    /// The sum of a figure over the sender and its servers.
    pub fn total(&self, figure: impl Fn(&Self, Part) -> Option<f64>) -> Option<f64> {
        let own = self.usage.keys().filter(|part| !matches!(part, Part::Bench | Part::Machine));
        own.map(|&part| figure(self, part)).sum()
    }
}
