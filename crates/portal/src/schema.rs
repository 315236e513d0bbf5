//! The fields that a JSON Schema describes, as the rows of a table. The page has the whole schema for the rest.

use pombo_core::Json;
use pombo_core::json::Node;
use serde::Serialize;

const MAX_FIELDS: usize = 200;

#[derive(Debug, Serialize)]
pub struct Field {
    path: String,
    types: Vec<String>,
    is_required: bool,
    description: Option<String>,
    /// The only values that the field may have, as JSON.
    values: Vec<String>,
}

pub fn fields(schema: &Json) -> Vec<Field> {
    let mut fields = Vec::new();
    collect(&schema.node(), "", &mut fields);
    fields
}

fn collect(schema: &Node<'_>, path: &str, fields: &mut Vec<Field>) {
    if let Some(items) = schema.child("items") {
        collect(items, &format!("{path}[]"), fields);
    }
    let required = texts(schema, "required");
    for property in schema.child("properties").map(Node::members).unwrap_or_default() {
        if fields.len() == MAX_FIELDS {
            return;
        }
        let path =
            if path.is_empty() { property.name.to_string() } else { format!("{path}.{}", property.name) };
        let values = property.value.child("enum").map(Node::items).unwrap_or_default();
        fields.push(Field {
            path: path.clone(),
            types: texts(&property.value, "type"),
            is_required: required.iter().any(|name| *name == property.name),
            description: texts(&property.value, "description").pop(),
            values: values.iter().map(|value| value.raw().to_owned()).collect(),
        });
        collect(&property.value, &path, fields);
    }
}

/// The text of a keyword that holds a string or a list of them.
fn texts(schema: &Node<'_>, keyword: &str) -> Vec<String> {
    let nodes = schema.child(keyword).into_iter().flat_map(|node| std::iter::once(node).chain(node.items()));
    nodes.filter_map(Node::text).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_fields_are_listed_in_order_with_their_paths() {
        let schema = br#"{"required": ["lines"], "properties": {
            "lines": {"type": "array", "items": {"properties": {"sku": {"type": ["string", "null"]}}}}, "any": true}}"#;
        let rows: Vec<_> = (fields(&Json::parse(schema).unwrap()).iter())
            .map(|field| format!("{} {} {}", field.path, field.types.join("|"), field.is_required))
            .collect();
        assert_eq!(rows, ["lines array true", "lines[].sku string|null false", "any  false"]);
    }
}
