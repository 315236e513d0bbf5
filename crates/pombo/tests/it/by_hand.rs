//! What a person does with one delivery: read its request, copy it, cancel it, or make one as a test.

use std::collections::BTreeMap;

use axum::http::HeaderMap;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use standardwebhooks::Webhook;

use crate::support::{Scene, delivery_path, endpoint_path, event, merged, of_attempts, text};

#[tokio::test]
async fn the_log_shows_a_request_as_it_was_sent_after_its_endpoint_has_changed() {
    let scene = Scene::start().await;
    let url = scene.receiver.url() + "?token=abc";
    let fields =
        json!({"url": url, "profile": "standard", "template": ["{{data}}"], "headers": {"X-Key": "k"}});
    let endpoint = scene.endpoint(fields).await;
    scene.api.send(event("e1")).await;
    let path = delivery_path(&scene.delivered("e1").await);
    let changes =
        json!({"url": scene.receiver.url(), "profile": "github", "template": null, "headers": null});
    scene.api.patch(&endpoint_path(&endpoint), changes).await.expect(200);

    let sent = scene.receiver.requests().remove(0);
    let mut headers: BTreeMap<_, _> =
        sent.headers.iter().map(|(name, value)| (name.to_lowercase(), &**value)).collect();
    headers.retain(|name, _| name != "host" && name != "content-length");
    headers.insert("x-key".into(), "<hidden>");
    let logged = scene.api.get(&path).await.expect(200)["attempts"][0]["request"].take();
    let logged_headers = logged["headers"].as_object().unwrap().iter();
    assert_eq!(
        logged_headers.map(|(name, value)| (name.to_lowercase(), text(value))).collect::<BTreeMap<_, _>>(),
        headers
    );
    assert_eq!([&logged["url"], &logged["body"]], [&url, &sent.body]);

    let viewer = scene.api.post("/v1/keys", json!({"name": "support", "role": "viewer"})).await.expect(201);
    let shown = scene.api.with_key(text(&viewer["key"])).get(&path).await.expect(200);
    assert_eq!(shown["attempts"][0]["request"]["url"], url.replace("abc", "***"));
}

#[tokio::test]
async fn a_request_can_be_signed_afresh_with_todays_secret_without_being_sent() {
    let scene = Scene::start().await;
    let endpoint = scene.endpoint(json!({"profile": "standard"})).await;
    scene.api.send(event("e1")).await;
    let delivery = scene.delivered("e1").await;
    let rotate = format!("{}/secret/rotate", endpoint_path(&endpoint));
    let rotated = scene.api.post(&rotate, json!({"overlap_seconds": 0})).await.expect(200);

    let request = scene.api.post(&format!("{}/sign", delivery_path(&delivery)), json!({})).await.expect(200);

    let parse = |(name, value): (&String, &Value)| (name.parse().unwrap(), text(value).parse().unwrap());
    let headers: HeaderMap = request["headers"].as_object().unwrap().iter().map(parse).collect();
    let passes = |secret| {
        Webhook::new(text(secret)).unwrap().verify(text(&request["body"]).as_bytes(), &headers).is_ok()
    };
    assert!(passes(&rotated["secret"]) && !passes(&endpoint["secret"]));
    assert_eq!(scene.receiver.count(), 1);
    assert_eq!(scene.api.list("/v1/tenants/acme/audit").await[0]["action"], "delivery.signed");
}

#[tokio::test]
async fn a_canceled_delivery_is_not_sent_unless_it_is_resent() {
    let scene = Scene::start().await;
    let endpoint = scene.endpoint(json!({"paused": true})).await;
    scene.api.send(event("canceled")).await;
    scene.api.send(event("witness")).await;
    let held = scene.api.wait_for_status("acme", "canceled", "held").await;
    let act = async |action| scene.api.post(&format!("{}/{action}", delivery_path(&held)), json!({})).await;

    assert_eq!(act("cancel").await.expect(202)["status"], "canceled");
    act("cancel").await.expect(202);
    scene.api.patch(&endpoint_path(&endpoint), json!({"paused": false})).await.expect(200);
    scene.delivered("witness").await;
    assert_eq!(scene.receiver.count(), 1);

    act("resend").await.expect(202);
    scene.delivered("canceled").await;
    act("cancel").await.expect_problem(409, "ended");
    scene.api.delete(&endpoint_path(&endpoint)).await.expect(204);
    scene.api.put(&endpoint_path(&endpoint), json!({"url": scene.receiver.url()})).await.expect(201);
    act("resend").await.expect_problem(409, "deleted");
}

#[tokio::test]
async fn a_scheduled_delivery_says_when_it_will_go() {
    let scene = Scene::start().await;
    scene.endpoint(json!({})).await;
    let later = format!("{:.3}", Timestamp::now() + SignedDuration::from_hours(1));

    scene.api.send(merged(event("e1"), json!({"deliver_at": later}))).await;

    let delivery = scene.api.wait_for_status("acme", "e1", "held").await;
    assert_eq!([&delivery["reason"], &delivery["next_attempt_at"]], ["scheduled", &later]);
}

#[tokio::test]
async fn a_test_event_is_the_types_example_and_gets_one_attempt_even_while_paused() {
    let scene = Scene::start().await;
    scene.receiver.answer(|request| if request.number == 1 { 200 } else { 500 });
    let example = json!({"data": {"total": 5}, "context": {"contato": {"nome": "Ana"}}});
    scene.api.put("/v1/event-types/order.paid", json!({"example": example})).await.expect(200);
    let endpoint = scene.endpoint(json!({"paused": true, "event_types": ["other"]})).await;
    scene.endpoint(json!({})).await;
    let path = format!("{}/test", endpoint_path(&endpoint));
    let test = async |event_type| scene.api.post(&path, json!({"type": event_type})).await;

    let known = test("order.paid").await.expect(202);
    let id = text(&known["event_id"]);
    assert!(id.starts_with("test_"), "{id}");
    assert_eq!(scene.delivered(id).await["id"], known["id"]);
    let unknown = test("not.in.the.catalogue").await.expect(202);
    let failed = scene.api.wait_for_status("acme", text(&unknown["event_id"]), "exhausted").await;

    assert_eq!(of_attempts(&failed, "trigger"), json!(["manual"]));
    let sent: Value = scene
        .receiver
        .requests()
        .iter()
        .map(|each| json!([each.json()["dados"], each.json()["contato"]]))
        .collect();
    assert_eq!(sent, json!([[{"total": 5}, {"nome": "Ana"}], [{}, null]]));
    let shown = scene.api.get(&format!("/v1/tenants/acme/events/{id}")).await.expect(200);
    assert_eq!(shown["endpoints"][0]["reason"], "test_event");
    test("order.*").await.expect_field("type");
}
