//! Rotating an endpoint's secret without losing an event.

use std::time::Duration;

use pombo_core::Time;
use pombo_signature::{Key, Message, Received, Scheme};
use pombo_testkit::{Request, until};
use serde_json::{Value, json};
use standardwebhooks::Webhook;

use crate::support::{Scene, endpoint_path, event, of_attempts, text};

/// Makes the receiver verify as the providers' pages do, keeping only the last `v1`.
fn install(scene: &Scene, secret: &Value) {
    let key = Key::new(Scheme::Timestamped, text(secret)).unwrap();
    scene.receiver.answer(move |request| {
        let parts: Vec<_> = request.header("x-papeador-assinatura").unwrap().split(',').collect();
        let message =
            Message { id: "", timestamp: parts[0][2..].parse().unwrap(), body: request.body.as_bytes() };
        let kept = format!("{},{}", parts[0], parts.last().unwrap());
        if kept == Scheme::Timestamped.sign(&[&key], message) { 200 } else { 401 }
    });
}

async fn rotate(scene: &Scene, endpoint: &Value, fields: Value) -> Value {
    scene.api.post(&format!("{}/secret/rotate", endpoint_path(endpoint)), fields).await.expect(200)
}

/// Delivers an event, and returns the status of each attempt that it took, and the last request.
async fn deliver(scene: &Scene, id: &str) -> (Value, Request) {
    scene.api.send(event(id)).await;
    (of_attempts(&scene.delivered(id).await, "status_code"), scene.receiver.requests().pop().unwrap())
}

fn signature_count(request: &Request) -> usize {
    request.header("x-papeador-assinatura").unwrap().matches("v1=").count()
}

/// Its first retry is a minute away, so a delivery that a test sees end needed none.
async fn papeador_endpoint(scene: &Scene) -> Value {
    let endpoint = scene.endpoint(json!({"profile": "papeador"})).await;
    install(scene, &endpoint["secret"]);
    endpoint
}

async fn wait_for_the_order_to_be_kept(scene: &Scene) {
    let sql = scene.deployment.sql().await;
    let is_kept = async || sql.query_one("SELECT new_secret_last FROM endpoints", &[]).await.unwrap().get(0);
    until("the order that worked to be kept", is_kept).await;
}

#[tokio::test]
async fn a_receiver_that_reads_only_the_last_signature_can_switch_at_any_time_of_the_overlap() {
    let scene = Scene::start().await;
    let endpoint = papeador_endpoint(&scene).await;
    let rotated = rotate(&scene, &endpoint, json!({})).await;
    assert_ne!(rotated["secret"], endpoint["secret"]);

    let (statuses, request) = deliver(&scene, "unaware").await;
    assert_eq!((statuses, signature_count(&request), request.number), (json!([200]), 2, 1));

    install(&scene, &rotated["secret"]);
    assert_eq!(deliver(&scene, "switched").await.1.number, 3);
    wait_for_the_order_to_be_kept(&scene).await;
    assert_eq!(deliver(&scene, "settled").await.1.number, 4);

    install(&scene, &endpoint["secret"]);
    assert_eq!(deliver(&scene, "rolled-back").await.1.number, 6);

    install(&scene, &rotated["secret"]);
    scene.api.delete(&format!("{}/secret/previous", endpoint_path(&endpoint))).await.expect(204);
    let (statuses, request) = deliver(&scene, "alone").await;
    assert_eq!((statuses, signature_count(&request)), (json!([200]), 1));
}

#[tokio::test]
async fn a_second_rotation_waits_for_the_overlap_to_end_unless_it_has_none_itself() {
    let scene = Scene::start().await;
    let endpoint = papeador_endpoint(&scene).await;
    let path = format!("{}/secret", endpoint_path(&endpoint));
    let second = rotate(&scene, &endpoint, json!({})).await;

    scene.api.post(&format!("{path}/rotate"), json!({})).await.expect_problem(409, "end it first");
    assert_eq!(scene.api.get(&path).await.expect(200), second);

    install(&scene, &second["secret"]);
    scene.api.delete(&format!("{path}/previous")).await.expect(204);
    rotate(&scene, &endpoint, json!({})).await;
    assert_eq!(deliver(&scene, "on-the-second").await.1.number, 1);

    install(&scene, &rotate(&scene, &endpoint, json!({"overlap_seconds": 0})).await["secret"]);
    assert_eq!(signature_count(&deliver(&scene, "after-a-leak").await.1), 1);
}

#[tokio::test]
async fn an_overlap_ends_by_itself_and_one_of_zero_never_starts() {
    let scene = Scene::start().await;
    let endpoint = scene.endpoint(json!({})).await;
    let path = endpoint_path(&endpoint);

    assert!(
        rotate(&scene, &endpoint, json!({"overlap_seconds": 3})).await["previous_secret_until"].is_string()
    );
    let has_ended = async || scene.api.get(&path).await.expect(200)["previous_secret_until"].is_null();
    until("the overlap to end", has_ended).await;
    assert_eq!(signature_count(&deliver(&scene, "e1").await.1), 1);

    rotate(&scene, &endpoint, json!({"overlap_seconds": 0, "secret": "my own"})).await;
    install(&scene, &json!("my own"));
    assert_eq!(signature_count(&deliver(&scene, "e2").await.1), 1);

    for (fields, field) in
        [(json!({"overlap_seconds": 1 << 30}), "overlap_seconds"), (json!({"secret": ""}), "secret")]
    {
        scene.api.post(&format!("{path}/secret/rotate"), fields).await.expect_field(field);
    }
}

#[tokio::test]
async fn the_official_verifier_accepts_either_secret_during_the_overlap() {
    let scene = Scene::start().await;
    let endpoint = scene.endpoint(json!({"profile": "standard"})).await;
    let rotated = rotate(&scene, &endpoint, json!({})).await;

    let (_, request) = deliver(&scene, "e1").await;

    let headers =
        request.headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
    for secret in [&endpoint["secret"], &rotated["secret"]] {
        Webhook::new(text(secret)).unwrap().verify(request.body.as_bytes(), &headers).unwrap();
    }
}

#[tokio::test]
async fn an_ed25519_endpoint_shows_the_public_key_that_verifies_it_before_and_after_a_rotation() {
    let scene = Scene::start().await;
    let endpoint = scene.endpoint(json!({"profile": "standard-ed25519"})).await;
    scene.api.patch(&endpoint_path(&endpoint), json!({"profile": "standard"})).await.expect(200);
    let rotated = rotate(&scene, &endpoint, json!({})).await;
    assert_ne!(rotated["public_key"], endpoint["public_key"]);

    let (_, request) = deliver(&scene, "e1").await;

    for public_key in [&endpoint["public_key"], &rotated["public_key"]] {
        let received = Received {
            signature: request.header("webhook-signature").unwrap(),
            id: request.header("webhook-id"),
            timestamp: request.header("webhook-timestamp"),
            body: request.body.as_bytes(),
        };
        let key = Key::new(Scheme::Standard, text(public_key)).unwrap();
        assert!(!key.can_sign());
        let now = Time::now().unix_seconds();
        Scheme::Standard.verify(&key, received, now, Duration::from_mins(5)).unwrap();
    }
}
