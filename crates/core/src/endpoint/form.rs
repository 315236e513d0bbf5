//! A JSON body as a form, with the bracketed names that PHP, Rails and Express turn back into nested values.

use std::ops::ControlFlow;

use url::form_urlencoded::byte_serialize;

use crate::json::Kind;
use crate::template::MAX_OUTPUT_BYTES;
use crate::{Fault, Invalid, Json};

pub(super) const CONTENT_TYPE: &str = "application/x-www-form-urlencoded";
/// The name of a body that is not an object, and so has no names of its own.
const WHOLE_BODY: &str = "payload";
/// Each value repeats the names above it, so a form can be far larger than its JSON.
const MAX_GROWTH: usize = 32;

pub(super) fn largest(json_bytes: usize) -> usize {
    (MAX_GROWTH * json_bytes).min(MAX_OUTPUT_BYTES)
}

pub(super) fn encode(body: &Json) -> Result<String, Invalid> {
    let most = largest(body.as_str().len());
    let body = body.node();
    let outer_name = (body.kind() != Kind::Object).then_some(WHOLE_BODY);
    let mut form = String::new();
    let written = body.visit_leaves(|path, value| {
        if !form.is_empty() {
            form.push('&');
        }
        for (depth, name) in outer_name.into_iter().chain(path.iter().map(AsRef::as_ref)).enumerate() {
            let (open, close) = if depth == 0 { ("", "") } else { ("%5B", "%5D") };
            form.extend([open].into_iter().chain(byte_serialize(name.as_bytes())).chain([close]));
        }
        form.push('=');
        form.extend(byte_serialize(value.as_bytes()));
        if form.len() > most { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    if written.is_break() {
        let message = format!(
            "makes a form of over {} MiB, or over {MAX_GROWTH} times the JSON's size",
            MAX_OUTPUT_BYTES >> 20
        );
        return Err(Invalid::new("encoding", message).because(Fault::TooLarge));
    }
    Ok(form)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn form(json: &str) -> Result<String, Invalid> {
        encode(&Json::parse(json.as_bytes()).unwrap())
    }

    #[test]
    fn nested_values_get_bracketed_names_and_numbers_keep_their_digits() {
        let json = r#"{"a b": "x&y=é", "n": 1.50, "data": {"tags": [true, null], "none": {}}}"#;
        let expected = "a+b=x%26y%3D%C3%A9&n=1.50&data%5Btags%5D%5B0%5D=true&data%5Btags%5D%5B1%5D=";
        assert_eq!(form(json).unwrap(), expected);
        assert_eq!(form("7").unwrap(), "payload=7");
        assert_eq!(form("[7]").unwrap(), "payload%5B0%5D=7");
    }

    #[test]
    fn a_long_name_over_many_values_is_refused() {
        let json = format!(r#"{{"{}": [{}0]}}"#, "n".repeat(5000), "0,".repeat(5000));
        assert_eq!(form(&json).unwrap_err().fault, Fault::TooLarge);
    }
}
