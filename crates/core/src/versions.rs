//! Versions of payloads, which let a platform change an event's `data` without its receivers noticing.
//!
//! A version of an event type is a template that makes that version's `data` from what is published. A template is
//! written for the events of its day, so each event keeps the templates that stood when it was accepted. That holds a
//! backlog, a replay and the log right after the payload has changed again.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};

use crate::event::Event;
use crate::ids::check_name;
use crate::json::Node;
use crate::template::{Growth, Template};
use crate::{Invalid, Json, Stamp};

pub const MAX_VERSIONS: usize = 50;
const ROOT: &str = "data";

/// One event type's versions, oldest first.
pub struct Versions(Vec<(String, Template)>);

impl Versions {
    pub fn compile(sources: &BTreeMap<String, Json>) -> Result<Self, Invalid> {
        if sources.len() > MAX_VERSIONS {
            return Err(Invalid::new("versions", format!("may be at most {MAX_VERSIONS}")));
        }
        let mut versions = Vec::new();
        for (name, source) in sources {
            check_name("versions", name)?;
            let unchanged = Json::of("{{data}}");
            let template = Template::compile(if source.as_str() == "null" { &unchanged } else { source });
            let template = template.map_err(|error| error.within(format!("versions.{name}")))?;
            versions.push((name.clone(), template.rooted_at(ROOT)));
        }
        versions.sort_by(|(one, _), (other, _)| compare(one, other));
        Ok(Self(versions))
    }

    /// A type need not change in every version, so this takes the newest that is not after `pinned`. An endpoint that
    /// is older than them all gets the oldest.
    fn template(&self, pinned: Option<&str>) -> Option<&Template> {
        let is_reached = |name: &str| pinned.is_some_and(|pinned| compare(name, pinned).is_le());
        self.0.iter().rfind(|(name, _)| is_reached(name)).or(self.0.first()).map(|(_, template)| template)
    }
}

fn render(template: &Template, data: &Json) -> Result<Json, Invalid> {
    template.render(&Node::scope([(ROOT, data.as_str())]))
}

/// The order of versions' names, in which digits count as numbers: `v9` is before `v10`.
pub fn compare(one: &str, other: &str) -> Ordering {
    fn parts(name: &str) -> impl Iterator<Item = (usize, &[u8])> {
        name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(|part| {
            let zeros = part.iter().take_while(|byte| **byte == b'0').count();
            if part[0].is_ascii_digit() { (part.len() - zeros, &part[zeros..]) } else { (usize::MAX, part) }
        })
    }
    parts(one).cmp(parts(other)).then_with(|| one.cmp(other))
}

/// Every set of versions that each event type has had, in order, with the first stamp that it applies to.
#[derive(Default)]
pub struct History {
    sets: HashMap<String, Vec<(Stamp, Versions)>>,
    /// For each type, the most that any of its templates makes of an event.
    growths: HashMap<String, Growth>,
}

impl History {
    /// Adds a type's next set.
    pub fn push(&mut self, event_type: &str, since: Stamp, versions: Versions) {
        let growth = self.growths.entry(event_type.to_owned()).or_insert(Growth::NONE);
        *growth = versions.0.iter().map(|(_, template)| template.growth()).fold(*growth, Growth::or);
        self.sets.entry(event_type.to_owned()).or_default().push((since, versions));
    }

    /// The most bytes that any version makes of an event of this size. Its type may not be known yet.
    pub(crate) fn largest_event(&self, event_type: Option<&str>, bytes: usize) -> usize {
        let growth = match event_type {
            Some(name) => self.growths.get(name).copied(),
            None => self.growths.values().copied().reduce(Growth::or),
        };
        growth.unwrap_or(Growth::NONE).largest_output(bytes)
    }

    /// The event as an endpoint that is pinned to `pinned` gets it.
    pub fn versioned<'a>(&'a self, event: &'a Event, stamp: Stamp, pinned: Option<&str>) -> Versioned<'a> {
        let sets = self.sets.get(&event.event_type).into_iter().flatten();
        let current = sets.rev().find(|(since, _)| *since <= stamp);
        Versioned { event, template: current.and_then(|(_, versions)| versions.template(pinned)) }
    }
}

/// An event, with the template of the version in which one endpoint gets it.
#[derive(Clone, Copy)]
pub struct Versioned<'a> {
    pub event: &'a Event,
    pub(crate) template: Option<&'a Template>,
}

impl<'a> Versioned<'a> {
    pub fn as_published(event: &'a Event) -> Self {
        Self { event, template: None }
    }

    pub(crate) fn shaped(self) -> Result<Cow<'a, Event>, Invalid> {
        let Some(template) = self.template else { return Ok(Cow::Borrowed(self.event)) };
        Ok(Cow::Owned(Event { data: render(template, &self.event.data)?, ..self.event.clone() }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_sort_by_their_numbers() {
        let mut names = ["v10", "2027-1", "v9", "2026-10", "2026-09", "v9.1"];
        names.sort_by(|one, other| compare(one, other));
        assert_eq!(names, ["2026-09", "2026-10", "2027-1", "v9", "v9.1", "v10"]);
    }

    #[test]
    fn a_pin_takes_the_newest_version_that_it_has_reached() {
        let sources = r#"{"v2": "{{old}}", "v10": "{{data.middle}}", "v20": null}"#;
        let versions = Versions::compile(&serde_json::from_str(sources).unwrap()).unwrap();
        let data = Json::parse(br#"{"old":1,"middle":2}"#).unwrap();
        let shaped = |pinned| render(versions.template(pinned).unwrap(), &data).unwrap().into_string();
        let pins = [None, Some("v1"), Some("v9"), Some("v10"), Some("v15"), Some("v21")];
        assert_eq!(pins.map(shaped), ["1", "1", "1", "2", "2", data.as_str()]);
    }
}
