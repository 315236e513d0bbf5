//! Medians, ratios and units.

use std::time::Duration;

const MIB: f64 = (1 << 20) as f64;

/// The median of a figure, among the runs that have it.
pub fn median<T>(runs: impl IntoIterator<Item = T>, figure: impl Fn(T) -> Option<f64>) -> Option<f64> {
    let mut values: Vec<_> = runs.into_iter().filter_map(figure).collect();
    values.sort_by(f64::total_cmp);
    let upper = values.get(values.len() / 2)?;
    Some(upper.midpoint(values[(values.len() - 1) / 2]))
}

pub fn ratio(figure: Option<f64>, base: Option<f64>) -> Option<f64> {
    Some(figure? / base?)
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

pub fn mebibytes(bytes: u64) -> f64 {
    bytes as f64 / MIB
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_median_leaves_out_runs_without_the_figure() {
        assert_eq!(median([Some(9.0), None, Some(1.0), Some(2.0)], |run| run), Some(2.0));
        assert_eq!(median([Some(9.0), Some(1.0), Some(2.0), Some(3.0)], |run| run), Some(2.5));
        assert_eq!(median([None], |run| run), None);
    }
}
