//! Many events in one request.

use pombo_testkit::{Gate, Reply, Request, until};
use serde_json::{Value, json};

use super::{assert_signed, scene};
use crate::support::{Scene, count, merged, of_attempts};
use crate::traffic::{
    numbered, scene_with_three_workers, send_batch, send_numbered, wait_for_many, wait_until_held,
};

async fn batching(scene: &Scene, max_events: u32, max_wait_ms: u32, more: Value) -> Value {
    let fields = json!({"profile": "brisk", "batch": {"max_events": max_events, "max_wait_ms": max_wait_ms}});
    scene.endpoint(merged(fields, more)).await
}

fn numbers_in(request: &Request) -> Vec<u64> {
    request.json().as_array().unwrap().iter().map(|body| body["data"].as_u64().unwrap()).collect()
}

#[tokio::test]
async fn a_full_batch_goes_at_once_and_is_retried_and_shown_on_each_event() {
    let scene = scene().await;
    scene.receiver.answer(|request| Reply::status(if request.number == 1 { 500 } else { 200 }).body("noted"));
    let endpoint = batching(&scene, 3, 300_000, json!({})).await;

    send_numbered(&scene.api, 0..2).await;
    wait_until_held(&scene.api, 1, "batch").await;
    send_numbered(&scene.api, 2..3).await;

    wait_for_many(&scene.api, "delivered", 3).await;
    let first = scene.receiver.requests().remove(0);
    assert_eq!((numbers_in(&first), first.header("webhook-event-ids")), (vec![0, 1, 2], Some("0,1,2")));
    assert_signed(&endpoint, |name| first.header(name).unwrap().to_owned(), &first.body);
    let delivery = scene.delivered("1").await;
    assert_eq!(of_attempts(&delivery, "status_code"), json!([500, 200]));
    assert_eq!(of_attempts(&delivery, "response_body"), json!(["noted", "noted"]));
    let shown = &delivery["attempts"][0]["request"];
    assert_eq!(shown["body"], first.body);
    for name in ["webhook-id", "webhook-signature", "Webhook-Event-Ids"] {
        assert_eq!(shown["headers"][name].as_str(), first.header(name));
    }

    let earlier = scene.receiver.count();
    scene.resend(&delivery).await;
    assert_eq!(numbers_in(&scene.receiver.wait_for(earlier + 1).await[earlier]), [1]);
}

#[tokio::test]
async fn erasing_one_event_takes_it_out_of_what_the_others_show() {
    let scene = scene().await;
    scene.receiver.answer(|request| Reply::status(200).body(request.body.clone()));
    batching(&scene, 100, 50, json!({})).await;
    send_batch(&scene.api, [numbered(0), merged(numbered(1), json!({"subjects": ["ana"]}))]).await;
    wait_for_many(&scene.api, "delivered", 2).await;
    assert_eq!(scene.receiver.count(), 1);

    scene.api.post("/v1/tenants/acme/erasures", json!({"subject": "ana"})).await;

    let attempt = scene.delivered("0").await["attempts"][0].take();
    assert_eq!([&attempt["request"], &attempt["response_body"]], [&Value::Null; 2]);
    assert_eq!(count(&scene.deployment.sql().await, "SELECT count(reply) FROM batches").await, 0);
}

#[tokio::test]
async fn a_batch_is_cut_short_before_its_body_or_its_ids_are_too_large() {
    let scene = scene().await;
    batching(&scene, 1000, 0, json!({})).await;
    let large = (0..5).map(|number| merged(numbered(number), json!({"data": "x".repeat(400_000)})));
    let long_ids = (5..65).map(|number| merged(numbered(number), json!({"id": format!("{number:0>250}")})));

    send_batch(&scene.api, large.chain(long_ids)).await;

    wait_for_many(&scene.api, "delivered", 65).await;
    let requests = scene.receiver.requests();
    let ids = |request: &Request| request.header("webhook-event-ids").unwrap().to_owned();
    assert!(requests.iter().all(|request| request.body.len() <= 1 << 20 && ids(request).len() <= 6 << 10));
    assert_eq!(requests.iter().map(|request| ids(request).split(',').count()).sum::<usize>(), 65);
}

#[tokio::test]
async fn limits_count_requests_and_a_key_keeps_its_order_across_workers() {
    let (scene, _workers) = scene_with_three_workers().await;
    let gate = Gate::default();
    let behind = gate.clone();
    scene.receiver.answer(move |_| Reply::status(200).behind(&behind));
    batching(&scene, 4, 0, json!({"max_in_flight": 2, "ordered": true})).await;

    send_batch(&scene.api, (0..60).map(|number| merged(numbered(number), json!({"key": number % 12})))).await;
    until("two requests to wait", async || scene.receiver.peak_in_flight() >= 2).await;
    assert_eq!(
        scene.receiver.requests().iter().map(|request| numbers_in(request).len()).collect::<Vec<_>>(),
        [4, 4]
    );
    gate.open();

    wait_for_many(&scene.api, "delivered", 60).await;
    assert_eq!(scene.receiver.peak_in_flight(), 2);
    let mut numbers: Vec<_> = scene.receiver.requests().iter().flat_map(numbers_in).collect();
    numbers.sort_by_key(|number| number % 12);
    assert_eq!(numbers, Vec::from_iter((0..12).flat_map(|key| (key..60).step_by(12))));
}
