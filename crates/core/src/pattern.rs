//! The event types that an endpoint subscribes to.

use crate::Invalid;
use crate::ids::check_name;

pub const MAX_PATTERNS: usize = 500;

/// Names or patterns, in which `*` stands for one or more dot-separated segments.
#[derive(Clone, Debug)]
pub struct Subscription(Option<Vec<String>>);

impl Subscription {
    /// `None` subscribes to every type.
    pub fn new(patterns: Option<&[String]>) -> Result<Self, Invalid> {
        let Some(patterns) = patterns else { return Ok(Self(None)) };
        if patterns.is_empty() {
            return Err(Invalid::new("event_types", "is empty; leave it out to receive every type"));
        }
        if patterns.len() > MAX_PATTERNS {
            return Err(Invalid::new("event_types", format!("has more than {MAX_PATTERNS} entries")));
        }
        for (index, pattern) in patterns.iter().enumerate() {
            let field = format!("event_types[{index}]");
            check_name(&field, pattern)?;
            if pattern.split('.').any(|segment| segment != "*" && segment.contains('*')) {
                return Err(Invalid::new(field, "`*` must be a whole segment, as in `order.*`"));
            }
        }
        Ok(Self(Some(patterns.to_vec())))
    }

    pub fn includes(&self, event_type: &str) -> bool {
        self.0.as_ref().is_none_or(|patterns| patterns.iter().any(|pattern| matches(pattern, event_type)))
    }
}

fn matches(pattern: &str, event_type: &str) -> bool {
    if !pattern.contains('*') {
        return pattern == event_type;
    }
    // Entry `n` says whether the pattern so far can cover `n` segments, so nothing backtracks.
    let mut covered = vec![true];
    covered.resize(event_type.split('.').count() + 1, false);
    for wanted in pattern.split('.') {
        let mut next = vec![false];
        for (n, segment) in event_type.split('.').enumerate() {
            next.push(if wanted == "*" { covered[n] || next[n] } else { covered[n] && wanted == segment });
        }
        covered = next;
    }
    covered.last() == Some(&true)
}
