//! Ordered endpoints get each key's events in the order of sending.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::support::{Scene, delivery_path, merged};
use crate::traffic::{
    brisk_deployment, number_of, numbered, numbers_at, scene_with_three_workers, send_batch, wait_for_many,
    wait_until_held,
};

fn keyed(number: usize, key: impl ToString) -> Value {
    merged(numbered(number), json!({"key": key.to_string()}))
}

#[tokio::test]
async fn order_holds_through_retries_over_replicas_and_by_every_way_in() {
    const KEYS: usize = 3;
    let (scene, _workers) = scene_with_three_workers().await;
    let ingest = scene.deployment.start("ingest").await;
    let replicas = [scene.api.clone(), ingest.api()];
    let amqp = scene.deployment.amqp().await;
    let is_refused_once = |number: usize| number % 10 == 3;
    let mut seen = HashSet::new();
    scene.receiver.answer(move |request| {
        if is_refused_once(number_of(request)) && seen.insert(number_of(request)) { 500 } else { 200 }
    });
    scene.endpoint(json!({"profile": "brisk", "ordered": true})).await;
    let event = |number| keyed(number, number % KEYS);

    send_batch(&scene.api, (0..20).map(event)).await;
    for number in 20..40 {
        replicas[number % 2].send(event(number)).await;
    }
    for number in 40..60 {
        amqp.publish("order.paid", event(number).to_string()).await;
    }

    wait_for_many(&scene.api, "delivered", 60).await;
    for key in 0..KEYS {
        let of_key = |number: &usize| number % KEYS == key;
        let expected = (0..60).filter(of_key).flat_map(|n| vec![n; 1 + usize::from(is_refused_once(n))]);
        let arrived = numbers_at(&scene.receiver).into_iter().filter(of_key);
        assert_eq!(Vec::from_iter(arrived), Vec::from_iter(expected));
    }
}

#[tokio::test]
async fn a_failing_delivery_blocks_only_its_key_and_only_until_it_is_canceled() {
    let scene = Scene::on(brisk_deployment().await).await;
    scene.receiver.answer(|request| if number_of(request) == 0 { 500 } else { 200 });
    scene.endpoint(json!({"profile": "patient", "ordered": true})).await;

    send_batch(&scene.api, [keyed(0, "ana"), keyed(1, "ana"), keyed(2, "bia"), numbered(3)]).await;

    let failing = scene.api.wait_for_attempts("acme", "0", 1).await;
    wait_for_many(&scene.api, "delivered", 2).await;
    wait_until_held(&scene.api, 1, "ordered").await;
    assert!(!numbers_at(&scene.receiver).contains(&1));

    scene.api.post(&format!("{}/cancel", delivery_path(&failing)), json!({})).await.expect(202);
    scene.delivered("1").await;
}

#[tokio::test]
async fn an_exhausted_delivery_frees_its_key_and_a_scheduled_one_never_blocks_it() {
    let scene = Scene::on(brisk_deployment().await).await;
    scene.receiver.answer(|request| if number_of(request) == 1 { 500 } else { 200 });
    scene.endpoint(json!({"profile": "quick", "ordered": true})).await;
    let tomorrow = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(24);
    let scheduled = merged(keyed(0, "ana"), json!({"deliver_at": tomorrow}));

    send_batch(&scene.api, [scheduled, keyed(1, "ana"), keyed(2, "ana")]).await;

    scene.delivered("2").await;
    scene.api.wait_for_status("acme", "1", "exhausted").await;
    assert_eq!(numbers_at(&scene.receiver), [1, 1, 1, 2]);
}

#[tokio::test]
async fn more_blocked_keys_than_one_look_covers_stay_blocked_and_a_free_one_goes_on() {
    const BLOCKED: usize = 700;
    let scene = Scene::on(brisk_deployment().await).await;
    scene.receiver.answer(|request| if number_of(request) < BLOCKED { 422 } else { 200 });
    scene.endpoint(json!({"profile": "patient", "ordered": true})).await;
    send_batch(&scene.api, (0..BLOCKED).map(|number| keyed(number, number))).await;
    scene.receiver.wait_for(BLOCKED).await;

    send_batch(&scene.api, [keyed(BLOCKED, 0), keyed(BLOCKED + 1, "ana"), keyed(BLOCKED + 2, "ana")]).await;

    wait_for_many(&scene.api, "delivered", 2).await;
    assert_eq!(numbers_at(&scene.receiver)[BLOCKED..], [BLOCKED + 1, BLOCKED + 2]);
}
