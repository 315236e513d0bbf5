use proptest::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use super::*;
use crate::Fault;
use crate::samples::{json, nested, parsed, refusal, repeated, value};

fn are_same(a: &str, b: &str) -> bool {
    let a = json(a);
    let b = json(b);
    assert_eq!(a.same_as(&b), a.node().same_as(&b.node()), "{a:?} and {b:?}");
    a.same_as(&b)
}

fn merged(target: &str, patch: &str) -> String {
    merge_patch(&json(target), &json(patch)).unwrap().into_string()
}

#[test]
fn a_document_keeps_its_bytes_but_not_what_an_editor_put_around_them() {
    let text = "{\"z\": 1.10,\r\n \"a\": 123456789012345678901234567890, \"s\": \"\\ud800\\u0000é\"}";
    let saved = json(&format!("\u{feff} {text}\r\n"));
    assert_eq!(saved.as_str(), text);
    assert_eq!(Json::of(&[saved]).as_str(), format!("[{text}]"));
}

#[test]
fn what_is_not_json_is_a_syntax_error() {
    for document in [&b""[..], b"{", b"{} {}", b"{'a': 1}", b"[1,]", b"NaN", b"\"\n\"", b"\"\xe9\""] {
        assert_eq!(refusal(Json::parse(document), "", "the body is not").fault, Fault::Syntax);
    }
}

#[test]
fn decoding_names_the_field_at_fault() {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Form {
        name: String,
        #[serde(default)]
        parts: Vec<Form>,
    }
    let read = |text: &str| decode::<Form>(text.as_bytes());
    assert_eq!(read(r#"{"name": "a", "parts": [{"name": "b"}]}"#).unwrap().parts[0].name, "b");
    refusal(read("{}"), "name", "is required");
    refusal(read(r#"{"name": "a", "parts": [{}]}"#), "parts[0].name", "is required");
    refusal(read(r#"{"name": 1}"#), "name", "expected a string");
    refusal(read(r#"{"name": "a", "parts": [1]}"#), "parts[0]", "expected an object");
    let count = decode::<std::collections::BTreeMap<String, u32>>(br#"{"count": 1.5}"#);
    refusal(count, "count", "expected a whole number");
    refusal(read(r#"{"nome": "a"}"#), "nome", "unknown field");
    refusal(read(r#"["a", []]"#), "", "must be a JSON object");
}

#[test]
fn nesting_is_limited_and_brackets_in_strings_do_not_count() {
    let quoted = format!(r#"["\\", "\"{}"]"#, "[".repeat(200));
    for shallow in [nested(MAX_DEPTH), format!("[{}]", repeated("{}", 200)), quoted] {
        check_depth("data", &shallow).unwrap();
    }
    for levels in [MAX_DEPTH + 1, 500_000] {
        refusal(check_depth("data", json(&nested(levels)).as_str()), "data", "100 levels");
    }
}

#[test]
fn values_are_compared_exactly_whatever_their_spelling() {
    assert!(are_same(r#"{"a": 1.10, "é": [100, -0]}"#, r#"{"\u00e9":[1e2,0],"a":1.1}"#));
    assert!(are_same(r#"["\ud800", 1e99999]"#, r#"["\ud800",1e99999]"#));
    let different = [
        ("9007199254740993", "9007199254740992"),
        ("[[1], 2]", "[[1, 2]]"),
        ("0.1", "0.10000000000000000000001"),
        ("1e99999", "2e99999"),
        ("1", r#""1""#),
        ("true", "false"),
        ("[1, 2]", "[2, 1]"),
        (r#"{"a": null}"#, "{}"),
        (r#"{"a": 1}"#, r#"{"b": 1}"#),
        (r#""\ud800""#, r#""\ud801""#),
    ];
    for (a, b) in different {
        assert!(!are_same(a, b), "{a} and {b}");
    }
}

#[test]
fn of_a_repeated_name_the_last_counts_in_an_object_of_any_size() {
    for others in [1, 1000] {
        let object = json(&format!(r#"{{"a": 1, {}, "\u0061": 2}}"#, repeated(r##""k#": 0"##, others)));
        assert_eq!(object.node().child("a").unwrap().raw(), "2");
    }
    assert!(are_same(r#"{"a": 1, "a": 2}"#, r#"{"a": 2}"#));
}

#[test]
fn a_patch_keeps_order_and_spelling() {
    let result = merged(
        r#"{"z": 1.10, "a": {"x": 1, "y": 2}, "gone": 0}"#,
        r#"{"b": 2.50, "a": {"x": null}, "gone": null}"#,
    );
    assert_eq!(result, r#"{"z":1.10,"a":{"y":2},"b":2.50}"#);
    refusal(merge_patch(&json("{}"), &json(&nested(MAX_DEPTH + 1))), "", "levels");
}

#[test]
fn a_repeated_name_does_not_multiply_a_patch() {
    let many = format!("{{{}}}", repeated(r#""a": #"#, 1000));
    assert_eq!(merged(&many, r#"{"a": "long"}"#), r#"{"a":"long"}"#);
    assert_eq!(merged("{}", &many), r#"{"a":999}"#);
}

fn plain_merge(target: &Value, patch: &Value) -> Value {
    let Value::Object(changes) = patch else { return patch.clone() };
    let mut members = target.as_object().cloned().unwrap_or_default();
    for (name, change) in changes {
        let old = members.remove(name).unwrap_or_default();
        members.extend((!change.is_null()).then(|| (name.clone(), plain_merge(&old, change))));
    }
    members.into()
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

proptest! {
    #[test]
    fn sameness_agrees_with_parsed_values(a in value(), b in value()) {
        assert!(are_same(&a.to_string(), &format!("{a:#}")));
        assert_eq!(are_same(&a.to_string(), &format!("{b:#}")), a == b);
    }

    #[test]
    fn a_patch_agrees_with_one_on_parsed_values(target in value(), patch in value()) {
        let result = merge_patch(&Json::of(&target), &Json::of(&patch)).unwrap();
        assert_eq!(parsed(&result), plain_merge(&target, &patch));
    }

    #[test]
    fn the_limit_on_nesting_is_exact(inner in value(), outer in MAX_DEPTH - 4..=MAX_DEPTH) {
        let text = nested(outer).replace("[]", &format!("[{inner}]"));
        assert_eq!(check_depth("", &text).is_ok(), outer + depth(&inner) <= MAX_DEPTH);
    }
}
