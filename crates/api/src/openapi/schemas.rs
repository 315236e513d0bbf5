//! Where a derived schema differs from what is on the wire, or misleads a generator of clients.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{add_sentence, members, name_of, reference};

pub(super) fn correct(document: &mut Value) {
    let mut bodies = Vec::new();
    for (_, item) in members(document.get_mut("paths")) {
        for body in members(Some(item)).filter_map(|(_, operation)| operation.get_mut("requestBody")) {
            // A body that may be left out may still not be null.
            let schema = &mut body["content"]["application/json"]["schema"];
            if let Some(given) = choice_besides_null(schema) {
                *schema = given.clone();
            }
            bodies.push(schema.clone());
        }
    }
    let in_requests = used_by(document, &bodies.into());
    for (name, schema) in members(document.pointer_mut("/components/schemas")) {
        if let Some(item) = name.strip_prefix("Page_") {
            schema["properties"]["data"]["items"] = reference(item);
        }
        if !in_requests.contains(name) {
            visit(schema, require_nullable_fields);
        }
        visit(schema, unwrap_optional_json);
        visit(schema, open_object);
        visit(schema, put_default_in_words);
    }
}

pub(super) fn drop_unused(document: &mut Value) {
    let roots = json!([document["paths"], document["webhooks"], document["components"]["responses"]]);
    let used = used_by(document, &roots);
    if let Some(schemas) = document["components"]["schemas"].as_object_mut() {
        schemas.retain(|name, _| used.contains(name));
    }
}

/// A reply writes its nulls. A field that is left out instead says `#[schema(nullable = false)]`.
fn require_nullable_fields(schema: &mut Value) {
    let Some(properties) = schema["properties"].as_object() else { return };
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    let is_present = |name: &str, field: &Value| {
        let is_nullable = field["type"].as_array().is_some_and(|types| types.contains(&json!("null")));
        is_nullable || choice_besides_null(field).is_some() || required.contains(&json!(name))
    };
    let present = properties.iter().filter(|(name, field)| is_present(name, field));
    schema["required"] = present.map(|(name, _)| name.as_str()).collect();
}

/// An optional field is derived as "exactly one of its type and null". Any JSON includes null, so a null would
/// match both and be invalid.
fn unwrap_optional_json(schema: &mut Value) {
    if let Some(json) = choice_besides_null(schema).filter(|choice| name_of(choice) == Some("Json")) {
        *schema = json.clone();
    }
}

/// Generators take an object that names no fields for one that may have none.
fn open_object(schema: &mut Value) {
    let is_object = schema["type"] == "object" || schema["type"][0] == "object";
    if is_object && schema["properties"].is_null() && schema["additionalProperties"].is_null() {
        schema["additionalProperties"] = true.into();
    }
}

/// Generators take a field with a `default` for one that is always there, also in a request.
fn put_default_in_words(schema: &mut Value) {
    let default = schema.as_object_mut().and_then(|keywords| keywords.remove("default"));
    if let Some(default) = default.filter(|default| !default.is_null()) {
        add_sentence(schema, &format!("By default, {default}."));
    }
}

/// What an `Option` of a named type holds.
pub(super) fn choice_besides_null(schema: &Value) -> Option<&Value> {
    match schema["oneOf"].as_array()?.as_slice() {
        [null, other] | [other, null] if null["type"] == "null" => Some(other),
        _ => None,
    }
}

/// Applies `change` to a schema and to each one that is written inside it.
fn visit(schema: &mut Value, change: fn(&mut Value)) {
    change(schema);
    for (keyword, inner) in members(Some(schema)) {
        match (keyword.as_str(), inner) {
            ("properties", Value::Object(fields)) => fields.values_mut().for_each(|it| visit(it, change)),
            ("oneOf" | "allOf", Value::Array(parts)) => parts.iter_mut().for_each(|it| visit(it, change)),
            ("items" | "additionalProperties", inner) => visit(inner, change),
            _ => {}
        }
    }
}

/// The names of the schemas that `part` refers to, directly or through others.
fn used_by(document: &Value, part: &Value) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    let mut unread = vec![part];
    while let Some(value) = unread.pop() {
        if let Some(name) = name_of(value).filter(|name| names.insert((*name).to_owned())) {
            unread.push(&document["components"]["schemas"][name]);
        }
        unread.extend(value.as_object().into_iter().flat_map(|object| object.values()));
        unread.extend(value.as_array().into_iter().flatten());
    }
    names
}
