//! How much configuration a tenant may have.

use pombo_core::Json;
use serde_json::json;

use super::{ACME, store_unchecked};
use crate::support::{Scene, event};

#[tokio::test]
async fn a_tenants_settings_grow_to_16_mib_and_larger_ones_work_and_can_shrink() {
    const TEMPLATE_BYTES: usize = 64_000;
    let scene = Scene::start().await;
    let template = |bytes| json!("x".repeat(bytes));
    let path = |id: &str| format!("{ACME}/endpoints/{id}");
    let url = scene.receiver.url();
    let large = template(TEMPLATE_BYTES);
    scene.api.put(&path("small"), json!({"url": url})).await.expect(201);

    let fields = json!({"url": url, "event_types": ["other"], "template": large});
    for id in 0..259 {
        scene.api.put(&path(&id.to_string()), fields.clone()).await.expect(201);
    }
    scene.api.put(&path("259"), fields.clone()).await.expect_problem(409, "16 MiB");
    scene.api.get(&path("259")).await.expect(404);
    scene.api.patch(&path("small"), json!({"template": large})).await.expect_problem(409, "16 MiB");
    scene.api.create_endpoint("other", fields.clone()).await;

    store_unchecked(&scene, "small", |record| record.settings.template = Some(Json::of(&large))).await;
    scene.api.send(event("e1")).await;
    scene.delivered("e1").await;
    for change in [json!({"paused": true}), json!({"template": template(TEMPLATE_BYTES - 1)})] {
        scene.api.patch(&path("small"), change).await.expect(200);
    }
    scene.api.post(&path("small/secret/rotate"), json!({})).await.expect(200);
    scene.api.patch(&path("small"), json!({"headers": {"X-Key": "more"}})).await.expect(409);
    scene.api.delete(&path("small")).await.expect(204);
    scene.api.delete(&path("0")).await.expect(204);
    scene.api.put(&path("259"), fields).await.expect(201);
}
