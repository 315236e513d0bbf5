//! What every operation has in common.

use axum::http::StatusCode;
use pombo_access::Code;
use pombo_access::extract::IdempotencyKey;
use pombo_core::ids::MAX_NAME_LENGTH;
use serde_json::{Value, json};
use strum::VariantArray;

use super::{add_sentence, is_page, members, reference};
use crate::idempotency::takes_key;

/// Status, name and meaning of the problems that any call can answer with.
const PROBLEMS: [(u16, &str, &str); 11] = [
    (400, "BadRequest", "The request is not well formed"),
    (401, "Unauthorized", "The credential is missing, wrong, revoked or expired"),
    (403, "Forbidden", "The credential's role or tenant does not allow this"),
    (404, "NotFound", "There is no such thing"),
    (408, "TimedOut", "The body took too long to arrive"),
    (409, "Conflict", "The request is at odds with what is stored"),
    (413, "TooLarge", "The request is past a limit on size"),
    (422, "Invalid", "A field breaks a rule"),
    (429, "TooManyRequests", "The caller is past its rate limit"),
    (500, "Internal", "The request failed, and Pombo's log has the cause"),
    (503, "Unavailable", "A service that the call needs is away"),
];

/// This is not among a list's media types, since a generated client would then type every page as "a page or a string".
const ALSO_CSV: &str = "With `Accept: text/csv`, every page as one CSV file.";

pub(super) fn complete(document: &mut Value) {
    for (status, name, meaning) in PROBLEMS {
        document["components"]["responses"][name] = problem(status, meaning);
    }
    for (path, item) in members(document.get_mut("paths")) {
        for (method, operation) in members(Some(item)) {
            add_path_parameters(operation, path);
            if method == "post" && path.starts_with("/v1/") && takes_key(path) {
                add_idempotency_key(operation);
            }
            add_responses(&mut operation["responses"]);
        }
    }
}

fn problem(status: u16, meaning: &str) -> Value {
    let codes = Code::VARIANTS.iter().filter(|code| code.status() == status);
    let codes = Vec::from_iter(codes.map(|code| format!("`{}`", <&str>::from(code))));
    let mut response = json!({
        "description": format!("{meaning}. Codes: {}.", codes.join(", ")),
        "content": {"application/problem+json": {"schema": reference("Problem")}},
    });
    if matches!(status, 429 | 503) {
        response["headers"]["Retry-After"] =
            json!({"description": "Seconds to wait", "required": true, "schema": {"type": "integer"}});
    }
    response
}

/// Adds those that the operation does not describe itself.
fn add_path_parameters(operation: &mut Value, path: &str) {
    for name in path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}')) {
        let mut parameters = operation["parameters"].as_array().cloned().unwrap_or_default();
        if !parameters.iter().any(|known| known["name"] == name && known["in"] == "path") {
            let schema = json!({"type": "string", "pattern": format!("^[!-~]{{1,{MAX_NAME_LENGTH}}}$")});
            parameters.push(json!({"name": name, "in": "path", "required": true, "schema": schema}));
        }
        operation["parameters"] = parameters.into();
    }
}

fn add_idempotency_key(operation: &mut Value) {
    let mut parameters = operation["parameters"].as_array().cloned().unwrap_or_default();
    parameters.push(json!({
        "name": IdempotencyKey::HEADER,
        "in": "header",
        "description": "Any text that is this call's alone. A repeat with the same one creates nothing more.",
        "schema": {"type": "string", "maxLength": MAX_NAME_LENGTH},
    }));
    operation["parameters"] = parameters.into();
}

fn add_responses(responses: &mut Value) {
    for (status, response) in members(Some(responses)) {
        if is_page(response) {
            add_sentence(response, ALSO_CSV);
        }
        if response["description"].as_str().is_none_or(str::is_empty) {
            let reason = status.parse().ok().and_then(|code: StatusCode| code.canonical_reason());
            response["description"] = reason.unwrap_or_default().into();
        }
    }
    for (status, name, _) in PROBLEMS {
        responses[status.to_string()] = json!({"$ref": format!("#/components/responses/{name}")});
    }
}
