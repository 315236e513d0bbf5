//! What a run found, and how long each recovery took.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use super::audit::{Finding, audit, explains, repeats};
use super::record::{Endpoint, Injected, Record};
use crate::table::{self, figure};

const FINDINGS_SHOWN: usize = 30;

pub struct Report {
    seed: u64,
    /// One record for each fleet that was started.
    records: Vec<Record>,
    pub findings: Vec<Finding>,
}

impl Report {
    pub(super) fn new(seed: u64, records: Vec<Record>) -> Self {
        Self { seed, findings: records.iter().flat_map(audit).collect(), records }
    }

    pub fn events(&self) -> usize {
        self.records.iter().map(|record| record.sent.len()).sum()
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let head = [
            "Fault",
            "at s",
            "lasted s",
            "longest wait s, plain",
            "recovery s, plain",
            "recovery s, all endpoints",
            "duplicates",
        ];
        let rows =
            self.records.iter().flat_map(|record| record.faults.iter().map(|fault| row(record, fault)));
        table::write(f, &head, rows)?;
        for finding in self.findings.iter().take(FINDINGS_SHOWN) {
            writeln!(f, "{finding}")?;
        }
        writeln!(f, "Seed {}: {} events, {} findings", self.seed, self.events(), self.findings.len())
    }
}

fn row(record: &Record, fault: &Injected) -> Vec<String> {
    let seconds = |time: Option<Duration>| figure(time.map(|time| time.as_secs_f64()), 1);
    let duplicates = repeats(record).iter().filter(|(first, again)| explains(fault, first, again)).count();
    vec![
        fault.fault.to_string(),
        seconds(Some(fault.began)),
        seconds(Some(fault.ended - fault.began)),
        seconds(Some(record.longest_wait_during(fault))),
        seconds(record.recovery(fault, |endpoint| endpoint == Endpoint::Plain)),
        seconds(record.recovery(fault, |_| true)),
        duplicates.to_string(),
    ]
}
