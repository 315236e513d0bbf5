//! A receiver that hangs delays nobody else. Its requests never time out here, so nothing that waited for
//! one of them could pass.

use pombo_testkit::{Gate, Receiver, Reply};
use serde_json::json;

use crate::support::{Scene, event, merged};
use crate::traffic::{
    assert_each_delivered_once, brisk_deployment, numbered, send_numbered, wait_until_held,
};

/// Sends `tenant` an event for a new, healthy endpoint, and waits for it.
async fn bystander_is_served(scene: &Scene, tenant: &str) {
    let healthy = Receiver::start().await;
    scene.api.create_endpoint(tenant, json!({"url": healthy.url(), "event_types": ["other"]})).await;
    scene.api.send(merged(event("bystander"), json!({"tenant": tenant, "type": "other"}))).await;
    scene.api.wait_for_status(tenant, "bystander", "delivered").await;
}

async fn scene_with(setting: &str, limit: usize) -> Scene {
    Scene::on(brisk_deployment().await.with(|all| all.env(setting, limit.to_string()))).await
}

#[tokio::test]
async fn a_backlog_for_a_receiver_that_never_answers_holds_up_no_other_endpoint() {
    const LIMIT: usize = 16;
    let scene = scene_with("POMBO_ENDPOINT_MAX_IN_FLIGHT", LIMIT).await;
    scene.receiver.answer(|_| Reply::hang());
    scene.endpoint(json!({"profile": "patient", "event_types": ["order.paid"]})).await;

    for thousand in 0..3 {
        send_numbered(&scene.api, thousand * 1000..(thousand + 1) * 1000).await;
    }

    bystander_is_served(&scene, "acme").await;
    bystander_is_served(&scene, "globex").await;
    assert_eq!(wait_until_held(&scene.api, 2999, "busy").await["attempt_count"], 0);
    assert!((1..=LIMIT).contains(&scene.receiver.count()), "{} requests", scene.receiver.count());
}

#[tokio::test]
async fn one_tenants_hanging_endpoints_cannot_take_all_of_a_workers_slots() {
    const SLOTS: usize = 40;
    let scene = scene_with("POMBO_MAX_IN_FLIGHT", SLOTS).await;
    scene.receiver.answer(|_| Reply::hang());
    for _ in 0..2 * SLOTS {
        scene.endpoint(json!({"profile": "patient"})).await;
    }

    send_numbered(&scene.api, 0..10).await;
    scene.api.send(numbered(10)).await;
    wait_until_held(&scene.api, 10, "busy").await;

    bystander_is_served(&scene, "globex").await;
    assert!((1..SLOTS).contains(&scene.receiver.count()), "{} requests", scene.receiver.count());
}

#[tokio::test]
async fn what_overflowed_a_slow_endpoint_goes_out_within_its_limit_once_it_answers() {
    const LIMIT: usize = 8;
    let scene = scene_with("POMBO_ENDPOINT_MAX_IN_FLIGHT", LIMIT).await;
    let gate = Gate::default();
    let reply = Reply::status(200).behind(&gate);
    scene.receiver.answer(move |_| reply.clone());
    scene.endpoint(json!({"profile": "patient"})).await;
    send_numbered(&scene.api, 0..300).await;
    wait_until_held(&scene.api, 299, "busy").await;
    scene.receiver.wait_for(1).await;

    gate.open();

    assert_each_delivered_once(&scene.api, &scene.receiver, 300).await;
    assert!(scene.receiver.peak_in_flight() <= LIMIT, "{} at once", scene.receiver.peak_in_flight());
}
