//! Compares values, and not their spelling.

use std::cmp::Ordering;

use memchr::memmem;

use super::Node;
use super::node::Contents;

impl Node<'_> {
    /// Orders two numbers by their exact values, or two strings by their text.
    pub fn compare(&self, other: &Node<'_>) -> Option<Ordering> {
        match (self.contents(), other.contents()) {
            (Contents::Number(ours), Contents::Number(theirs)) => Some(ours.cmp(theirs)),
            (Contents::Text(ours), Contents::Text(theirs)) => Some(ours.cmp(theirs)),
            _ => None,
        }
    }

    /// Whether the two are one value, whatever their spacing, key order and spelling.
    pub fn same_as(&self, other: &Node<'_>) -> bool {
        if self.kind() != other.kind() {
            return false;
        }
        if self.raw() == other.raw() {
            return true;
        }
        match (self.contents(), other.contents()) {
            (Contents::Array(ours), Contents::Array(theirs)) => {
                ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| a.same_as(b))
            }
            (Contents::Object(ours), Contents::Object(theirs)) => {
                let ours = ours.sorted();
                let theirs = theirs.sorted();
                ours.len() == theirs.len()
                    && ours.zip(theirs).all(|(a, b)| a.name == b.name && a.value.same_as(&b.value))
            }
            _ => self.compare(other) == Some(Ordering::Equal),
        }
    }

    /// Whether `part` is a piece of this string, or an item of this array.
    pub fn contains(&self, part: &Node<'_>) -> bool {
        match (self.contents(), part.contents()) {
            (Contents::Text(whole), Contents::Text(part)) => memmem::find(whole, part).is_some(),
            _ => self.items().iter().any(|item| item.same_as(part)),
        }
    }
}
