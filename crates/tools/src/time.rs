//! Times on the command line.

use pombo_core::Time;

/// Reads an RFC 3339 time, or how long ago it was.
pub fn parse(text: &str) -> Result<Time, &'static str> {
    let text = text.trim();
    let ago = || humantime::parse_duration(text.trim_end_matches(" ago")).map(|ago| Time::now() - ago);
    (text.parse().or_else(|_| ago()))
        .map_err(|_| "give a time with its offset, such as 2026-10-23T11:30:00-03:00, or an age, such as 2h")
}
