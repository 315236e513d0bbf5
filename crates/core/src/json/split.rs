//! Splits an object or an array in one pass. Only the first `most` parts are kept, so that a caller with a limit
//! can refuse millions of them without holding them all.

use std::fmt;

use serde::Deserializer;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::{Member, Node, syntax};
use crate::Invalid;

/// Also checks that the whole of `text` is a JSON object.
pub(crate) fn first_members(text: &str, most: usize) -> Result<Vec<Member<'_>>, Invalid> {
    let mut reader = serde_json::Deserializer::from_str(text);
    let members = reader.deserialize_map(Members { most });
    members.and_then(|members| reader.end().map(|()| members)).map_err(|_| {
        serde_json::from_str::<&RawValue>(text)
            .map_or_else(syntax, |_| Invalid::new("", "must be a JSON object"))
    })
}

/// Empty unless `text` is an array.
pub(crate) fn first_items(text: &str, most: usize) -> Vec<Node<'_>> {
    serde_json::Deserializer::from_str(text).deserialize_seq(Items { most }).unwrap_or_default()
}

struct Members {
    most: usize,
}

impl<'de> Visitor<'de> for Members {
    type Value = Vec<Member<'de>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some((name, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            if members.len() < self.most {
                let raw_name = name.get();
                let value = Node::new(value.get());
                members.push(Member {
                    raw_name,
                    name: Node::new(raw_name).text().unwrap_or_default(),
                    value,
                });
            }
        }
        Ok(members)
    }
}

struct Items {
    most: usize,
}

impl<'de> Visitor<'de> for Items {
    type Value = Vec<Node<'de>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = array.next_element::<&RawValue>()? {
            if items.len() < self.most {
                items.push(Node::new(item.get()));
            }
        }
        Ok(items)
    }
}
