use proptest::prelude::*;

use super::*;
use crate::json::{MAX_DEPTH, merge_patch};
use crate::samples::{json, jumble, nested, refusal, repeated};

const LEAST: &str = r#"{"tenant": "acme", "type": "order.paid", "data": 1}"#;
const HOUR: Duration = Duration::from_secs(3600);
const OVER_HTTP: Defaults<'_> =
    Defaults { tenant: None, event_type: None, id: None, generate_id: true, renamed_types: None };

fn parse(document: &str) -> Result<NewEvent, Invalid> {
    NewEvent::parse(document.as_bytes(), OVER_HTTP, 4 * HOUR)
}

fn with(field: &str, value: &str) -> Result<NewEvent, Invalid> {
    parse(merge_patch(&json(LEAST), &json(&format!(r#"{{"{field}": {value}}}"#)))?.as_str())
}

fn with_data(data: &str) -> Result<NewEvent, Invalid> {
    parse(&LEAST.replace('1', data))
}

fn batch(events: &str) -> Result<Vec<NewEvent>, Invalid> {
    NewEvent::parse_batch(format!(r#"{{"events": {events}}}"#).as_bytes(), OVER_HTTP, HOUR)
}

#[test]
fn every_field_is_read_from_a_file_as_an_editor_saves_it() {
    let new = parse(concat!(
        "\u{feff}{\r\n\t\"tenant\": 42, \"type\": \"compra.criada\", \"id\": 12345678901234567890123,\r\n",
        r#""data": {"z":1.10}, "created_at": "2026-10-23T11:30:00-03:00", "context": {"a": "é"},"#,
        "\"key\": \"João\", \"subjects\": [\"ana\", 7], \"deliver_at\": null}\r\n",
    ))
    .unwrap();
    let event = Event {
        id: "12345678901234567890123".into(),
        event_type: "compra.criada".into(),
        created_at: "2026-10-23T14:30:00Z".parse().unwrap(),
        data: json(r#"{"z":1.10}"#),
        context: Some(json(r#"{"a": "é"}"#)),
        key: Some("João".into()),
        channels: Vec::new(),
        traceparent: None,
    };
    assert_eq!((new.tenant.as_str(), new.event, new.id_is_generated), ("42", event, false));
    assert_eq!(new.subjects, ["ana", "7"]);
}

#[test]
fn the_id_and_the_time_have_defaults_and_data_may_be_null() {
    let new = with_data("null").unwrap();
    assert!(new.id_is_generated && new.event.id.starts_with("evt_"));
    assert_eq!((new.event.created_at, new.event.data.as_str()), (new.stamp.time(), "null"));
}

#[test]
fn a_bad_field_is_refused_by_name() {
    let too_long = format!("\"{}\"", "x".repeat(256));
    for field in ["tenant", "type", "id", "key"] {
        for value in [r#""""#, r#""a\u0000""#, r#""a\nb""#, r#""\ud800""#, "1.5", "true", "[]", &too_long] {
            refusal(with(field, value), field, "");
        }
        with(field, &too_long.replacen('x', "", 1)).unwrap();
    }
    for field in ["tenant", "type", "data"] {
        refusal(with(field, "null"), field, "is required");
    }
    refusal(with("tenant", r#""_platform""#), "tenant", "reserved");
    refusal(with("type", r#""order.*""#), "type", "`*`");
    refusal(with("created_at", "1792765800"), "created_at", "RFC 3339");
    refusal(with("context", "[]"), "context", "an object");
    refusal(with("subjects", r#""ana""#), "subjects", "a list");
    refusal(with("subjects", r#"["ana", "a\nb"]"#), "subjects[1]", "control");
    refusal(with("payload", "1"), "payload", "not a field");
    refusal(with_data(r#"1, "id": null, "id": "a""#), "id", "twice");
    refusal(parse("[]"), "", "a JSON object");
    assert_eq!(refusal(parse(&format!("{LEAST},")), "", "not valid JSON").fault, Fault::Syntax);
}

#[test]
fn a_schedule_reaches_half_the_retention_and_one_in_the_past_is_none() {
    let at = |time: Time| with("deliver_at", Json::of(&time).as_str()).map(|new| new.deliver_at);
    assert!(at(Time::now() + HOUR).unwrap().is_some());
    assert!(at(Time::now() - HOUR).unwrap().is_none());
    refusal(at(Time::now() + 3 * HOUR), "deliver_at", "half the retention (2h)");
}

#[test]
fn size_nesting_and_subjects_are_limited() {
    let of_size = |bytes: usize| with_data(&"9".repeat(bytes + 1 - LEAST.len()));
    let subjects = |count| with("subjects", &format!("[{}]", repeated("#", count)));
    assert!(of_size(MAX_EVENT_BYTES).and(with_data(&nested(MAX_DEPTH))).and(subjects(MAX_SUBJECTS)).is_ok());
    assert_eq!(refusal(of_size(MAX_EVENT_BYTES + 1), "", "1 MiB").fault, Fault::TooLarge);
    refusal(with_data(&nested(500_000)), "data", "100 levels");
    refusal(with_data(&format!(r#"1, "context": {{"a": {}}}"#, nested(MAX_DEPTH))), "context", "100 levels");
    refusal(subjects(MAX_SUBJECTS + 1), "subjects", "at most 100");
}

#[test]
fn a_batch_is_limited_and_names_the_index_of_a_bad_event() {
    let of = |count| batch(&format!("[{}]", repeated(LEAST, count)));
    assert!(of(MAX_BATCH_EVENTS).unwrap().is_sorted_by(|a, b| a.stamp < b.stamp));
    assert_eq!(refusal(of(MAX_BATCH_EVENTS + 1), "events", "1000").fault, Fault::TooLarge);
    refusal(batch(&format!("[{LEAST}, {{}}]")), "events[1].tenant", "is required");
    refusal(batch(LEAST), "events", "a list");
    refusal(batch(r#"[], "events": []"#), "events", "once");
    refusal(batch(r#"[], "tenant": "acme""#), "tenant", "not a field");
}

#[test]
fn only_the_type_and_the_datas_value_tell_a_conflict_from_a_duplicate() {
    let first = with_data(r#"{"a": 1, "b": 2}"#).unwrap().event;
    assert!(first.says_the_same_as(&with_data(r#"{"b":2.0,"a":1}, "context": {}"#).unwrap().event));
    assert!(!first.says_the_same_as(&with_data(r#"{"a": 1, "b": 3}"#).unwrap().event));
    assert!(!first.says_the_same_as(&Event { event_type: "other".into(), ..first.clone() }));
}

proptest! {
    #[test]
    fn any_data_is_kept_byte_for_byte(data in jumble(&["a", "é", r"\u0000", r"\ud800", r#"\""#, "[", " "])) {
        assert_eq!(with_data(data.as_str()).unwrap().event.data, data);
    }
}
