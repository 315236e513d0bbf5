use proptest::prelude::*;

use super::*;
use crate::json::MAX_DEPTH;
use crate::samples::{json, jumble, nested, parsed, refusal, repeated, value};

const BODY: &str = r#"{"name": "Ana \"A\"", "price": 1.10, "tags": ["x", "y"], "none": null, "ok": true,
    "preço": 5, "odd": "\ud800\u0000", "order": {"z": 9007199254740993, "a": 2}, "trap": "{{name}}"}"#;

const PIECES: &[&str] = &[
    "{{a}}",
    "{{ a.0 }}",
    "{{b}}",
    "{{",
    "}}",
    "{",
    "a",
    "b",
    ".",
    " ",
    ":",
    "é",
    r"\\",
    r#"\""#,
    r"\u007b",
    r"\ud800",
];

fn compile(source: &str) -> Result<Template, Invalid> {
    Template::compile(&json(source))
}

fn render(source: &str) -> String {
    compile(source).unwrap().render(&json(BODY).node()).unwrap().into_string()
}

#[test]
fn alone_a_path_keeps_its_type_and_bytes_and_a_missing_one_is_null() {
    assert_eq!(
        render(r#"["{{price}}", "{{ tags }}", "{{tags.1}}", "{{order}}", "{{odd}}", "{{no.such}}"]"#),
        r#"[1.10,["x", "y"],"y",{"z": 9007199254740993, "a": 2},"\ud800\u0000",null]"#
    );
}

#[test]
fn among_text_or_in_a_key_a_path_becomes_text_and_a_missing_one_is_empty() {
    assert_eq!(render(r#""{{name}}: R$ {{price}} {{ok}}""#), r#""Ana \"A\": R$ 1.10 true""#);
    assert_eq!(render(r#""<{{none}}{{no.such}}> {{tags}}""#), r#""<> [\"x\", \"y\"]""#);
    assert_eq!(render(r#"{"{{price}}" : "{{price}}"}"#), r#"{"1.10":1.10}"#);
}

#[test]
fn a_value_is_never_read_as_a_template() {
    assert_eq!(render(r#"["{{trap}}", "a {{trap}}"]"#), r#"["{{name}}","a {{name}}"]"#);
}

#[test]
fn accents_match_however_they_are_written_and_escaped_braces_are_text() {
    assert_eq!(render(r#"["{{preço}}", "{{pre\u00e7o}}", "\u007b{name}}"]"#), r#"[5,5,"\u007b{name}}"]"#);
}

#[test]
fn the_layout_of_a_template_changes_nothing() {
    assert_eq!(render("{\r\n\t\"a b\": [ 1.50, \"{{ok}}\" ]\r\n}"), r#"{"a b":[1.50,true]}"#);
}

#[test]
fn a_mistake_is_refused_with_its_place() {
    refusal(compile(r#"{"a": [1, {"b": "x {{name"}]}"#), "a[1].b", "not closed");
    refusal(compile(r#"{"a": "{{tags[0]}}"}"#), "a", "`tags[0]` is not a path");
    refusal(compile(r#"["{{}}"]"#), "[0]", "not a path");
    refusal(compile(r#"{"{{name": 1}"#), "", "not closed");
    refusal(compile(r#""{{dta.x}}""#).unwrap().check_roots(&["data"]), "", "`dta.x` must start with");
}

#[test]
fn size_paths_and_nesting_are_limited() {
    let of_size = |bytes: usize| compile(&format!("\"{}\"", "x".repeat(bytes - 2)));
    let with_paths = |count| compile(&format!("[{}]", repeated(r#""{{a}}""#, count)));
    assert!(of_size(MAX_TEMPLATE_BYTES).and(with_paths(MAX_PATHS)).and(compile(&nested(MAX_DEPTH))).is_ok());
    refusal(of_size(MAX_TEMPLATE_BYTES + 1), "", "64 KiB");
    refusal(with_paths(MAX_PATHS + 1), "", "500 paths");
    refusal(compile(&nested(30_000)), "", "100 levels");
}

#[test]
fn rendering_stops_at_the_limit_on_output() {
    let template = compile(&format!("[{}]", repeated(r#""{{0}}""#, MAX_PATHS))).unwrap();
    let body = Json::of(&["x".repeat(1 << 20)]);
    assert_eq!(refusal(template.render(&body.node()), "template", "4 MiB").fault, Fault::TooLarge);
}

proptest! {
    #[test]
    fn a_template_without_paths_is_its_own_result(source in value()) {
        assert_eq!(parsed(&json(&render(&format!("{source:#}")))), source);
    }

    #[test]
    fn no_value_can_break_out_of_its_place(value in value()) {
        let template = compile(r#"["{{0}}", "<{{0}}>"]"#).unwrap();
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let text = if value.is_null() { "" } else { &text };
        let result = template.render(&Json::of(&[&value]).node()).unwrap();
        assert_eq!(parsed(&result), serde_json::json!([value, format!("<{text}>")]));
    }

    #[test]
    fn any_template_is_refused_briefly_or_makes_json(source in jumble(PIECES), body in jumble(PIECES)) {
        match Template::compile(&source).and_then(|template| template.render(&body.node())) {
            Ok(result) => assert_eq!(json(result.as_str()), result),
            Err(error) => assert!(error.message.len() < 500, "{error}"),
        }
    }
}

#[test]
fn the_bound_on_the_output_counts_only_paths_that_overlap() {
    let largest =
        |template| Template::compile(&json(template)).unwrap().growth().largest_output(10_000) / 10_000;
    assert_eq!(largest(r#"["{{a}}", "{{b.0}}", "{{b.1}}"]"#), 1);
    assert_eq!(largest(r#"["{{b}}", "{{b.0}}", "{{b.00}}", "{{b.1}}"]"#), 3);
    assert_eq!(largest(r#""as text: {{a}}""#), 2);
}

proptest! {
    #[test]
    fn no_output_is_larger_than_its_bound(input in crate::samples::value(), paths in r"([ab0](\.[ab0]){0,2} ?,){1,6}") {
        let items: Vec<_> = paths.split_terminator(',').map(|path| format!("{{{{{}}}}}{}", path.trim(), &path[path.trim().len()..])).collect();
        let template = Template::compile(&Json::of(&items)).unwrap();
        let input = Json::of(&input);
        let output = template.render(&input.node()).unwrap();
        prop_assert!(output.as_str().len() <= template.growth().largest_output(input.as_str().len()));
    }
}
