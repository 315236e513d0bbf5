//! Makes a schema of a document into a JSON Schema 2020-12 that needs nothing else.

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::document::Document;

/// The keywords whose value is a schema or a list of them, and those whose value has schemas by name.
const HOLD_SCHEMAS: [&str; 15] = [
    "additionalProperties",
    "allOf",
    "anyOf",
    "contains",
    "contentSchema",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "prefixItems",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];
const HOLD_NAMED_SCHEMAS: [&str; 4] = ["dependencies", "dependentSchemas", "patternProperties", "properties"];
/// These place a schema in its document, or point into that.
const DROPPED: [&str; 5] = ["$defs", "$id", "$schema", "definitions", "discriminator"];

pub fn example<'a>(document: &'a Document, schema: &'a Value) -> Result<Option<&'a Value>> {
    let examples = [&document.field(schema, "examples")?[0], document.field(schema, "example")?];
    Ok(examples.into_iter().find(|example| !example.is_null()))
}

/// Whatever the schema refers to is copied once, into its `$defs`, so a recursive one stays finite.
pub fn standalone(document: &Document, schema: &Value) -> Result<Value> {
    let is_only_a_reference = schema.as_object().is_some_and(|keywords| keywords.len() == 1);
    let mut root = match schema["$ref"].as_str() {
        Some(reference) if is_only_a_reference => document.target(reference)?.clone(),
        _ => schema.clone(),
    };
    let mut references = References::default();
    references.rewrite(&mut root);
    let mut definitions = Map::new();
    while let Some((reference, name)) = references.0.get(definitions.len()).cloned() {
        let mut definition = document.target(&reference)?.clone();
        references.rewrite(&mut definition);
        definitions.insert(name, definition);
    }
    if let Some(keywords) = root.as_object_mut().filter(|_| !definitions.is_empty()) {
        keywords.insert("$defs".to_owned(), definitions.into());
    }
    Ok(root)
}

/// Each `$ref` that has been met, with its name in `$defs`.
#[derive(Default)]
struct References(Vec<(String, String)>);

impl References {
    fn rewrite(&mut self, schema: &mut Value) {
        let keywords = match schema {
            Value::Array(schemas) => return schemas.iter_mut().for_each(|schema| self.rewrite(schema)),
            Value::Object(keywords) => keywords,
            _ => return,
        };
        keywords.retain(|keyword, _| !DROPPED.contains(&keyword.as_str()));
        modernise(keywords);
        for (keyword, value) in keywords {
            match value {
                Value::String(reference) if keyword == "$ref" => {
                    *reference = format!("#/$defs/{}", self.name(reference))
                }
                Value::Object(schemas) if HOLD_NAMED_SCHEMAS.contains(&keyword.as_str()) => {
                    schemas.values_mut().for_each(|schema| self.rewrite(schema));
                }
                _ if HOLD_SCHEMAS.contains(&keyword.as_str()) => self.rewrite(value),
                _ => {}
            }
        }
    }

    fn name(&mut self, reference: &str) -> String {
        if let Some((_, name)) = self.0.iter().find(|(known, _)| known == reference) {
            return name.clone();
        }
        let last = reference.rsplit('/').next().unwrap_or_default();
        let mut name = last.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
        while self.0.iter().any(|(_, taken)| *taken == name) {
            name += &format!("_{}", self.0.len());
        }
        self.0.push((reference.to_owned(), name.clone()));
        name
    }
}

/// Respells what OpenAPI 3.0 and AsyncAPI's draft 7 say in another way.
fn modernise(keywords: &mut Map<String, Value>) {
    for (exclusive, limit) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if let Some(is_exclusive) = keywords.get(exclusive).and_then(Value::as_bool) {
            keywords.remove(exclusive);
            if is_exclusive && let Some(limit) = keywords.remove(limit) {
                keywords.insert(exclusive.to_owned(), limit);
            }
        }
    }
    if keywords.get("items").is_some_and(Value::is_array) {
        for (old, new) in [("items", "prefixItems"), ("additionalItems", "items")] {
            if let Some(value) = keywords.remove(old) {
                keywords.insert(new.to_owned(), value);
            }
        }
    }
    if keywords.remove("nullable") == Some(Value::Bool(true)) {
        let not_null = std::mem::take(keywords);
        keywords.insert("anyOf".to_owned(), json!([not_null, {"type": "null"}]));
    }
}
