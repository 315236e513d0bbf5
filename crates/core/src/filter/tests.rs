use proptest::prelude::*;

use super::*;
use crate::samples::{json, jumble, nested, refusal, repeated, value};

const BODY: &str = r#"{"status": "paid", "total": 197.50, "big": 9007199254740993, "name": "João",
    "tags": ["vip", 7], "none": null, "order": {"a": 1, "b": [2]}, "day": "2026-10-23"}"#;

const PIECES: &[&str] = &[
    "a",
    "b",
    "a.0",
    ".",
    "$",
    "$or",
    "$eq",
    "$ne",
    "$gt",
    "$lte",
    "$in",
    "$contains",
    "$exists",
    r"\ud800",
];

fn compile(source: &str) -> Result<Filter, Invalid> {
    Filter::compile(&json(source))
}

fn matches(source: &str, body: &str) -> bool {
    compile(source).unwrap().matches(&json(body).node())
}

#[test]
fn each_operator_holds_when_it_should_and_only_then() {
    let holding_and_failing = [
        ("status", r#""paid""#, r#""Paid""#),
        ("name", r#""Jo\u00e3o""#, r#""Joao""#),
        ("total", "197.5", r#""197.50""#),
        ("big", "9007199254740993", "9007199254740992"),
        ("tags.1", "7", "8"),
        ("order", r#"{"b": [2], "a": 1}"#, r#"{"a": 1}"#),
        ("status", r#"{"$eq": "paid"}"#, r#"{"$ne": "paid"}"#),
        ("total", r#"{"$gte": 197.5}"#, r#"{"$gt": 197.5}"#),
        ("total", r#"{"$lte": 1.975e2}"#, r#"{"$lt": 197.5}"#),
        ("total", r#"{"$gt": 99, "$lt": 1000}"#, r#"{"$gt": 99, "$lt": 100}"#),
        ("day", r#"{"$gt": "2026-09-30"}"#, r#"{"$gt": 2025}"#),
        ("status", r#"{"$in": ["new", "paid"]}"#, r#"{"$in": []}"#),
        ("name", r#"{"$contains": "oã"}"#, r#"{"$contains": "joão"}"#),
        ("tags", r#"{"$contains": "vip"}"#, r#"{"$contains": "vi"}"#),
        ("tags", r#"{"$contains": 7.0}"#, r#""vip""#),
        ("none", r#"{"$exists": true}"#, r#"{"$exists": false}"#),
        ("absent", r#"{"$exists": false}"#, r#"{"$exists": true}"#),
        ("absent", "null", r#"{"$lt": 1}"#),
        ("absent", r#"{"$ne": 1}"#, r#"{"$ne": null}"#),
        ("total", r#"{"$or": [1, {"$gt": 100}]}"#, r#"{"$or": [1, {"$gt": 200}]}"#),
        ("$or", r#"[{"total": 1}, {"status": "paid"}]"#, r#"[{"total": 1, "status": "paid"}]"#),
    ];
    for (path, holding, failing) in holding_and_failing {
        assert!(matches(&format!(r#"{{"{path}": {holding}}}"#), BODY), "{path}: {holding}");
        assert!(!matches(&format!(r#"{{"{path}": {failing}}}"#), BODY), "{path}: {failing}");
    }
    assert!(matches("{}", BODY));
}

#[test]
fn a_mistake_is_refused_with_its_place() {
    refusal(compile("[]"), "", "must be an object");
    refusal(compile(r#"{"a..b": 1}"#), "a..b", "not a path");
    refusal(compile(r#"{"$and": []}"#), "$and", "only `$or`");
    refusal(compile(r#"{"$or": []}"#), "$or", "not empty");
    refusal(compile(r#"{"$or": [{}, {"a": {"$regex": "x"}}]}"#), "$or[1].a.$regex", "not an operator");
    refusal(compile(r#"{"a": {"$gt": 1, "b": 2}}"#), "a.b", "not an operator");
    refusal(compile(r#"{"a": {"$gt": null}}"#), "a.$gt", "a number or a string");
    refusal(compile(r#"{"a": {"$in": "x"}}"#), "a.$in", "a list");
    refusal(compile(r#"{"a": {"$exists": 1}}"#), "a.$exists", "true or false");
}

#[test]
fn size_conditions_and_nesting_are_limited() {
    let of_size = |bytes: usize| compile(&format!(r#"{{"a":"{}"}}"#, "x".repeat(bytes - 8)));
    let with_conditions = |count| compile(&format!(r#"{{"$or": [{}]}}"#, repeated(r#"{"a": #}"#, count)));
    assert!(of_size(MAX_FILTER_BYTES).and(with_conditions(MAX_CONDITIONS)).is_ok());
    refusal(of_size(MAX_FILTER_BYTES + 1), "", "16 KiB");
    refusal(with_conditions(MAX_CONDITIONS + 1), "", "100 conditions");
    refusal(compile(&format!(r#"{{"a": {}}}"#, nested(8000))), "", "100 levels");
}

/// Were the value read again for each choice, this would run for many minutes.
#[test]
fn thousands_of_choices_can_be_held_against_a_large_value() {
    let object = format!("{{{}}}", repeated(r##""#":0"##, 50_000));
    for (choice, large) in [("{}", object), (r#""""#, format!("\"{}\"", r"\n".repeat(400_000)))] {
        let filter = format!(r#"{{"0": {{"$in": [{}]}}}}"#, repeated(choice, 5000));
        assert!(!matches(&filter, &format!("[{large}]")));
    }
}

proptest! {
    #[test]
    fn equality_agrees_with_parsed_values(ours in value(), theirs in value()) {
        let holds = |test: String| matches(&format!(r#"{{"0": {test}}}"#), &format!("[{ours:#}]"));
        assert!(holds(ours.to_string()));
        assert_eq!(holds(format!(r#"{{"$in": [{theirs}]}}"#)), ours == theirs);
        assert_eq!(holds(format!(r#"{{"$ne": {theirs}}}"#)), ours != theirs);
    }

    #[test]
    fn numbers_are_ordered_exactly(a: i64, step in -1..=1_i128, zeros in 0..30_usize) {
        let bound = format!("{}.{}0", i128::from(a) + step, "0".repeat(zeros));
        let holds = |operator| matches(&format!(r#"{{"0": {{"{operator}": {bound}}}}}"#), &format!("[{a}]"));
        assert_eq!(["$lt", "$eq", "$gt"].map(holds), [step > 0, step == 0, step < 0]);
    }

    #[test]
    fn any_filter_is_refused_with_a_place_or_gives_an_answer(tests in jumble(PIECES), body in jumble(PIECES)) {
        let source = format!(r#"{{"a": {}}}"#, tests.as_str());
        let body = format!(r#"{{"a": {}}}"#, body.as_str());
        match compile(&source) {
            Ok(_) => assert_eq!(matches(&source, &body), matches(&format!(r#"{{"$or": [{source}]}}"#), &body)),
            Err(error) => assert!(error.field.starts_with('a'), "{error}"),
        }
    }
}

#[test]
fn a_text_that_was_cut_inside_an_emoji_is_still_compared_as_text() {
    let body = r#"{"note": "Jos\u00e9 \ud83d"}"#;
    for test in [r#"{"$contains": "José"}"#, r#""José \uD83D""#, r#"{"$gt": "José z"}"#] {
        assert!(matches(&format!(r#"{{"note": {test}}}"#), body), "{test}");
    }
    for test in [r#"{"$contains": "d83d"}"#, r#""Jos\\u00e9 \\ud83d""#, r#""José \ud83e""#] {
        assert!(!matches(&format!(r#"{{"note": {test}}}"#), body), "{test}");
    }
}
