//! A document's canonical form, made in one pass. [`Node::same_as`] keeps what it has parsed for a filter's next
//! condition, which for a large document takes a hundred times its size.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::node::Contents;
use super::{Json, Node};

impl Json {
    /// Whether the two are one value, whatever their spacing, key order and spelling. Both documents must have passed
    /// `check_depth`.
    pub fn same_as(&self, other: &Self) -> bool {
        self == other || self.canonical() == other.canonical()
    }

    /// Bytes that two documents share if, and only if, they are [the same](Self::same_as). Packs store their hash, so
    /// the form cannot change.
    pub fn canonical(&self) -> Vec<u8> {
        let mut form = Vec::with_capacity(self.as_str().len());
        Reader { rest: self.as_str() }.value(&mut form);
        form
    }
}

/// Reads valid JSON text.
struct Reader<'a> {
    rest: &'a str,
}

impl<'a> Reader<'a> {
    /// Adds the next value to `form`.
    fn value(&mut self, form: &mut Vec<u8>) {
        if self.skip('[') {
            form.push(b'[');
            while !self.skip(']') {
                self.value(form);
            }
            form.push(b']');
        } else if self.skip('{') {
            self.members(form);
        } else {
            let scalar = self.scalar();
            match scalar.contents() {
                Contents::Text(text) => add(form, b'"', text),
                Contents::Number(number) => {
                    let (digits, exponent) = number.normalized().into_bigint_and_exponent();
                    add(form, b'#', &digits.to_signed_bytes_le());
                    form.extend(exponent.to_le_bytes());
                }
                _ => add(form, b'?', scalar.raw().as_bytes()),
            }
        }
    }

    /// Adds the rest of an object, sorted by name. Of a repeated name the last counts.
    fn members(&mut self, form: &mut Vec<u8>) {
        let mut values = Vec::new();
        let mut places = BTreeMap::new();
        while !self.skip('}') {
            let name = self.scalar().text().expect("a member's name is a string");
            let start = values.len();
            self.value(&mut values);
            places.insert(name, start..values.len());
        }
        form.push(b'{');
        for (name, place) in places {
            add(form, b':', name.as_bytes());
            form.extend_from_slice(&values[place]);
        }
        form.push(b'}');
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

/// The length keeps `bytes` from being taken for what follows them.
fn add(form: &mut Vec<u8>, tag: u8, bytes: &[u8]) {
    form.push(tag);
    form.extend((bytes.len() as u32).to_le_bytes());
    form.extend_from_slice(bytes);
}

#[cfg(test)]
mod tests {
    use crate::samples::json;

    /// If this fails, a repeat of a packed event would be taken for a conflict.
    #[test]
    fn the_form_is_pinned() {
        let form = json(r#"{"b": [1.50, null], "a": 0, "a": "\u0078"}"#).canonical();
        let pinned =
            b"{:\x01\0\0\0a\"\x01\0\0\0x:\x01\0\0\0b[#\x01\0\0\0\x0f\x01\0\0\0\0\0\0\0?\x04\0\0\0null]}";
        assert_eq!(form, pinned);
    }
}
