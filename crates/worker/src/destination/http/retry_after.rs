//! Reads `Retry-After`, in the spellings that HTTP allows and those that servers use anyway.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use pombo_core::Time;

/// A number that is this close to the Unix time is meant as one.
const NEAR_NOW_SECONDS: f64 = 7.0 * 24.0 * 3600.0;

pub fn parse(text: &str, now: Time) -> Option<Duration> {
    let text = text.trim().trim_matches('"');
    seconds(text, now).or_else(|| Some(Time::from(date(text)?).since(now)))
}

fn seconds(text: &str, now: Time) -> Option<Duration> {
    // A proxy joins a header that was set twice with a comma.
    let number = text.split(',').next()?.trim_end_matches("seconds").trim_end_matches('s').trim();
    let seconds: f64 =
        number.parse().ok().filter(|_| number.starts_with(|first: char| first.is_ascii_digit()))?;
    let from_now = seconds - now.unix_seconds() as f64;
    let seconds = if from_now.abs() < NEAR_NOW_SECONDS { from_now.max(0.0) } else { seconds };
    Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

fn date(text: &str) -> Option<Timestamp> {
    if let Ok(rfc3339) = text.parse() {
        return Some(rfc3339);
    }
    // The others are put in RFC 2822's order, without their weekday, which is spelt in many ways.
    let words: Vec<&str> = text.split([' ', ',']).filter(|word| !word.is_empty()).collect();
    let words = &words[usize::from(words.first()?.starts_with(char::is_alphabetic))..];
    let (date, time, zone) = match *words {
        [rfc850, time, zone] => (rfc850.replace('-', " "), time, zone),
        [month, day, time, year] => (format!("{day} {month} {year}"), time, "GMT"),
        [day, month, year, time, zone] => (format!("{day} {month} {year}"), time, zone),
        _ => return None,
    };
    DateTimeParser::new().parse_timestamp(format!("{date} {time} {}", zone.replace("UTC", "GMT"))).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_wait_is_read_and_nothing_else() {
        let now: Time = "2026-11-06T08:49:00Z".parse().unwrap();
        let unix_time = (now.unix_seconds() + 37).to_string();
        for text in [
            "37",
            " 37.0 ",
            "37, 37",
            "37s",
            &unix_time,
            "Fri, 06 Nov 2026 08:49:37 GMT",
            "Mon, 6 Nov 2026 08:49:37 UTC",
            "06 Nov 2026 05:49:37 -0300",
            "Friday, 06-Nov-26 08:49:37 GMT",
            "Fri, 06-Nov-2026 08:49:37 GMT",
            "Fri Nov  6 08:49:37 2026",
            "2026-11-06T05:49:37-03:00",
        ] {
            assert_eq!(parse(text, now), Some(Duration::from_secs(37)), "{text}");
        }
        assert_eq!(parse("1.5", now), Some(Duration::from_millis(1500)));
        assert_eq!(parse(&"9".repeat(50), now), Some(Duration::MAX));
        assert_eq!(parse("Thu, 05 Nov 2026 08:49:37 GMT", now), Some(Duration::ZERO));
        for text in ["", "-5", "soon", "inf", "NaN", ","] {
            assert_eq!(parse(text, now), None, "{text}");
        }
    }
}
