//! The event types that an endpoint subscribes to.

use crate::Invalid;
use crate::ids::check_name;

pub const MAX_PATTERNS: usize = 500;

/// Names or patterns, in which `*` stands for one or more dot-separated segments.
#[derive(Clone, Debug, Default)]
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
            // The broker's wildcard would be taken for a name, and silently match nothing.
            if pattern.split('.').any(|segment| segment == "#") {
                return Err(Invalid::new(
                    field,
                    "`#` is no wildcard here; `*` stands for one or more whole segments",
                ));
            }
        }
        Ok(Self(Some(patterns.to_vec())))
    }

    /// One name or pattern, given in `field`.
    pub fn one(field: &str, pattern: &str) -> Result<Self, Invalid> {
        Self::new(Some(&[pattern.to_owned()])).map_err(|error| Invalid::new(field, error.message))
    }

    pub(crate) fn nothing() -> Self {
        Self(Some(Vec::new()))
    }

    pub(crate) fn includes_all(&self) -> bool {
        self.0.is_none()
    }

    pub fn includes(&self, event_type: &str) -> bool {
        self.0.as_ref().is_none_or(|patterns| patterns.iter().any(|pattern| matches(pattern, event_type)))
    }
}

fn matches(pattern: &str, event_type: &str) -> bool {
    if !pattern.contains('*') {
        return pattern == event_type;
    }
    let mut wanted = pattern.split('.');
    let mut segments = event_type.split('.');
    // After a mismatch the latest `*` takes one more segment. An earlier `*` never needs to.
    let mut after_star = None;
    while let Some(segment) = segments.next() {
        match (wanted.next(), &mut after_star) {
            (Some("*"), _) => after_star = Some((wanted.clone(), segments.clone())),
            (Some(name), _) if name == segment => {}
            (_, Some(resume)) => {
                resume.1.next();
                (wanted, segments) = resume.clone();
            }
            (_, None) => return false,
        }
    }
    wanted.next().is_none()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::samples::refusal;

    fn subscription(patterns: &[&str]) -> Result<Subscription, Invalid> {
        Subscription::new(Some(&patterns.iter().map(ToString::to_string).collect::<Vec<_>>()))
    }

    #[test]
    fn a_star_stands_for_one_or_more_whole_segments() {
        let wanted = subscription(&["order.*", "*.failed", "ping"]).unwrap();
        for event_type in ["order.paid", "order.item.sent", "a.b.failed", "ping"] {
            assert!(wanted.includes(event_type), "{event_type}");
        }
        for event_type in ["order", "orders.paid", "Order.paid", "failed", "a.failed.b", "ping.x"] {
            assert!(!wanted.includes(event_type), "{event_type}");
        }
        assert!(Subscription::new(None).unwrap().includes("anything"));
    }

    #[test]
    fn a_list_that_would_silently_match_nothing_is_refused() {
        refusal(subscription(&[]), "event_types", "is empty");
        refusal(subscription(&["a"; MAX_PATTERNS + 1]), "event_types", "500");
        refusal(subscription(&["a", "order*"]), "event_types[1]", "whole segment");
        refusal(subscription(&["order.#"]), "event_types[0]", "no wildcard");
        refusal(subscription(&["order.paid "]), "event_types[0]", "visible ASCII");
    }

    #[test]
    fn many_stars_do_not_make_a_search_of_every_split() {
        assert!(!matches(&("*.".repeat(60) + "b"), &("a.".repeat(127) + "a")));
    }

    fn by_every_split(pattern: &[&str], segments: &[&str]) -> bool {
        match pattern {
            [] => segments.is_empty(),
            ["*", rest @ ..] => (1..=segments.len()).any(|taken| by_every_split(rest, &segments[taken..])),
            [name, rest @ ..] => segments.first() == Some(name) && by_every_split(rest, &segments[1..]),
        }
    }

    proptest! {
        #[test]
        fn matching_agrees_with_trying_every_split(pattern in r"[ab*](\.[ab*]){0,4}", name in r"[ab](\.[ab]){0,7}") {
            let [wanted, segments] = [&pattern, &name].map(|text| text.split('.').collect::<Vec<_>>());
            assert_eq!(matches(&pattern, &name), by_every_split(&wanted, &segments));
        }
    }
}
