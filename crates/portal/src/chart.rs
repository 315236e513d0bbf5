//! The geometry of an endpoint's chart. A bucket is one unit wide, and a plot is 100 high.

use std::time::Duration;

use pombo_api::{EndpointStats, StatsQuery};
use pombo_core::Time;
use pombo_store::stats::{StatsBucket, Tally};
use serde::Serialize;

const HEIGHT: f64 = 100.0;
/// The least height of a bar, since one failure among a million successes must still show.
const THINNEST: f64 = 2.0;

#[derive(Clone, Copy, Serialize)]
pub struct Span {
    name: &'static str,
    bucket_minutes: u16,
    buckets: u32,
    /// The spaces between the labels of the time axis.
    tick_gaps: u32,
}

impl Span {
    pub const ALL: [Self; 3] = [
        Self { name: "hour", bucket_minutes: 1, buckets: 60, tick_gaps: 4 },
        Self { name: "day", bucket_minutes: 30, buckets: 48, tick_gaps: 4 },
        Self { name: "week", bucket_minutes: 180, buckets: 56, tick_gaps: 7 },
    ];

    /// The span with this name, or else the span that suits an endpoint of this age.
    pub fn choose(name: &str, age: Duration) -> Self {
        let [hour, day, _] = Self::ALL;
        let suitable = if age < hour.length() { hour } else { day };
        Self::ALL.into_iter().find(|span| span.name == name).unwrap_or(suitable)
    }

    pub fn query(self, now: Time) -> StatsQuery {
        let since = now - self.length() + self.length() / self.buckets;
        StatsQuery { since: Some(since), until: Some(now), bucket_minutes: Some(self.bucket_minutes) }
    }

    fn length(self) -> Duration {
        Duration::from_mins(self.bucket_minutes.into()) * self.buckets
    }
}

#[derive(Serialize)]
pub struct Chart {
    span: Span,
    total: Tally,
    /// What the top of each plot stands for.
    most_attempts: f64,
    most_ms: f64,
    bars: Vec<Bar>,
    /// An SVG path of the mean latency, broken where there were no attempts.
    latency: String,
    ticks: Vec<Time>,
}

#[derive(Serialize)]
struct Bar {
    #[serde(flatten)]
    bucket: StatsBucket,
    succeeded_height: f64,
    failed_height: f64,
}

impl Chart {
    pub fn new(span: Span, EndpointStats { total, buckets }: EndpointStats) -> Self {
        let most = |value: fn(&Tally) -> f64| {
            round_up(buckets.iter().map(|it| value(&it.tally)).fold(0.0, f64::max))
        };
        let most_attempts = most(|tally| (tally.succeeded + tally.failed) as f64);
        let most_ms = most(|tally| tally.mean_ms.unwrap_or_default());
        let start = buckets.first().map_or(Time::EPOCH, |first| first.starts_at);

        let mut latency = String::new();
        let mut is_drawing = false;
        for (x, bucket) in buckets.iter().enumerate() {
            if let Some(mean) = bucket.tally.mean_ms {
                // The empty stroke makes a dot of a point that stands alone.
                let y = HEIGHT - mean / most_ms * HEIGHT;
                latency += &format!("{}{x}.5 {y:.1}h0", if is_drawing { 'L' } else { 'M' });
            }
            is_drawing = bucket.tally.mean_ms.is_some();
        }

        let height =
            |count: i64| if count == 0 { 0.0 } else { (count as f64 / most_attempts * HEIGHT).max(THINNEST) };
        let bar = |bucket: StatsBucket| Bar {
            succeeded_height: height(bucket.tally.succeeded),
            failed_height: height(bucket.tally.failed),
            bucket,
        };
        let bars = buckets.into_iter().map(bar).collect();
        let ticks = (0..=span.tick_gaps).map(|gap| start + span.length() * gap / span.tick_gaps).collect();
        Self { span, total, most_attempts, most_ms, bars, latency, ticks }
    }
}

/// A round number for the top of an axis, whose half is whole too.
fn round_up(value: f64) -> f64 {
    let magnitude = 10_f64.powf(value.max(2.0).log10().floor());
    let mut steps = [1.0, 2.0, 4.0, 6.0, 8.0].into_iter().map(|step| step * magnitude);
    steps.find(|top| *top >= value.max(2.0)).unwrap_or(10.0 * magnitude)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_ends_on_a_round_number() {
        assert_eq!([0.0, 3.0, 9.0, 10.0, 11.0, 590.5].map(round_up), [2.0, 4.0, 10.0, 10.0, 20.0, 600.0]);
    }

    #[test]
    fn a_rare_failure_shows_and_the_line_breaks_at_a_gap() {
        let tally = |(succeeded, failed, mean_ms)| Tally {
            succeeded,
            failed,
            mean_ms,
            success_rate: None,
            max_ms: None,
        };
        let counts = [(999_999, 1, Some(100.0)), (500_000, 0, Some(50.0)), (0, 0, None), (1, 0, Some(25.0))];
        let buckets = counts.map(|count| StatsBucket { starts_at: Time::EPOCH, tally: tally(count) }).into();
        let chart = Chart::new(Span::ALL[0], EndpointStats { total: tally((0, 0, None)), buckets });
        assert_eq!((chart.bars[0].failed_height, chart.bars[1].succeeded_height), (THINNEST, 50.0));
        assert_eq!(chart.latency, "M0.5 0.0h0L1.5 50.0h0M3.5 75.0h0");
    }
}
