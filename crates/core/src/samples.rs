//! Inputs and checks that this crate's tests share.

use proptest::prelude::*;
use serde_json::Value;

use crate::keyring::Keyring;
use crate::{Invalid, Json};

pub fn json(text: &str) -> Json {
    Json::parse(text.as_bytes()).unwrap()
}

pub fn parsed(json: &Json) -> Value {
    serde_json::from_str(json.as_str()).unwrap()
}

pub fn nested(levels: usize) -> String {
    "[".repeat(levels) + &"]".repeat(levels)
}

/// `count` copies of `item`, with commas between them. A `#` in it becomes the copy's index.
pub fn repeated(item: &str, count: usize) -> String {
    (0..count).map(|index| item.replace('#', &index.to_string())).collect::<Vec<_>>().join(",")
}

/// Asserts a refusal that blames `field` and mentions `words`.
#[track_caller]
pub fn refusal<T>(result: Result<T, Invalid>, field: &str, words: &str) -> Invalid {
    let Err(error) = result else { panic!("nothing was refused for `{field}`: {words}") };
    assert!(error.field == field && error.message.contains(words), "not `{field}: {words}`, but `{error}`");
    error
}

/// Any JSON value. The values have few names, so that paths and patches often find something.
pub fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (-3..3).prop_map(Value::from),
        r#"[a"\\\[\]:, é😀\n\x00]{0,4}"#.prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec(("[ab0]", inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

/// Valid JSON whose strings and names are jumbles of `pieces`, with numbers that are hard on a parser.
pub fn jumble(pieces: &'static [&'static str]) -> impl Strategy<Value = Json> {
    const BARE: &[&str] = &["null", "true", "-0", "1", "1.0", "1e999", "1E-10000", "1e99999999999999999999"];
    let string = move || {
        let count = prop_oneof![3 => Just(1), 1 => 0..6_usize];
        (count.prop_flat_map(move |count| prop::collection::vec(prop::sample::select(pieces), count)))
            .prop_map(|pieces| format!("\"{}\"", pieces.concat()))
    };
    let leaf = prop_oneof![string(), prop::sample::select(BARE).prop_map(str::to_owned)];
    let text = leaf.prop_recursive(5, 24, 3, move |inner| {
        let member = (string(), inner.clone()).prop_map(|(name, value)| format!("{name} :\t{value}"));
        prop_oneof![
            1 => prop::collection::vec(inner, 0..3).prop_map(|items| format!("[{}]", items.join(",\r\n"))),
            2 => prop::collection::vec(member, 0..3).prop_map(|members| format!("{{{}}}", members.join(","))),
        ]
    });
    text.prop_map(|text| json(&text))
}

/// A keyring whose key `n` is 32 bytes of `n`.
pub fn keyring() -> Keyring {
    let keyring = Keyring::default();
    for id in [0, 1] {
        keyring.add(id, &serde_json::from_value(vec![id; 32].into()).unwrap());
    }
    keyring.set_current(1);
    keyring
}
