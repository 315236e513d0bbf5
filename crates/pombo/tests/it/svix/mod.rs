//! Svix's API: through its own SDKs, and where it meets Pombo's.

mod access;
mod applications;
mod endpoints;
mod import;
mod messages;
mod sdks;

use pombo_testkit::Api;
use serde_json::{Value, json};

use crate::support::{Scene, merged, text};

const APPS: &str = "/api/v1/app";
const ACME: &str = "/api/v1/app/acme";

/// A scene that has the application `acme`.
async fn scene() -> Scene {
    let scene = Scene::start().await;
    create_app(&scene.api, "acme").await;
    scene
}

async fn create_app(api: &Api, uid: &str) -> Value {
    api.post(APPS, json!({"name": uid, "uid": uid})).await.expect(201)
}

/// Creates an endpoint of `acme` at the scene's receiver, and returns its path.
async fn create_endpoint(scene: &Scene, fields: Value) -> String {
    let fields = merged(json!({"url": scene.receiver.url()}), fields);
    let created = scene.api.post(&format!("{ACME}/endpoint"), fields).await.expect(201);
    format!("{ACME}/endpoint/{}", text(&created["id"]))
}

fn message(fields: Value) -> Value {
    merged(json!({"eventType": "order.paid", "payload": {"total": 197}}), fields)
}

async fn send(api: &Api, fields: Value) -> Value {
    api.post(&format!("{ACME}/msg"), message(fields)).await.expect(202)
}

/// One field of each item of a page.
fn column(page: &Value, field: &str) -> Value {
    page["data"].as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}
