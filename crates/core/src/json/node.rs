//! A view into JSON text. Each object or array is split up at most once, when it is first entered.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;

use bigdecimal::BigDecimal;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::{Json, syntax};
use crate::Invalid;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

#[derive(Clone, Debug)]
pub struct Node<'a> {
    raw: &'a str,
    members: OnceCell<Vec<Member<'a>>>,
    items: OnceCell<Vec<Node<'a>>>,
}

#[derive(Clone, Debug)]
pub struct Member<'a> {
    /// As it was written, with quotes and escapes.
    pub(super) raw_name: &'a str,
    pub name: Cow<'a, str>,
    pub value: Node<'a>,
}

impl<'a> Node<'a> {
    pub(crate) fn new(raw: &'a str) -> Self {
        Self { raw, members: OnceCell::new(), items: OnceCell::new() }
    }

    /// An object that exists only for paths to start from.
    pub(crate) fn scope(values: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let member =
            |(name, raw): (&'a str, _)| Member { raw_name: name, name: name.into(), value: Node::new(raw) };
        Self { members: values.into_iter().map(member).collect::<Vec<_>>().into(), ..Self::new("{}") }
    }

    pub fn raw(&self) -> &'a str {
        self.raw
    }

    pub fn to_json(&self) -> Json {
        Json::trusted(self.raw)
    }

    pub fn kind(&self) -> Kind {
        match self.raw.as_bytes().first() {
            Some(b'{') => Kind::Object,
            Some(b'[') => Kind::Array,
            Some(b'"') => Kind::String,
            Some(b't' | b'f') => Kind::Boolean,
            Some(b'n') | None => Kind::Null,
            Some(_) => Kind::Number,
        }
    }

    /// Empty unless this is an object.
    pub fn members(&self) -> &[Member<'a>] {
        self.members.get_or_init(|| members(self.raw).unwrap_or_default())
    }

    /// Empty unless this is an array.
    pub fn items(&self) -> &[Node<'a>] {
        self.items.get_or_init(|| {
            let items: Vec<&RawValue> = serde_json::from_str(self.raw).unwrap_or_default();
            items.into_iter().map(|item| Self::new(item.get())).collect()
        })
    }

    /// An object's member or an array's item. Of a repeated name the last counts, as in most parsers.
    pub fn child(&self, name: &str) -> Option<&Self> {
        match self.kind() {
            Kind::Object => {
                self.members().iter().rfind(|member| member.name == name).map(|found| &found.value)
            }
            Kind::Array => self.items().get(name.parse::<usize>().ok()?),
            _ => None,
        }
    }

    /// A string's text. One with a lone surrogate has no such text, and keeps its escapes.
    pub fn text(&self) -> Option<Cow<'a, str>> {
        let inner = self.escaped_text()?;
        let unescaped = inner.contains('\\').then(|| serde_json::from_str::<String>(self.raw).ok()).flatten();
        Some(unescaped.map_or(Cow::Borrowed(inner), Cow::Owned))
    }

    pub(crate) fn escaped_text(&self) -> Option<&'a str> {
        self.raw.strip_prefix('"')?.strip_suffix('"')
    }

    /// Orders two numbers by their exact values, or two strings by their text.
    pub fn compare(&self, other: &Node<'_>) -> Option<Ordering> {
        match (self.kind(), other.kind()) {
            (Kind::Number, Kind::Number) => Some(self.number()?.cmp(&other.number()?)),
            (Kind::String, Kind::String) => Some(self.text().cmp(&other.text())),
            _ => None,
        }
    }

    fn number(&self) -> Option<BigDecimal> {
        // Past these, exact arithmetic could take seconds.
        const MAX_DIGITS: usize = 1000;
        const MAX_SCALE: u64 = 10_000;
        let number: BigDecimal = (self.raw.len() <= MAX_DIGITS).then_some(self.raw)?.parse().ok()?;
        (number.fractional_digit_count().unsigned_abs() <= MAX_SCALE).then_some(number)
    }

    /// Whether the two are one value, whatever their spacing, key order and spelling.
    pub fn same_as(&self, other: &Node<'_>) -> bool {
        if self.raw == other.raw {
            return true;
        }
        match (self.kind(), other.kind()) {
            (Kind::Array, Kind::Array) => {
                let (ours, theirs) = (self.items(), other.items());
                ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| a.same_as(b))
            }
            (Kind::Object, Kind::Object) => {
                let (ours, theirs) = (self.by_name(), other.by_name());
                ours.keys().eq(theirs.keys()) && ours.values().zip(theirs.values()).all(|(a, b)| a.same_as(b))
            }
            _ => self.compare(other) == Some(Ordering::Equal),
        }
    }

    pub(super) fn by_name(&self) -> BTreeMap<&str, &Self> {
        self.members().iter().map(|member| (member.name.as_ref(), &member.value)).collect()
    }
}

/// Checks that `text` is a JSON object and splits it up, in one pass.
pub fn members(text: &str) -> Result<Vec<Member<'_>>, Invalid> {
    match serde_json::from_str(text) {
        Ok(Members(members)) => Ok(members),
        Err(_) => Err(match serde_json::from_str::<&RawValue>(text) {
            Ok(_) => Invalid::new("", "must be a JSON object"),
            Err(error) => syntax(error),
        }),
    }
}

struct Members<'a>(Vec<Member<'a>>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((name, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            let (raw_name, value) = (name.get(), Node::new(value.get()));
            self.0.push(Member { raw_name, name: Node::new(raw_name).text().unwrap_or_default(), value });
        }
        Ok(self)
    }
}
