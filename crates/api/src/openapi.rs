//! What every operation of the OpenAPI document has in common, said once.

use pombo_access::Problem;
use pombo_core::Json;
use utoipa::PartialSchema;
use utoipa::openapi::path::{Operation, ParameterBuilder, ParameterIn};
use utoipa::openapi::schema::{ArrayItems, Schema};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, Info, ObjectBuilder, OpenApi, Ref, RefOr, Required, ResponseBuilder, Type};

use crate::csv;

const BEARER: &str = "bearer";

/// Status, name and meaning of the problems that any call can answer with.
const PROBLEMS: [(u16, &str, &str); 9] = [
    (400, "BadRequest", "The request is not well formed"),
    (401, "Unauthorized", "The credential is missing, wrong, revoked or expired"),
    (403, "Forbidden", "The credential's role or tenant does not allow this"),
    (404, "NotFound", "There is no such thing"),
    (409, "Conflict", "The request is at odds with what is stored"),
    (413, "TooLarge", "The request is past a limit on size"),
    (422, "Invalid", "A field breaks a rule"),
    (429, "TooManyRequests", "The caller is past its rate limit; see `Retry-After`"),
    (503, "Unavailable", "A service that the call needs is away; see `Retry-After`"),
];

/// Finishes a document that holds every route. It adds the title, the bearer scheme, and to each operation the
/// common problems and the path parameters that it does not describe itself. An operation that takes no key says
/// `security(())`.
pub fn complete_document(document: &mut OpenApi) {
    document.info = Info::new("Pombo", env!("CARGO_PKG_VERSION"));
    document.security = Some(vec![SecurityRequirement::new(BEARER, [""; 0])]);

    let components = document.components.get_or_insert_default();
    components.add_security_scheme(BEARER, SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    components.schemas.insert("Problem".into(), Problem::schema());
    for schema in components.schemas.values_mut() {
        unwrap_optional_json(schema);
    }
    for (_, name, meaning) in PROBLEMS {
        let content = Content::new(Some(Ref::from_schema_name("Problem")));
        let response =
            ResponseBuilder::new().description(meaning).content("application/problem+json", content);
        components.responses.insert(name.into(), response.into());
    }

    for (path, item) in &mut document.paths.paths {
        let operations = [&mut item.get, &mut item.put, &mut item.post, &mut item.patch, &mut item.delete];
        for operation in operations.into_iter().flatten() {
            add_path_parameters(operation, path);
            add_responses(operation);
        }
    }
}

/// Says of each list that it also comes as CSV. A list is what gives a schema with `Page` in its name.
pub(crate) fn offer_csv(document: &mut OpenApi) {
    let replies = document
        .paths
        .paths
        .values_mut()
        .filter_map(|item| item.get.as_mut()?.responses.responses.get_mut("200"));
    for reply in replies {
        if let RefOr::T(reply) = reply
            && Json::of(&reply.content).as_str().contains("Page")
        {
            reply.content.insert(csv::MEDIA_TYPE.into(), Content::new(Some(String::schema())).into());
        }
    }
}

/// An optional field is derived as "exactly one of its type and null". Any JSON includes null, so a null would
/// match both and be invalid.
fn unwrap_optional_json(schema: &mut RefOr<Schema>) {
    let is_json =
        |choice: &&RefOr<Schema>| matches!(choice, RefOr::Ref(to) if to.ref_location.ends_with("/Json"));
    match schema {
        RefOr::T(Schema::OneOf(choices)) => {
            if let Some(json) = choices.items.iter().find(is_json) {
                *schema = json.clone();
            }
        }
        RefOr::T(Schema::Object(object)) => {
            for property in object.properties.values_mut() {
                unwrap_optional_json(property);
            }
        }
        RefOr::T(Schema::AllOf(parts)) => {
            for part in &mut parts.items {
                unwrap_optional_json(part);
            }
        }
        RefOr::T(Schema::Array(array)) => {
            if let ArrayItems::RefOrSchema(item) = &mut array.items {
                unwrap_optional_json(item);
            }
        }
        _ => {}
    }
}

fn add_path_parameters(operation: &mut Operation, path: &str) {
    for name in path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}')) {
        let parameters = operation.parameters.get_or_insert_default();
        if !parameters.iter().any(|known| matches!(known, RefOr::T(known) if known.name == name)) {
            let schema = ObjectBuilder::new().schema_type(Type::String).pattern(Some("^[!-~]{1,255}$"));
            let parameter =
                ParameterBuilder::new().name(name).parameter_in(ParameterIn::Path).required(Required::True);
            parameters.push(parameter.schema(Some(schema)).build().into());
        }
    }
}

fn add_responses(operation: &mut Operation) {
    let responses = &mut operation.responses.responses;
    for (status, response) in responses.iter_mut() {
        if let RefOr::T(response) = response
            && response.description.is_empty()
        {
            let reason = status.parse().ok().and_then(|code: axum::http::StatusCode| code.canonical_reason());
            response.description = reason.unwrap_or_default().into();
        }
    }
    for (status, name, _) in PROBLEMS {
        responses.entry(status.to_string()).or_insert_with(|| Ref::from_response_name(name).into());
    }
}
