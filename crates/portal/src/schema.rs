//! The fields that a JSON Schema describes, as the rows of a table. The page has the whole schema for the rest.

use std::collections::HashSet;

use percent_encoding::percent_decode_str;
use pombo_core::Json;
use pombo_core::json::Node;
use serde::Serialize;

const MAX_FIELDS: usize = 200;
const MAX_DEPTH: usize = 20;

#[derive(Debug, Serialize)]
pub struct Field {
    path: String,
    types: Vec<String>,
    is_required: bool,
    description: Option<String>,
    /// The only values that the field may have, as JSON.
    values: Vec<String>,
}

/// One of the schemas that describe a value.
#[derive(Clone, Copy)]
struct Part<'a> {
    schema: &'a Node<'a>,
    /// The value need satisfy only some of the alternatives, which come from `anyOf` and `oneOf`.
    is_alternative: bool,
}

struct Table<'a> {
    root: &'a Node<'a>,
    fields: Vec<Field>,
    /// The schemas of the values that hold the present one. A schema that refers to itself would never end.
    enclosing: Vec<&'a Node<'a>>,
}

pub fn fields(schema: &Json) -> Vec<Field> {
    let root = &schema.node();
    let mut table = Table { root, fields: Vec::new(), enclosing: Vec::new() };
    table.add_within(&table.expanded(vec![Part { schema: root, is_alternative: false }]), "");
    table.fields
}

impl<'a> Table<'a> {
    /// Adds the fields inside the value at `path`.
    fn add_within(&mut self, parts: &[Part<'a>], path: &str) {
        let Some(Part { schema, .. }) = parts.first() else { return };
        let is_recursive = self.enclosing.iter().any(|outer| std::ptr::eq(*outer, *schema));
        if is_recursive || self.enclosing.len() == MAX_DEPTH {
            return;
        }
        self.enclosing.push(schema);
        self.add_within(&self.inner(parts, |schema| schema.child("items")), &format!("{path}[]"));

        let mut listed = HashSet::new();
        let properties =
            parts.iter().filter_map(|part| part.schema.child("properties")).flat_map(Node::members);
        for name in properties.map(|property| &property.name).filter(|name| listed.insert(*name)) {
            if self.fields.len() == MAX_FIELDS {
                break;
            }
            let path = if path.is_empty() { name.to_string() } else { format!("{path}.{name}") };
            let inner = self.inner(parts, |schema| schema.child("properties")?.child(name));
            self.fields.push(Field::new(path.clone(), &inner, is_required(parts, name)));
            self.add_within(&inner, &path);
        }
        self.enclosing.pop();
    }

    /// The parts of an item or a property, which `pick` finds in each of the `parts` that has it.
    fn inner(
        &self,
        parts: &[Part<'a>],
        pick: impl Fn(&'a Node<'a>) -> Option<&'a Node<'a>>,
    ) -> Vec<Part<'a>> {
        self.expanded(
            parts.iter().filter_map(|part| Some(Part { schema: pick(part.schema)?, ..*part })).collect(),
        )
    }

    /// The parts, and all that they take in by `$ref`, `allOf`, `anyOf` and `oneOf`, in the order in which they are read.
    fn expanded(&self, mut unread: Vec<Part<'a>>) -> Vec<Part<'a>> {
        let mut parts = Vec::new();
        let mut read = HashSet::new();
        unread.reverse();
        while let Some(part) = unread.pop() {
            if !read.insert(std::ptr::from_ref(part.schema)) {
                continue;
            }
            let list = |keyword| part.schema.child(keyword).map(Node::items).unwrap_or_default();
            let all = self.referred(part.schema).into_iter().chain(list("allOf"));
            let some = list("anyOf").iter().chain(list("oneOf"));
            unread.extend(some.rev().map(|schema| Part { schema, is_alternative: true }));
            unread.extend(all.rev().map(|schema| Part { schema, ..part }));
            parts.push(part);
        }
        parts
    }

    /// What the schema's `$ref` points to, if that is a JSON Pointer into the same document.
    fn referred(&self, schema: &Node<'_>) -> Option<&'a Node<'a>> {
        let reference = schema.child("$ref")?.text()?;
        let pointer = percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()?;
        let mut steps = pointer.split('/');
        steps.next().filter(|anchor| anchor.is_empty())?;
        steps.try_fold(self.root, |node, step| node.child(&step.replace("~1", "/").replace("~0", "~")))
    }
}

impl Field {
    fn new(path: String, parts: &[Part<'_>], is_required: bool) -> Self {
        let schemas = || parts.iter().map(|part| part.schema);
        let values = schemas().flat_map(|schema| {
            schema.child("enum").into_iter().flat_map(Node::items).chain(schema.child("const"))
        });
        Self {
            path,
            types: distinct(schemas().flat_map(|schema| texts(schema, "type"))),
            is_required,
            description: schemas().find_map(|schema| texts(schema, "description").pop()),
            values: distinct(values.map(|value| value.raw().to_owned())),
        }
    }
}

/// Whether the object always has the property, whichever of the alternatives it is.
fn is_required(parts: &[Part<'_>], name: &str) -> bool {
    let requires = |part: &Part<'_>| texts(part.schema, "required").iter().any(|required| required == name);
    let is_object =
        |part: &&Part<'_>| ["properties", "required"].iter().any(|it| part.schema.child(it).is_some());
    let (alternatives, certain): (Vec<Part<'_>>, Vec<_>) =
        parts.iter().filter(is_object).partition(|part| part.is_alternative);
    certain.iter().any(requires) || (!alternatives.is_empty() && alternatives.iter().all(requires))
}

fn distinct(texts: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    texts.filter(|text| seen.insert(text.clone())).collect()
}

/// The text of a keyword that holds a string or a list of them.
fn texts(schema: &Node<'_>, keyword: &str) -> Vec<String> {
    let nodes = schema.child(keyword).into_iter().flat_map(|node| std::iter::once(node).chain(node.items()));
    nodes.filter_map(Node::text).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(schema: &str) -> Vec<String> {
        let row = |field: &Field| {
            let mark = if field.is_required { "!" } else { "" };
            format!("{}{mark} {}", field.path, [&field.types[..], &field.values].concat().join("|"))
        };
        fields(&Json::parse(schema.as_bytes()).unwrap()).iter().map(row).collect()
    }

    #[test]
    fn nested_fields_are_listed_in_order_with_their_paths() {
        let schema = r#"{"required": ["lines"], "properties": {
            "lines": {"type": "array", "items": {"properties": {"sku": {"type": ["string", "null"]}}}}, "any": true}}"#;
        assert_eq!(rows(schema), ["lines! array", "lines[].sku string|null", "any "]);
    }

    #[test]
    fn references_and_combinations_are_followed() {
        let schema = r##"{
            "allOf": [{"$ref": "#/$defs/a~1b%20c"}, {"required": ["id"], "properties": {
                "buyer": {"anyOf": [{"$ref": "#/$defs/a~1b%20c"}, {"type": "null"}]}}}],
            "oneOf": [
                {"required": ["by", "last4"], "properties": {"by": {"const": "card"}, "last4": {"type": "string"}}},
                {"required": ["by"], "properties": {"by": {"enum": ["pix"]}}}],
            "$defs": {"a/b c": {"type": "object", "properties": {"id": {"type": "integer"}}}}}"##;
        let by = r#"by! "card"|"pix""#;
        assert_eq!(
            rows(schema),
            ["id! integer", "buyer object|null", "buyer.id integer", by, "last4 string"]
        );
    }

    #[test]
    fn a_schema_that_refers_to_itself_ends() {
        let tree =
            r##"{"allOf": [{"$ref": "#"}], "properties": {"up": {"$ref": "#"}, "lost": {"$ref": "#a"}}}"##;
        assert_eq!(rows(tree), ["up ", "up.up ", "up.lost ", "lost "]);
        assert_eq!(rows(r##"{"items": {"$ref": "#"}}"##), [""; 0]);
    }
}
