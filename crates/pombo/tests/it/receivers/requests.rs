//! The headers that receivers insist on, and the log's account of them.

use std::collections::BTreeMap;

use pombo_testkit::Request;
use serde_json::{Value, json};

use crate::support::{Scene, delivery_path, event_with_data, text};

/// As the log shows them: without those that frame the request, and with the endpoint's `own` hidden.
fn as_logged(request: &Request, own: &Value) -> Value {
    let shown = request.headers.iter().filter(|(name, _)| name != "Host" && name != "Content-Length");
    let shown = shown.map(|(name, value)| (name, if own.get(name).is_some() { "<hidden>" } else { value }));
    json!(shown.collect::<BTreeMap<_, _>>())
}

#[tokio::test]
async fn headers_go_out_as_typed_and_the_log_shows_just_those() {
    let scene = Scene::start().await;
    let replacing = json!({
        "content-type": "application/json; charset=utf-8", "USER-AGENT": "Mine/1", "Accept": "application/json",
        "apikey": "k", "X-API-key": "l",
    });

    for (name, own) in [("plain", json!({})), ("replacing", replacing)] {
        let delivery = scene.first_attempt(name, json!({"headers": own})).await;

        let request = scene.receiver.requests().pop().unwrap();
        for (name, value) in own.as_object().unwrap() {
            assert_eq!(request.header(name), value.as_str());
            assert!(request.headers.iter().any(|(sent, _)| sent == name), "{name}: {request:?}");
        }
        assert_eq!(request.header("Accept"), own["Accept"].as_str().or(Some("*/*")));
        assert_eq!(delivery["attempts"][0]["request"]["headers"], as_logged(&request, &own));
    }
}

#[tokio::test]
async fn an_attempt_of_the_first_release_is_shown_as_that_release_sent_it() {
    let scene = Scene::start().await;
    let delivery = scene.first_attempt("e1", json!({"headers": {"apikey": "k", "X-API-key": "l"}})).await;

    let without_accept = r#"UPDATE profile_revisions SET definition =
        convert_to(replace(convert_from(definition, 'UTF8'), '"accept":"*/*",', ''), 'UTF8')"#;
    scene.deployment.sql().await.batch_execute(without_accept).await.unwrap();

    let shown = scene.api.get(&delivery_path(&delivery)).await.expect(200);
    let headers = shown["attempts"][0]["request"]["headers"].as_object().unwrap();
    let names: Vec<_> = headers.keys().filter(|name| !name.contains("Papeador")).collect();
    assert_eq!(names, ["Apikey", "Content-Type", "User-Agent", "X-Api-Key"]);
}

#[tokio::test]
async fn a_large_body_is_made_and_signed_like_any_other() {
    let scene = Scene::start().await;
    let endpoint = scene.endpoint(json!({"profile": "standard", "template": vec!["{{data}}"; 400]})).await;

    let data = format!("\"{}\"", "x".repeat(8 << 10));
    scene.api.post_raw("/v1/events", event_with_data("e1", &data)).await.expect(202);

    let request = scene.receiver.wait_for(1).await.remove(0);
    assert_eq!(request.body.len(), 400 * (data.len() + 1) + 1);
    let headers = request.headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
    let verifier = standardwebhooks::Webhook::new(text(&endpoint["secret"])).unwrap();
    verifier.verify(request.body.as_bytes(), &headers.collect()).unwrap();
}
