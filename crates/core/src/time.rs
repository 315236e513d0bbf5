//! An instant, as users read and write it.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::ops::{Add, Range, RangeInclusive, Sub};
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use utoipa::ToSchema;

use crate::Invalid;

/// An RFC 3339 time. It is read with any offset, and written in UTC to the millisecond.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, ToSchema)]
#[schema(value_type = String, format = DateTime, example = "2026-10-23T14:30:00.000Z")]
pub struct Time(Timestamp);

impl Time {
    pub const EPOCH: Self = Self(Timestamp::UNIX_EPOCH);

    /// Reads a Unix time that does not state its unit. `None` unless it is from 1980 to 2200 in seconds,
    /// milliseconds, microseconds or nanoseconds, so that a zero or a date in digits does not pass for one.
    pub fn from_unix(count: u64) -> Option<Self> {
        const PLAUSIBLE_SECONDS: Range<u64> = 315_532_800..7_258_118_400;
        let readings =
            [Duration::from_secs, Duration::from_millis, Duration::from_micros, Duration::from_nanos]
                .map(|unit| unit(count));
        let plausible = readings.into_iter().find(|reading| PLAUSIBLE_SECONDS.contains(&reading.as_secs()));
        plausible.map(|reading| Self::EPOCH + reading)
    }

    pub fn unix_seconds(self) -> i64 {
        self.0.as_second()
    }

    /// The time since `earlier`, or zero if `earlier` is in fact later.
    pub fn since(self, earlier: Self) -> Duration {
        self.0.duration_since(earlier.0).try_into().unwrap_or_default()
    }

    pub(crate) fn from_nanos(nanos: i64) -> Self {
        Self(Timestamp::from_nanosecond(nanos.into()).expect("an i64 of nanoseconds is in range"))
    }

    /// Unix nanoseconds. Saturates outside the years 1678 to 2262.
    pub(crate) fn nanos(self) -> i64 {
        self.0.as_nanosecond().clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }
}

/// Reads how long events are to be kept.
pub fn parse_retention(text: &str) -> Result<Duration, Invalid> {
    const ALLOWED: RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_hours(3650 * 24);
    let retention =
        humantime::parse_duration(text.trim()).ok().filter(|retention| ALLOWED.contains(retention));
    retention.ok_or_else(|| Invalid::new("", "must be a duration with a unit, from 1s to 3650d, such as 30d"))
}

/// Writes a retention as people set it, such as `90d`, and never in months.
pub fn format_retention(retention: Duration) -> String {
    let seconds = retention.as_secs_f64().ceil() as u64;
    let units = [(24 * 3600, "d"), (3600, "h"), (60, "m")];
    let (length, unit) =
        units.into_iter().find(|(length, _)| seconds.is_multiple_of(*length)).unwrap_or((1, "s"));
    format!("{}{unit}", seconds / length)
}

impl From<Timestamp> for Time {
    fn from(timestamp: Timestamp) -> Self {
        Self(timestamp)
    }
}

impl From<Time> for Timestamp {
    fn from(time: Time) -> Self {
        time.0
    }
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.checked_add(duration).unwrap_or(Timestamp::MAX))
    }
}

impl Sub<Duration> for Time {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self(self.0.checked_sub(duration).unwrap_or(Timestamp::UNIX_EPOCH))
    }
}

impl Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3}", self.0)
    }
}

impl FromStr for Time {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        // RFC 3339 has no way to write a year before 0000.
        const YEAR_ZERO: i64 = -62_167_219_200;
        let time = text.trim().parse().ok().filter(|time: &Timestamp| time.as_second() >= YEAR_ZERO);
        // Postgres and the jobs keep microseconds, and would each round the rest in their own way.
        let time = time
            .and_then(|time| Timestamp::from_microsecond(time.as_nanosecond().div_euclid(1000) as i64).ok());
        time.map(Self).ok_or_else(|| {
            Invalid::new("", "must be an RFC 3339 time with an offset, such as 2026-10-23T11:30:00-03:00")
        })
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            serializer.serialize_i64(self.0.as_microsecond())
        }
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            Cow::<str>::deserialize(deserializer)?.parse().map_err(de::Error::custom)
        } else {
            Timestamp::from_microsecond(i64::deserialize(deserializer)?).map(Self).map_err(de::Error::custom)
        }
    }
}

crate::sql::carried_as!(Time: SystemTime, |time| time.0.try_into()?, |time| Ok(Time(time.try_into()?)));

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_time_is_read_with_any_offset_and_written_in_utc_to_the_millisecond() {
        let spellings = [
            "2026-10-23T11:30:00-03:00",
            "2026-10-24T00:00:00+09:30",
            "2026-10-23t14:30:00.0009z",
            " 2026-10-23 14:30:00+00\r\n",
        ];
        for text in spellings {
            assert_eq!(text.parse::<Time>().unwrap().to_string(), "2026-10-23T14:30:00.000Z", "{text}");
        }
    }

    #[test]
    fn a_time_that_is_ambiguous_or_impossible_is_refused() {
        let bad = [
            "",
            "2026-10-23",
            "2026-10-23T14:30:00",
            "23/10/2026",
            "2026-02-30T00:00:00Z",
            "-000001-01-01T00:00:00Z",
        ];
        for text in bad {
            assert!(text.parse::<Time>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_unix_time_is_read_in_whichever_unit_it_was_written() {
        for per_second in [1, 1000, 1_000_000, 1_000_000_000] {
            assert_eq!(
                Time::from_unix(1_792_765_800 * per_second).unwrap().to_string(),
                "2026-10-23T14:30:00.000Z"
            );
        }
        assert_eq!([0, 20_270_102_132_100].map(Time::from_unix), [None, None]);
    }

    #[test]
    fn arithmetic_saturates() {
        assert_eq!((Time::EPOCH + Duration::MAX).nanos(), i64::MAX);
        assert_eq!(Time::now() - Duration::MAX, Time::EPOCH);
        assert_eq!(Time::EPOCH.since(Time::now()), Duration::ZERO);
    }

    proptest! {
        #[test]
        fn a_time_is_the_same_after_a_trip_through_a_job(text in r"[0-8][0-9]{3}-12-31T23:59:59\.[09]{9}Z") {
            let time: Time = text.parse().unwrap();
            assert_eq!(time.to_string(), format!("{}Z", &text[..23]));
            assert_eq!(postcard::from_bytes::<Time>(&postcard::to_stdvec(&time).unwrap()).unwrap(), time);
        }
    }
}
