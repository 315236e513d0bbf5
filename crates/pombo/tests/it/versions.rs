//! Endpoints keep the shape of the version that they are pinned to.

use serde_json::{Value, json};

use crate::support::{Scene, endpoint_path, event, merged};
use crate::traffic::brisk_deployment;

async fn set_versions(scene: &Scene, versions: Value) {
    let fields = json!({"example": {"data": {"amount": {"value": 5}}}, "versions": versions});
    assert_eq!(scene.api.put("/v1/event-types/order.paid", fields).await.expect(200)["versions"], versions);
}

async fn endpoint_at(scene: &Scene, path: &str, fields: Value) -> Value {
    scene.endpoint(merged(json!({"url": scene.receiver.url() + path, "profile": "brisk"}), fields)).await
}

/// The `data` of each request to this path so far.
fn data_at(scene: &Scene, path: &str) -> Value {
    let requests = scene.receiver.requests().into_iter().filter(|request| request.target.ends_with(path));
    requests.map(|request| request.json()["data"].clone()).collect()
}

#[tokio::test]
async fn an_endpoint_keeps_its_shape_until_it_is_moved_up() {
    let scene = Scene::on(brisk_deployment().await).await;
    let original = endpoint_at(&scene, "/original", json!({})).await;
    set_versions(&scene, json!({"v9": {"total": "{{data.amount.value}}"}, "v10": "{{data}}"})).await;
    let newest = endpoint_at(&scene, "/newest", json!({})).await;
    let filtered =
        endpoint_at(&scene, "/filtered", json!({"version": "v9", "filter": {"data.total": 7}})).await;
    assert_eq!([&original["version"], &newest["version"]], [&Value::Null, &json!("v10")]);
    scene.try_endpoint(json!({"version": "v11"})).await.expect_problem(422, "must be one of: v9, v10");

    let today = json!({"amount": {"value": 7}});
    assert_eq!(scene.api.send(merged(event("e1"), json!({"data": today}))).await["deliveries"], 3);
    scene.receiver.wait_for(3).await;
    scene.api.delete(&endpoint_path(&filtered)).await.expect(204);
    scene.api.patch(&endpoint_path(&original), json!({"version": "v10"})).await.expect(200);
    scene.api.send(merged(event("e2"), json!({"data": today}))).await;

    scene.receiver.wait_for(5).await;
    assert_eq!(data_at(&scene, "/original"), json!([{"total": 7}, today]));
    assert_eq!(data_at(&scene, "/filtered"), json!([{"total": 7}]));
    assert_eq!(data_at(&scene, "/newest"), json!([today, today]));
}

#[tokio::test]
async fn an_earlier_event_is_resent_and_shown_through_the_templates_of_its_day() {
    let scene = Scene::on(brisk_deployment().await).await;
    set_versions(&scene, json!({"v1": {"sum": "{{total}}"}})).await;
    endpoint_at(&scene, "/old", json!({})).await;
    scene.api.send(event("e1")).await;
    let delivery = scene.delivered("e1").await;

    set_versions(&scene, json!({"v1": {"sum": "{{amount.value}}"}, "v2": "{{data}}"})).await;
    scene.resend(&delivery).await;
    let delivery = scene.api.wait_for_attempts("acme", "e1", 2).await;
    scene.api.send(merged(event("e2"), json!({"data": {"amount": {"value": 7}}}))).await;

    let requests = scene.receiver.wait_for(3).await;
    assert_eq!(data_at(&scene, "/old"), json!([{"sum": 197}, {"sum": 197}, {"sum": 7}]));
    assert_eq!(delivery["attempts"][0]["request"]["body"], requests[0].body);
    let preview =
        scene.api.post("/v1/tenants/acme/preview", json!({"type": "order.paid", "version": "v1"})).await;
    assert_eq!(preview.expect(200)["result"]["data"], json!({"sum": 5}));
}

#[tokio::test]
async fn versions_outlast_a_save_that_leaves_them_out_and_an_export_keeps_the_oldest_shape() {
    let scene = Scene::on(brisk_deployment().await).await;
    endpoint_at(&scene, "/original", json!({})).await;
    let versions = json!({"v1": {"total": "{{data.amount.value}}"}, "v2": "{{data}}"});
    set_versions(&scene, versions.clone()).await;

    let path = "/v1/event-types/order.paid";
    assert_eq!(scene.api.put(path, json!({"description": "Paid"})).await.expect(200)["versions"], versions);
    assert_eq!(scene.api.list("/v1/export").await[0]["version"], "v1");
    assert_eq!(scene.api.put(path, json!({"versions": {}})).await.expect(200)["versions"], json!({}));
}

#[tokio::test]
async fn a_batch_is_cut_by_the_size_that_a_version_gives_its_events() {
    let scene = Scene::on(brisk_deployment().await).await;
    set_versions(&scene, json!({"v1": vec!["{{data}}"; 5]})).await;
    let fields = json!({"batch": {"max_events": 4, "max_wait_ms": 200}, "paused": true});
    let endpoint = endpoint_at(&scene, "/batches", fields).await;
    for number in 0..4 {
        scene.api.send(merged(event(&format!("e{number}")), json!({"data": "x".repeat(80_000)}))).await;
    }

    scene.api.patch(&endpoint_path(&endpoint), json!({"paused": false})).await.expect(200);

    scene.delivered("e3").await;
    assert!(scene.receiver.requests().iter().all(|request| request.body.len() <= 1 << 20));
}
