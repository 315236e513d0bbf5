//! The management API: what a platform and its customers set up, and who may.

mod access;
mod bodies;
mod budget;
mod catalogue;
mod client;
mod codes;
mod connections;
mod credentials;
mod endpoints;
mod fuzz;
mod key_rotation;
mod mistakes;
pub mod openapi;
mod permissions;
mod preview;
mod secret_rotation;
mod tenants;
mod turns;

use pombo_core::TenantId;
use pombo_core::endpoint::Record;
use pombo_testkit::{Answer, Api};
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Scene, store, text};

const ACME: &str = "/v1/tenants/acme";

/// A client with a new API key.
async fn key(api: &Api, role: &str, tenant: Option<&str>) -> Api {
    let created = api.post("/v1/keys", json!({"name": "a test", "role": role, "tenant": tenant})).await;
    api.with_key(text(&created.expect(201)["key"]))
}

/// A client with a new portal token, of the user `ana`.
async fn portal(api: &Api, role: &str, tenant: &str) -> Api {
    let path = format!("/v1/tenants/{tenant}/portal-sessions");
    api.with_key(text(&api.post(&path, json!({"user": "ana", "role": role})).await.expect(201)["token"]))
}

/// Stores settings for an endpoint without the checks of a save, as an earlier release could.
async fn store_unchecked(scene: &Scene, id: &str, change: impl FnOnce(&mut Record)) {
    let acme = TenantId::any("acme").unwrap();
    let mut db = store(&scene.deployment).begin().await.unwrap();
    db.touch_tenant(&acme).await.unwrap();
    let old = db.endpoint(&acme, id).await.unwrap().unwrap().record;
    let mut new = old.clone();
    change(&mut new);
    db.update_endpoint(&old, &new).await.unwrap();
    db.commit().await.unwrap();
}

/// Sends exactly this text.
async fn send_raw(api: &Api, method: Method, path: &str, body: impl Into<String>) -> Answer {
    Answer::to(api.request(method, path).body(body.into())).await
}

/// One field of each item, as a JSON array.
fn each(items: &[Value], field: &str) -> Value {
    items.iter().map(|item| item[field].clone()).collect()
}
