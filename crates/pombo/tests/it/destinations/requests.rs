//! Methods, forms, redirects, chat services and CloudEvents.

use std::process::Stdio;

use pombo_testkit::Reply;
use serde_json::{Map, Value, json};
use tokio::io::AsyncWriteExt;

use super::{assert_signed, scene};
use crate::docs::peer;
use crate::support::{endpoint_path, event, merged, text};

#[tokio::test]
async fn a_form_is_put_signed_and_logged_and_a_redirect_counts_only_where_it_is_asked_to() {
    let scene = scene().await;
    scene.receiver.answer(|_| Reply::status(302).header("location", "/elsewhere"));
    let fields = json!({
        "url": scene.receiver.url(), "method": "PUT", "encoding": "form", "redirect_is_success": true,
        "template": {"order": "{{data}}", "note": "a&b"}, "event_types": ["order.paid"],
    });
    let endpoint = scene.api.create_endpoint("acme", fields).await;

    scene.api.send(event("e1")).await;

    let attempt = scene.delivered("e1").await["attempts"][0].take();
    let [request] = scene.receiver.requests().try_into().unwrap();
    assert_eq!((&*request.method, &*request.body), ("PUT", "note=a%26b&order%5Btotal%5D=197"));
    assert_eq!(request.header("content-type"), Some("application/x-www-form-urlencoded"));
    assert_signed(&endpoint, |name| request.header(name).unwrap().to_owned(), &request.body);
    assert_eq!([&attempt["status_code"], &attempt["cause"]], [&json!(302), &Value::Null]);
    assert_eq!([&attempt["request"]["method"], &attempt["request"]["body"]], ["PUT", &request.body]);
    let strict = scene.first_attempt("strict", json!({"method": "PATCH"})).await;
    assert_eq!(
        [&strict["attempts"][0]["cause"], &strict["attempts"][0]["request"]["method"]],
        ["redirect", "PATCH"]
    );
}

#[tokio::test]
async fn a_chat_service_gets_its_own_form_and_a_deleted_webhook_is_left_alone() {
    let scene = scene().await;
    scene.receiver.answer(|request| if request.number == 1 { 200 } else { 404 });
    let fields =
        json!({"url": scene.receiver.url(), "format": "discord", "template": "Paid: {{data.total}}"});
    let endpoint = scene.api.create_endpoint("acme", fields).await;

    scene.api.send(event("e1")).await;
    scene.api.send(event("e2")).await;

    scene.api.wait_for_delivery("acme", "e2", |delivery| delivery["reason"] == "disabled").await;
    let [first, second] = scene.receiver.requests().try_into().unwrap();
    assert_eq!(first.target, "/hook?wait=true");
    assert!(first.header("user-agent").unwrap().starts_with("DiscordBot ("));
    assert_eq!(
        first.json()["embeds"],
        json!([{"author": {"name": "order.paid"}, "description": "```\nPaid: 197\n```"}])
    );
    assert!((second.at - first.at).as_secs_f64() > 1.0, "Discord takes 30 messages a minute");

    // The endpoint is disabled, so nothing goes to this URL.
    let url = json!({"url": "https://hooks.slack.com/services/T1/B1/token", "format": "slack"});
    scene.api.patch(&endpoint_path(&endpoint), url).await.expect(200);
    let seen = scene.key_of_acme("viewer").await.get(&endpoint_path(&endpoint)).await.expect(200);
    assert_eq!([&seen["url"], &seen["state"]], ["https://hooks.slack.com/services/T1/***", "disabled"]);
}

#[tokio::test]
async fn the_official_sdks_parse_the_cloudevents_profile() {
    let scene = scene().await;
    let fields = json!({"url": scene.receiver.url(), "profile": "cloudevents"});
    scene.api.create_endpoint("a%7Cb", fields).await;
    scene.api.send(merged(event("e1"), json!({"tenant": "a|b", "created_at": "2026-10-23T14:30:00Z"}))).await;
    let request = scene.receiver.wait_for(1).await.remove(0);
    let headers: Map<_, _> =
        request.headers.iter().map(|(name, value)| (name.clone(), json!(value))).collect();
    let input = json!({"headers": headers, "body": request.body}).to_string();

    for sdk in ["cloudevents_parse.mjs", "cloudevents_parse.py"] {
        let mut parser = peer(sdk).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        parser.stdin.take().unwrap().write_all(input.as_bytes()).await.unwrap();
        let parsed: Value = serde_json::from_slice(&parser.wait_with_output().await.unwrap().stdout).unwrap();
        let attribute = |name| text(&parsed["attributes"][name]);
        assert_eq!(["id", "type", "source"].map(attribute), ["e1", "order.paid", "/tenants/a%7Cb"], "{sdk}");
        assert!(attribute("time").starts_with("2026-10-23T14:30:00"), "{parsed}");
        assert_eq!(parsed["data"], json!({"total": 197}));
    }
}

#[tokio::test]
async fn a_field_that_its_kind_would_ignore_or_could_not_use_is_refused() {
    let scene = scene().await;
    let url = scene.receiver.url();
    let aws = json!({"region": "r", "access_key_id": "a", "secret_access_key": "s"});
    let seven: Map<_, _> = (0..7).map(|number| (format!("h{number}"), json!("v"))).collect();
    for (field, endpoint) in [
        ("url", json!({})),
        ("url", json!({"kind": "pull", "url": url})),
        ("batch", json!({"kind": "pull", "batch": {}})),
        ("exchange", json!({"url": url, "exchange": "x"})),
        ("encoding", json!({"url": url, "batch": {}, "encoding": "form"})),
        ("batch.max_events", json!({"url": url, "batch": {"max_events": 0}})),
        ("method", json!({"url": url, "method": "GET"})),
        ("url", json!({"kind": "amqp", "url": url, "exchange": "x"})),
        ("url", json!({"kind": "amqp", "url": "amqp://127.0.0.1", "exchange": "x"})),
        ("url", json!({"kind": "amqp", "url": "amqps://a:b@10.0.0.1", "exchange": "x"})),
        ("exchange", json!({"kind": "amqp", "url": "amqp://a:b@127.0.0.1"})),
        (
            "routing_key",
            json!({"kind": "amqp", "url": "amqp://a:b@127.0.0.1", "exchange": "", "routing_key": "{{data}}"}),
        ),
        ("aws", json!({"kind": "sqs", "url": url})),
        ("aws", json!({"kind": "s3", "url": url})),
        ("url", json!({"kind": "s3", "url": "https://10.0.0.1/bucket", "aws": aws})),
        ("headers", json!({"kind": "sqs", "url": url, "aws": aws, "headers": seven})),
        ("headers", json!({"kind": "sqs", "url": url, "aws": aws, "headers": {"AWS.x": "v"}})),
    ] {
        scene.api.post("/v1/tenants/acme/endpoints", endpoint).await.expect_field(field);
    }
}
