//! A view into JSON text. Each value is read at most once, when it is first needed, so a filter with thousands of
//! choices costs little more than one.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeMap;

use bigdecimal::BigDecimal;

use super::unescape::code_points;
use super::{Json, split};
use crate::Invalid;

/// Up to this many members, a search is quicker than building an index.
const FEW_MEMBERS: usize = 32;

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
    contents: OnceCell<Contents<'a>>,
}

#[derive(Clone, Debug)]
pub struct Member<'a> {
    /// The name as it was written, with quotes and escapes.
    pub(super) raw_name: &'a str,
    pub name: Cow<'a, str>,
    pub value: Node<'a>,
}

#[derive(Clone, Debug)]
pub(super) enum Contents<'a> {
    Object(Object<'a>),
    Array(Vec<Node<'a>>),
    /// UTF-8 that may also hold lone surrogates (WTF-8), so that bytes compare as code points do.
    Text(Cow<'a, [u8]>),
    Number(BigDecimal),
    /// Null, a boolean, or a number too large to work with. Such a value is equal only to its own spelling.
    Opaque,
}

#[derive(Clone, Debug)]
pub(super) struct Object<'a> {
    members: Vec<Member<'a>>,
    places: OnceCell<BTreeMap<Cow<'a, str>, usize>>,
}

impl<'a> Object<'a> {
    fn new(members: Vec<Member<'a>>) -> Self {
        Self { members, places: OnceCell::new() }
    }

    fn get(&self, name: &str) -> Option<&Node<'a>> {
        let place = match self.members.len() {
            ..=FEW_MEMBERS => self.members.iter().rposition(|member| member.name == name)?,
            _ => *self.places().get(name)?,
        };
        Some(&self.members[place].value)
    }

    /// The members in the order of their names, each name once.
    pub fn sorted(&self) -> impl ExactSizeIterator<Item = &Member<'a>> {
        self.places().values().map(|place| &self.members[*place])
    }

    fn places(&self) -> &BTreeMap<Cow<'a, str>, usize> {
        self.places.get_or_init(|| self.members.iter().map(|member| member.name.clone()).zip(0..).collect())
    }
}

impl Json {
    pub fn node(&self) -> Node<'_> {
        Node::new(self.as_str())
    }
}

impl<'a> Node<'a> {
    pub(crate) fn new(raw: &'a str) -> Self {
        Self { raw, contents: OnceCell::new() }
    }

    /// An object that exists only for paths to start from.
    pub(crate) fn scope(values: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let member =
            |(name, raw): (&'a str, _)| Member { raw_name: name, name: name.into(), value: Node::new(raw) };
        let object = Object::new(values.into_iter().map(member).collect());
        Self { raw: "{}", contents: Contents::Object(object).into() }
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

    pub(super) fn contents(&self) -> &Contents<'a> {
        self.contents.get_or_init(|| match self.kind() {
            Kind::Object => {
                Contents::Object(Object::new(first_members(self.raw, usize::MAX).unwrap_or_default()))
            }
            Kind::Array => Contents::Array(first_items(self.raw, usize::MAX)),
            Kind::String => Contents::Text(code_points(self.raw)),
            Kind::Number => self.number().map_or(Contents::Opaque, Contents::Number),
            Kind::Null | Kind::Boolean => Contents::Opaque,
        })
    }

    /// An object's members. Empty for any other value.
    pub fn members(&self) -> &[Member<'a>] {
        if let Contents::Object(object) = self.contents() { &object.members } else { &[] }
    }

    /// An array's items. Empty for any other value.
    pub fn items(&self) -> &[Node<'a>] {
        if let Contents::Array(items) = self.contents() { items } else { &[] }
    }

    /// An object's member or an array's item. Of a repeated name the last counts, as in most parsers.
    pub fn child(&self, name: &str) -> Option<&Self> {
        match self.contents() {
            Contents::Object(object) => object.get(name),
            Contents::Array(items) => items.get(name.parse::<usize>().ok()?),
            _ => None,
        }
    }

    /// A string's text. A string with a lone surrogate has no such text, and keeps its escapes.
    pub fn text(&self) -> Option<Cow<'a, str>> {
        let inner = self.escaped_text()?;
        let unescaped = inner.contains('\\').then(|| serde_json::from_str::<String>(self.raw).ok()).flatten();
        Some(unescaped.map_or(Cow::Borrowed(inner), Cow::Owned))
    }

    pub(crate) fn escaped_text(&self) -> Option<&'a str> {
        self.raw.strip_prefix('"')?.strip_suffix('"')
    }

    fn number(&self) -> Option<BigDecimal> {
        // Past these limits, exact arithmetic could take seconds.
        const MAX_DIGITS: usize = 1000;
        const MAX_SCALE: u64 = 10_000;
        if self.raw.len() > MAX_DIGITS {
            return None;
        }
        let number: BigDecimal = self.raw.parse().ok()?;
        (number.fractional_digit_count().unsigned_abs() <= MAX_SCALE).then_some(number)
    }
}

/// The first `most` members of an object. Also checks that the whole of `text` is a JSON object.
pub(crate) fn first_members(text: &str, most: usize) -> Result<Vec<Member<'_>>, Invalid> {
    split::members(text, most, |raw_name, value| Member {
        raw_name,
        name: Node::new(raw_name).text().unwrap_or_default(),
        value: Node::new(value),
    })
}

/// The first `most` items of an array. Empty unless `text` is an array.
pub(crate) fn first_items(text: &str, most: usize) -> Vec<Node<'_>> {
    split::items(text, most, Node::new)
}
