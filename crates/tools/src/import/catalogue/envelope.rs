//! Finds an event's data in the body that a document describes. The rest of the body is the profile's to add.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::document::Document;

/// `dados` is first, since beside it `data` is the Portuguese for a date.
const DATA_FIELDS: [&str; 3] = ["dados", "data", "payload"];
const TYPE_FIELDS: [&str; 6] = ["type", "event", "event_type", "eventType", "tipo", "evento"];
const TIME_FIELDS: [&str; 4] = ["timestamp", "created", "created_at", "createdAt"];

/// Bounds a search through schemas that refer to each other.
const MAX_SCHEMAS_SEARCHED: usize = 500;

/// A body is an envelope if it has a field for the data beside one for the type or the time. A `data` that is text or a
/// number is a value of the body's own, such as a date.
pub fn data_field(
    document: &Document,
    schema: Option<&Value>,
    example: Option<&Value>,
) -> Result<Option<&'static str>> {
    let first_of = |names: &[&'static str]| -> Result<_> {
        for name in names {
            let is_there = match schema {
                Some(schema) => property(document, schema, name, &mut 0)?.is_some(),
                None => example.is_some_and(|example| example.get(name).is_some()),
            };
            if is_there {
                return Ok(Some(*name));
            }
        }
        Ok(None)
    };
    let is_envelope = first_of(&TYPE_FIELDS)?.or(first_of(&TIME_FIELDS)?).is_some();
    let Some(name) = first_of(&DATA_FIELDS)?.filter(|_| is_envelope) else { return Ok(None) };
    let is_scalar = match schema.map(|schema| property(document, schema, name, &mut 0)).transpose()?.flatten()
    {
        Some(field) => {
            let types = document.field(&field, "type")?.to_string();
            !types.contains("object")
                && ["string", "number", "integer"].iter().any(|scalar| types.contains(scalar))
        }
        None => example.is_some_and(|example| example[name].is_string() || example[name].is_number()),
    };
    Ok(Some(name).filter(|_| !is_scalar))
}

/// The one value that an envelope's schema allows as its type.
pub fn fixed_type(document: &Document, envelope: &Value) -> Result<Option<String>> {
    for name in TYPE_FIELDS {
        let Some(schema) = property(document, envelope, name, &mut 0)? else { continue };
        if let Some(fixed) = only_value(document, &schema)? {
            return Ok(Some(fixed));
        }
    }
    Ok(None)
}

fn only_value(document: &Document, schema: &Value) -> Result<Option<String>> {
    let single = document.field(schema, "enum")?.as_array().filter(|values| values.len() == 1);
    if let Some(value) =
        document.field(schema, "const")?.as_str().or(single.and_then(|values| values[0].as_str()))
    {
        return Ok(Some(value.to_owned()));
    }
    for part in schema["allOf"].as_array().into_iter().flatten() {
        if let Some(value) = only_value(document, part)? {
            return Ok(Some(value));
        }
    }
    Ok(None)
}

pub fn schema_at(document: &Document, body: &Value, path: &[String]) -> Result<Value> {
    path.iter().try_fold(body.clone(), |schema, name| {
        property(document, &schema, name, &mut 0)?
            .with_context(|| format!("its body has no `{}`", path.join(".")))
    })
}

/// All that a schema says of one property, also through `$ref`, `allOf`, and choices that each have it.
fn property(document: &Document, schema: &Value, name: &str, searched: &mut usize) -> Result<Option<Value>> {
    *searched += 1;
    ensure!(*searched <= MAX_SCHEMAS_SEARCHED, "its schema is made of itself, or of too many others");
    let list = |keyword: &str| schema[keyword].as_array().into_iter().flatten();
    let mut parts = Vec::from_iter(schema["properties"].get(name).cloned());
    let referred = schema["$ref"].as_str().map(|reference| document.target(reference)).transpose()?;
    for part in referred.into_iter().chain(list("allOf")) {
        parts.extend(property(document, part, name, searched)?);
    }
    for keyword in ["oneOf", "anyOf"] {
        let choices = list(keyword).map(|choice| property(document, choice, name, searched));
        let choices = choices.collect::<Result<Option<Vec<_>>>>()?.filter(|choices| !choices.is_empty());
        parts.extend(choices.map(|choices| json!({"anyOf": choices})));
    }
    Ok(if parts.len() > 1 { Some(json!({"allOf": parts})) } else { parts.pop() })
}
