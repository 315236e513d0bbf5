//! The columns in which `pombo export` writes endpoints as CSV, and `pombo import` reads them.

use pombo_core::Json;
use pombo_core::json::Node;

pub const COLUMNS: [&str; 9] =
    ["tenant", "id", "url", "secret", "profile", "event_types", "description", "tenant_name", "version"];

/// What people and databases put between and around the names of a list, besides blanks.
const LIST_MARKS: [char; 6] = [',', ';', '|', '{', '}', '"'];

/// The text of one of a line's columns.
pub fn text_of(line: &Node<'_>, column: &str) -> String {
    let value = match column {
        "tenant_name" => line.child("tenant_settings").and_then(|settings| settings.child("name")),
        _ => line.child(column),
    };
    let Some(value) = value else { return String::new() };
    let names: Vec<_> = value.items().iter().filter_map(Node::text).collect();
    if names.iter().any(|name| name.contains(LIST_MARKS) || name.starts_with('[')) {
        return value.raw().to_owned();
    }
    value.text().map_or_else(|| names.join(" "), String::from)
}

/// The field of a line that a column's text stands for, with its name.
pub fn field_of<'a>(column: &'a str, text: &str) -> Result<(&'a str, Json), String> {
    Ok(match column {
        "tenant_name" => ("tenant_settings", Json::of(&serde_json::json!({"name": text}))),
        "event_types" if text.starts_with('[') => {
            (column, Json::parse(text.as_bytes()).map_err(|error| error.within(column).to_string())?)
        }
        "event_types" => {
            (column, Json::of(&Vec::from_iter(text.replace(LIST_MARKS, " ").split_whitespace())))
        }
        _ => (column, Json::of(text)),
    })
}

/// Whether a row can stand for the line. Any other kind of endpoint would come back as one that gets POSTs.
pub fn can_hold(line: &Node<'_>) -> bool {
    text_of(line, "kind") == "http"
}

/// Whether a line has a setting for which there is no column.
pub fn leave_something_out(line: &Node<'_>) -> bool {
    line.members().iter().any(|field| match field.name.as_ref() {
        "tenant_settings" => field.value.members().iter().any(|setting| setting.name != "name"),
        "kind" => false,
        "method" => field.value.raw() != r#""POST""#,
        "encoding" => field.value.raw() != r#""json""#,
        name => !COLUMNS.contains(&name) && !matches!(field.value.raw(), "null" | "false" | "{}" | "[]"),
    })
}
