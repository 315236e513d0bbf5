//! The OpenAPI document.
//!
//! Routes and types derive their own parts of it. What they have in common is added here, once, and what a derive gets
//! wrong is put right by rule, so that a new route or field needs no thought for generated clients.

mod limits;
mod notices;
mod operations;
mod schemas;
mod updates;

use serde_json::{Value, json};
use utoipa::OpenApi as _;
use utoipa::openapi::path::Operation;
use utoipa::openapi::{OpenApi, RefOr};

const SCHEMAS: &str = "#/components/schemas/";

/// The schemas that no route names.
#[derive(utoipa::OpenApi)]
#[openapi(components(schemas(
    pombo_access::Problem,
    pombo_core::notice::EndpointChanged,
    pombo_core::notice::Exhausted,
    pombo_core::notice::Expired,
    pombo_core::notice::Inbound,
)))]
struct Unrouted;

/// Finishes a document that holds every route. An operation that takes no key says `security(())`.
pub fn complete_document(routes: OpenApi) -> Value {
    let mut document = json!(routes.merge_from(Unrouted::openapi()));
    document["info"] =
        json!({"title": "Pombo", "version": env!("CARGO_PKG_VERSION"), "description": limits::in_general()});
    document["security"] = json!([{"bearer": []}]);
    document["components"]["securitySchemes"] = json!({"bearer": {"type": "http", "scheme": "bearer"}});

    operations::complete(&mut document);
    notices::add(&mut document);
    schemas::correct(&mut document);
    limits::add_to_fields(&mut document);
    updates::describe(&mut document);
    schemas::drop_unused(&mut document);
    document
}

/// A list is what gives a schema with `Page` in its name. One of any JSON, as an export is, has no columns to offer.
pub(crate) fn is_list(operation: &Operation) -> bool {
    let reply = operation.responses.responses.get("200");
    matches!(reply, Some(RefOr::T(reply)) if is_page(&json!(reply)))
}

fn is_page(reply: &Value) -> bool {
    name_of(&reply["content"]["application/json"]["schema"])
        .is_some_and(|name| name.contains("Page") && name != "Page_Json")
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("{SCHEMAS}{name}")})
}

/// The name of the schema that `schema` refers to, if it is a reference.
fn name_of(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.strip_prefix(SCHEMAS)
}

/// The members of an object, and none of anything else.
fn members(object: Option<&mut Value>) -> impl Iterator<Item = (&String, &mut Value)> {
    object.and_then(Value::as_object_mut).into_iter().flatten()
}

fn add_sentence(described: &mut Value, sentence: &str) {
    let before = described["description"].as_str().unwrap_or_default();
    described["description"] = format!("{before} {sentence}").trim_start().into();
}
