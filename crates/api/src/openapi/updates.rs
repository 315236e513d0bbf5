//! The bodies of a `PUT` and a `PATCH`, which follow from a resource's fields.
//!
//! A route that takes `EndpointFields` gets the body `EndpointReplacement` or `EndpointPatch`. Both also take the
//! read-only fields of `Endpoint`, so that what was read can be [sent back](crate::sent_back).

use serde_json::{Value, json};

use super::schemas::choice_besides_null;
use super::{members, name_of, reference};

pub(super) fn describe(document: &mut Value) {
    let mut schemas = document["components"]["schemas"].take();
    for (_, item) in members(document.get_mut("paths")) {
        for (method, suffix) in [("put", "Replacement"), ("patch", "Patch")] {
            let pointer = format!("/{method}/requestBody/content/application~1json/schema");
            let Some(body) = item.pointer_mut(&pointer) else { continue };
            let Some(resource) = name_of(body).and_then(|name| name.strip_suffix("Fields")) else { continue };

            let mut update = schemas[format!("{resource}Fields")].clone();
            if method == "patch" {
                update = merge_patch_of(update, &schemas);
                update["description"] =
                    "A JSON Merge Patch: null removes a field, and objects are merged.".into();
            }
            add_read_only_fields(&mut update, &schemas[resource]);
            let name = format!("{resource}{suffix}");
            *body = reference(&name);
            schemas[name] = update;
        }
    }
    document["components"]["schemas"] = schemas;
}

/// Nothing is required, also in an object inside, and a map's entry can be null.
fn merge_patch_of(mut object: Value, schemas: &Value) -> Value {
    if let Some(keywords) = object.as_object_mut() {
        keywords.remove("required");
    }
    for (_, field) in members(object.get_mut("properties")) {
        if let Some(name) = choice_besides_null(field).and_then(name_of) {
            *field = json!({"oneOf": [merge_patch_of(schemas[name].clone(), schemas), {"type": "null"}]});
        } else if let Some(entry_type) = field.pointer_mut("/additionalProperties/type") {
            *entry_type = json!([entry_type, "null"]);
            // The entries that a patch removes do not count towards the limit.
            field.as_object_mut().map(|keywords| keywords.remove("maxProperties"));
        }
    }
    object
}

fn add_read_only_fields(update: &mut Value, shown: &Value) {
    for name in shown["properties"].as_object().into_iter().flat_map(|fields| fields.keys()) {
        if update["properties"][name].is_null() {
            update["properties"][name] = json!({
                "description": "Read-only. It is skipped in a body that has the path's `id` or `name`, and refused otherwise.",
            });
        }
    }
}
