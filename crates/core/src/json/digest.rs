//! Compares two whole documents in one pass over each. [`Node::same_as`] keeps what it has parsed for a filter's next
//! condition, which for a large document takes a hundred times its size.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::node::Contents;
use super::{Json, Kind, Node};

impl Json {
    /// Whether the two are one value, whatever their spacing, key order and spelling. Both documents must have passed
    /// `check_depth`.
    pub fn same_as(&self, other: &Self) -> bool {
        // With keys that are new each time, nobody can craft two documents that collide.
        let keys = RandomState::new();
        let digest = |json: &Self| Digester { rest: json.as_str(), keys: &keys }.value();
        self == other || digest(self) == digest(other)
    }
}

/// Hashes the value of valid JSON text.
struct Digester<'a> {
    rest: &'a str,
    keys: &'a RandomState,
}

impl<'a> Digester<'a> {
    fn value(&mut self) -> u64 {
        if self.skip('[') {
            let mut digest = self.keys.hash_one(Kind::Array);
            while !self.skip(']') {
                digest = self.keys.hash_one((digest, self.value()));
            }
            return digest;
        }
        if self.skip('{') {
            let mut members = BTreeMap::new();
            while !self.skip('}') {
                members.insert(self.scalar().text(), self.value());
            }
            return self.keys.hash_one((Kind::Object, members));
        }
        let scalar = self.scalar();
        match scalar.contents() {
            Contents::Text(text) => self.keys.hash_one((Kind::String, text)),
            Contents::Number(number) => {
                self.keys.hash_one((Kind::Number, number.normalized().into_bigint_and_exponent()))
            }
            _ => self.keys.hash_one((Kind::Null, scalar.raw())),
        }
    }

    /// Passes over blanks and separators, and then over the bracket if it is next.
    fn skip(&mut self, bracket: char) -> bool {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\r', '\n', ',', ':']);
        let Some(rest) = self.rest.strip_prefix(bracket) else { return false };
        self.rest = rest;
        true
    }

    fn scalar(&mut self) -> Node<'a> {
        let raw = <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(self.rest));
        let raw = raw.expect("the text is valid JSON").get();
        self.rest = &self.rest[raw.len()..];
        Node::new(raw)
    }
}
