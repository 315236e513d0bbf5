//! The retry schedule, its end, and manual resends.

use std::time::Duration;

use jiff::Timestamp;
use pombo_testkit::{Receiver, until};
use serde_json::{Value, json};

use crate::support::{Scene, delivery_path, endpoint_path, event, merged, of_attempts, text};

fn time(value: &Value) -> Timestamp {
    text(value).parse().unwrap()
}

#[tokio::test]
async fn a_retry_has_the_same_id_and_body_and_a_fresh_signature() {
    let scene = Scene::start().await;
    scene.receiver.answer(|request| if request.number == 1 { 500 } else { 200 });
    scene.endpoint(json!({})).await;

    scene.api.send(event("e1")).await;

    let delivery = scene.delivered("e1").await;
    assert_eq!(of_attempts(&delivery, "status_code"), json!([500, 200]));
    let [first, second] = &scene.receiver.requests()[..] else { panic!("expected two requests") };
    assert_eq!(first.body, second.body);
    assert_eq!([first, second].map(|request| request.header("X-Papeador-Entrega")), [Some("e1"); 2]);
    let [first, second] = [first, second]
        .map(|request| request.header("X-Papeador-Assinatura").unwrap().split_once(',').unwrap());
    assert!(first.0 < second.0 && first.1 != second.1, "{first:?}, then {second:?}");
}

#[tokio::test]
async fn a_delivery_follows_its_schedule_is_exhausted_and_can_be_resent() {
    let scene = Scene::start().await;
    scene.receiver.answer(|request| if request.number <= 4 { 500 } else { 200 });
    scene.endpoint(json!({})).await;

    scene.api.send(event("e1")).await;

    let exhausted = scene.api.wait_for_status("acme", "e1", "exhausted").await;
    assert_eq!(of_attempts(&exhausted, "number"), json!([1, 2, 3]));
    assert_eq!((&exhausted["attempt_count"], &exhausted["next_attempt_at"]), (&json!(3), &Value::Null));
    let sent = scene.receiver.requests();
    assert!(sent[1].at - sent[0].at >= Duration::from_secs(1));
    assert!(sent[2].at - sent[1].at >= Duration::from_secs(2));

    scene.resend(&exhausted).await;
    assert_eq!(scene.api.wait_for_attempts("acme", "e1", 4).await["status"], "exhausted");
    scene.resend(&exhausted).await;
    let triggers = of_attempts(&scene.delivered("e1").await, "trigger");
    assert_eq!(triggers, json!(["schedule", "schedule", "schedule", "manual", "manual"]));
    assert_eq!(scene.receiver.count(), 5);
}

#[tokio::test]
async fn a_retry_waits_without_its_payload_in_the_queue_of_its_delay() {
    let scene = Scene::start().await;
    scene.receiver.answer(|_| 500);
    scene.endpoint(json!({"profile": "papeador"})).await;
    let amqp = scene.deployment.amqp().await;

    scene.api.send(merged(event("e1"), json!({"data": "Ana Souza"}))).await;

    let delivery = scene.api.wait_for_status("acme", "e1", "retrying").await;
    let attempt = &delivery["attempts"][0];
    let wait = time(&delivery["next_attempt_at"]).duration_since(time(&attempt["at"])).as_secs();
    assert!((60..120).contains(&wait), "{wait} s");
    let waiting = amqp.take("retry.1m").await;
    assert!(!String::from_utf8_lossy(&waiting.data).contains("Ana Souza"));
    for later in ["5m", "30m", "2h", "6h"] {
        assert_eq!(amqp.depth(&format!("retry.{later}")).await, 0);
    }
}

#[tokio::test]
async fn a_resend_uses_todays_settings_and_a_failed_one_keeps_the_schedule() {
    let scene = Scene::start().await;
    scene.receiver.answer(|_| 500);
    let endpoint = scene.endpoint(json!({"profile": "papeador"})).await;
    scene.api.send(event("e1")).await;
    let before = scene.api.wait_for_status("acme", "e1", "retrying").await;

    scene.resend(&before).await;
    let after = scene.api.wait_for_attempts("acme", "e1", 2).await;
    assert_eq!(
        [&after["status"], &after["next_attempt_at"]],
        [&before["status"], &before["next_attempt_at"]]
    );

    let mended = Receiver::start().await;
    scene.api.patch(&endpoint_path(&endpoint), json!({"url": mended.url()})).await.expect(200);
    scene.resend(&before).await;
    let delivered = scene.delivered("e1").await;
    assert_eq!([scene.receiver.count(), mended.count()], [2, 1]);
    let logged_url = |index: usize| text(&delivered["attempts"][index]["request"]["url"]);
    assert_eq!([logged_url(0), logged_url(2)], [scene.receiver.url(), mended.url()]);
}

#[tokio::test]
async fn deleting_an_endpoint_cancels_the_retry_that_waits() {
    let scene = Scene::start().await;
    scene.receiver.answer(|_| 500);
    let endpoint = scene.endpoint(json!({"profile": "papeador"})).await;
    scene.api.send(event("e1")).await;
    let delivery = scene.api.wait_for_status("acme", "e1", "retrying").await;
    let amqp = scene.deployment.amqp().await;

    scene.api.delete(&endpoint_path(&endpoint)).await.expect(204);

    // Do now what the broker would do when the minute is up.
    let retry = amqp.take("retry.1m").await;
    amqp.publish_to("", amqp.name("deliver").as_str(), retry.data, retry.properties).await;
    until("the worker to take the retry", async || amqp.depth("deliver").await == 0).await;
    let witness = Receiver::start().await;
    scene.first_attempt("later", json!({"url": witness.url()})).await;

    assert_eq!(scene.api.get(&delivery_path(&delivery)).await.expect(200)["status"], "canceled");
    assert_eq!(scene.receiver.count(), 1);
}
