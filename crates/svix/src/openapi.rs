//! Adds to the routes' OpenAPI document what they all have in common.

use serde_json::{Value, json};
use utoipa::PartialSchema;
use utoipa::openapi::OpenApi;

use crate::error::HttpErrorOut;

pub fn complete(document: OpenApi) -> String {
    let mut document = json!(document);
    document["info"] =
        json!({"title": "Svix's API, as Pombo serves it", "version": env!("CARGO_PKG_VERSION")});
    document["components"]["securitySchemes"]["bearer"] = json!({"type": "http", "scheme": "bearer"});
    document["components"]["schemas"]["HttpErrorOut"] = json!(HttpErrorOut::schema());
    document["security"] = json!([{"bearer": []}]);

    let error = json!({"application/json": {"schema": {"$ref": "#/components/schemas/HttpErrorOut"}}});
    for (path, item) in document["paths"].as_object_mut().into_iter().flatten() {
        for (method, operation) in item.as_object_mut().into_iter().flatten() {
            operation["responses"]["default"] =
                json!({"description": "The call was refused", "content": error});
            if let Some(parameters) = operation.get_mut("parameters").and_then(Value::as_array_mut)
                && parameters.iter().any(|parameter| parameter["name"] == "channel")
            {
                // A list, which is read apart from the other parameters.
                let names = json!({"type": "array", "items": {"type": "string"}});
                parameters.push(json!({"name": "event_types", "in": "query", "schema": names}));
            }
            if method == "head" {
                operation["operationId"] =
                    format!("{}_head", operation["operationId"].as_str().unwrap_or_default()).into();
            }
        }
        let names = path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
        let parameter =
            |name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}});
        item["parameters"] = names.map(parameter).collect();
    }
    document.to_string()
}
