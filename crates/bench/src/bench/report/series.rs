//! The runs of one scenario.

use crate::bench::measure::Details;
use crate::bench::reading::Reading;
use crate::bench::scenario::{Scenario, Setting};

/// Each list has an item for each run, but Svix's is empty if it took no part.
pub struct Series {
    pub scenario: Scenario,
    pub pombo: Vec<Reading>,
    pub details: Vec<Details>,
    pub svix: Vec<Reading>,
}

impl Series {
    pub fn new(scenario: Scenario) -> Self {
        Self { scenario, pombo: Vec::new(), details: Vec::new(), svix: Vec::new() }
    }

    pub fn is_idle(&self) -> bool {
        self.scenario.setting == Setting::Idle
    }

    /// A row of a table: the scenario's name, then `cells`.
    pub fn row(&self, cells: impl IntoIterator<Item = String>) -> Vec<String> {
        [self.scenario.name.into()].into_iter().chain(cells).collect()
    }
}
