//! Finds the run's events in what each kind of endpoint gets.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::record::{Endpoint, data, note};

pub struct Found {
    pub number: u64,
    /// Whether the event's data is as it was published.
    pub is_intact: bool,
}

/// The versions of the pinned endpoint's event type. The older one has the data a level down.
pub fn versions() -> Value {
    json!({"1": {"number": "{{data.number}}", "older": "{{data}}"}, "2": "{{data}}"})
}

pub fn events_in(body: &str, endpoint: Endpoint) -> Vec<Found> {
    if endpoint == Endpoint::Form {
        let fields: HashMap<String, String> = serde_urlencoded::from_str(body).expect("a body is a form");
        return vec![in_fields(|name| fields.get(&format!("data[{name}]")).map(String::as_str))];
    }
    let parsed: Value = serde_json::from_str(body).expect("a body is JSON");
    if endpoint == Endpoint::Chat {
        let text = parsed["blocks"][1]["elements"][0]["elements"][0]["text"].as_str().unwrap_or_default();
        return vec![in_fields(|name| {
            text.lines().find_map(|line| line.strip_prefix(&format!("data.{name}: ")))
        })];
    }
    let found = |event: &Value| {
        let number = event["data"]["number"].as_u64().expect("an event's data has its number");
        let is_right_version = event["data"]["older"].is_object() == (endpoint == Endpoint::Pinned);
        Found { number, is_intact: is_right_version && body.contains(&data(number)) }
    };
    parsed.as_array().map_or(std::slice::from_ref(&parsed), Vec::as_slice).iter().map(found).collect()
}

/// For a body that has the data's values as text, and not its bytes.
fn in_fields<'a>(field: impl Fn(&str) -> Option<&'a str>) -> Found {
    let number = field("number").and_then(|text| text.parse().ok()).expect("an event's data has its number");
    let is_intact = field("total") == Some(&format!("{number}.50")) && field("note") == Some(&note(number));
    Found { number, is_intact }
}
