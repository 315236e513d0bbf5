//! The challenge that a URL must answer, where its tenant verifies URLs, before it gets any event.
//!
//! A challenge is a test event. Its token is a keyed hash of the URL, so no URL can hold its own token for a server to
//! repeat, and nothing has to be stored.

use serde_json::json;
use url::Url;

use crate::Json;
use crate::endpoint::{ChatFormat, Record};
use crate::keyring::Keyring;

pub const EVENT_TYPE: &str = "pombo.endpoint.challenge";

pub const UNANSWERED: &str = "The receiver answered, but not with the challenge. To verify its URL, reply with \
     the value of `challenge`, either alone or as {\"challenge\": \"…\"}.";

/// Whether the endpoint is one to challenge. A chat service cannot answer, and takes only what its URL's token allows.
pub fn applies_to(endpoint: &Record) -> bool {
    endpoint.url.as_ref().is_some_and(|url| {
        ChatFormat::of_url(url).is_none_or(|service| endpoint.settings.format != Some(service))
    })
}

pub fn token(endpoint: &Record, keyring: &Keyring) -> String {
    let url = endpoint.url.as_ref().map_or("", Url::as_str);
    format!("{:016x}", keyring.hash(endpoint.tenant.as_str(), format!("challenge {url}")))
}

pub fn data(token: &str) -> Json {
    Json::of(&json!({"challenge": token}))
}

pub fn is_answered(response: &[u8], token: &str) -> bool {
    let is_in_json = |json: Json| {
        let node = json.node();
        node.child("challenge").unwrap_or(&node).text().is_some_and(|text| text == token)
    };
    response.trim_ascii() == token.as_bytes() || Json::parse(response).is_ok_and(is_in_json)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_token_answers_and_not_a_page_that_quotes_it() {
        for answer in ["0a1b", "0a1b\r\n", r#""0a1b""#, r#"{"ok": true, "challenge": "0a1b"}"#] {
            assert!(is_answered(answer.as_bytes(), "0a1b"), "{answer}");
        }
        for answer in
            ["", "ok", "<p>0a1b</p>", r#"{"data": {"challenge": "0a1b"}}"#, r#"{"challenge": "0a1c"}"#]
        {
            assert!(!is_answered(answer.as_bytes(), "0a1b"), "{answer}");
        }
    }
}
