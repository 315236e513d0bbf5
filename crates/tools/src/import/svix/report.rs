//! Says what became of each thing that Svix has.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use pombo_core::Json;
use serde::Serialize;

use crate::Exit;
use crate::import::endpoints::Outcome;
use crate::output::{Output, counted};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[strum(to_string = "Event type")]
    EventType,
    Application,
    Endpoint,
}

pub struct Item {
    kind: Kind,
    pub name: String,
    /// What Pombo's import takes for it, or why there is nothing.
    pub line: Result<Json, String>,
    /// How it differs from what Svix has.
    pub warnings: Vec<String>,
}

impl Item {
    pub fn new(kind: Kind, name: String) -> Self {
        Self { kind, name, line: Err("it was not read".to_owned()), warnings: Vec::new() }
    }
}

#[derive(Serialize)]
struct Remark {
    kind: Kind,
    name: String,
    /// It did not go in.
    refused: bool,
    cause: String,
}

#[derive(Default, Serialize)]
struct Counts {
    created: u64,
    kept: u64,
    refused: u64,
}

#[derive(Serialize)]
pub struct Report {
    dry_run: bool,
    #[serde(flatten)]
    counts: BTreeMap<Kind, Counts>,
    warnings: u64,
    #[serde(skip)]
    remarks: Vec<Remark>,
}

impl Report {
    pub fn new(dry_run: bool) -> Self {
        let counts =
            [Kind::EventType, Kind::Application, Kind::Endpoint].map(|kind| (kind, Counts::default()));
        Self { dry_run, counts: counts.into(), warnings: 0, remarks: Vec::new() }
    }

    pub fn add(&mut self, item: &Item, outcome: Outcome) {
        let remark = |refused, cause| Remark { kind: item.kind, name: item.name.clone(), refused, cause };
        let counts = self.counts.entry(item.kind).or_default();
        match outcome {
            Outcome::Created => counts.created += 1,
            Outcome::Kept => counts.kept += 1,
            Outcome::Refused { cause } => {
                counts.refused += 1;
                return self.remarks.push(remark(true, cause));
            }
        }
        self.warnings += item.warnings.len() as u64;
        self.remarks.extend(item.warnings.iter().map(|warning| remark(false, warning.clone())));
    }

    pub fn show(mut self, output: Output) -> Exit {
        self.remarks.sort_by(|one, other| (one.kind, &one.name).cmp(&(other.kind, &other.name)));
        for remark in &self.remarks {
            output.show(remark);
        }
        output.show(&self);
        Exit::from_answer(self.remarks.iter().all(|remark| !remark.refused))
    }
}

impl Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {}{}: {}",
            self.kind,
            self.name,
            if self.refused { " is left out" } else { "" },
            self.cause
        )
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let imported = if self.dry_run { "would be imported" } else { "imported" };
        for (kind, Counts { created, kept, refused }) in &self.counts {
            writeln!(
                f,
                "{kind}s: {created} {imported}, {kept} already known and left alone, {refused} left out."
            )?;
        }
        write!(f, "{}.", counted(self.warnings, "warning", "warnings"))?;
        f.write_str(if self.dry_run { " Nothing has changed." } else { "" })
    }
}
