//! The figures of a benchmark, and their tables. A figure is the median of its scenario's runs, and a count of
//! faults is their sum.

mod comparison;
mod costs;
mod details;
mod figures;
mod rates;
mod series;
mod storage;

use std::fmt::{self, Display, Formatter};

pub use series::Series;

pub struct Report(pub(super) Vec<Series>);

impl Report {
    pub fn is_sound(&self) -> bool {
        let mut tallies = self.0.iter().flat_map(|series| &series.pombo).map(|reading| &reading.tally);
        tallies.all(|tally| tally.missing == 0 && tally.duplicates == 0)
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        comparison::write(f, &self.0)?;
        rates::write(f, &self.0)?;
        costs::write(f, &self.0)?;
        storage::write(f, &self.0)?;
        details::write(f, &self.0)
    }
}
