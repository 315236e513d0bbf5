//! Deleting a tenant.

use pombo_testkit::{Bucket, Receiver, Reply, until};
use serde_json::{Value, json};

use crate::packs::{about, deployment_with, pack_all, wait_until_scrubbed};
use crate::support::{Scene, event, listed, merged, text};
use crate::usage::totals;

const ACME: &str = "/v1/tenants/acme";

#[tokio::test]
async fn nothing_of_a_deleted_tenant_remains_but_the_fact_and_its_usage() {
    let bucket = Bucket::start().await;
    let scene = Scene::on(deployment_with(Some(&bucket)).await).await;
    let Scene { api, deployment, .. } = &scene;
    let platform = Receiver::start().await;
    api.create_endpoint("_platform", json!({"url": platform.url()})).await;
    api.patch(ACME, json!({"name": "gone-name", "metadata": {"crm": "gone-crm"}})).await.expect(200);
    let key = json!({"name": "gone-key", "role": "manager", "tenant": "acme"});
    let key = api.with_key(text(&api.post("/v1/keys", key).await.expect(201)["key"]));
    let session = json!({"user": "gone-user", "role": "admin"});
    let user =
        api.with_key(text(&api.post(&format!("{ACME}/portal-sessions"), session).await.expect(201)["token"]));
    scene.receiver.answer(|_| Reply::status(200).body("gone-response"));
    user.put(
        &format!("{ACME}/endpoints/gone-endpoint"),
        json!({"url": scene.receiver.url(), "description": "gone-text"}),
    )
    .await
    .expect(201);
    user.post(&format!("{ACME}/connections"), json!({"name": "gone-connection"})).await.expect(201);
    api.send(merged(about("gone-person", "gone-packed"), json!({"type": "gone.type"}))).await;
    scene.delivered("gone-packed").await;
    platform.wait_for(1).await;
    api.send(merged(event("kept"), json!({"tenant": "other"}))).await;
    pack_all(deployment).await;
    api.post("/v1/pause", json!({"tenant": "acme"})).await.expect(200);
    api.send(about("gone-person", "gone-loose")).await;
    assert!(deployment.tables_holding("gone").await.len() > 8);

    api.delete(ACME).await.expect(202);

    for caller in [&key, &user] {
        caller.get(ACME).await.expect(401);
    }
    api.get(ACME).await.expect(404);
    let actions = async || listed(api, &format!("{ACME}/audit"), "action").await;
    until("the purge", async || actions().await == ["tenant.purged", "tenant.deleted"]).await;
    wait_until_scrubbed(deployment).await;
    for marker in ["gone-", "gone.type"] {
        assert_eq!(deployment.tables_holding(marker).await, [""; 0]);
    }
    // One object is the other tenant's, and the platform's pack has nothing left to hold.
    assert_eq!(bucket.objects().await.len(), 1);
    api.get("/v1/tenants/other/events/kept").await.expect(200);
    assert_eq!(listed(api, "/v1/tenants", "id").await, ["_platform"]);
    assert_eq!(totals(api, "acme").await, [2, 2, 1]);
    assert_eq!(scene.receiver.count(), 1);

    scene.endpoint(json!({})).await;
    assert_eq!(api.send(event("gone-packed")).await["duplicate"], false);
    scene.delivered("gone-packed").await;
    assert_eq!(
        api.get(&format!("{ACME}/events/gone-packed")).await.expect(200)["endpoints"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_eq!(api.get(ACME).await.expect(200)["name"], Value::Null);
}

#[tokio::test]
async fn a_tenant_gets_nothing_new_until_workers_have_purged_it_in_batches() {
    let deployment = deployment_with(None).await;
    let [api, ingest] = [deployment.start("api").await, deployment.start("ingest").await];
    let api = &api.api();
    api.create_endpoint("acme", json!({"url": "http://127.0.0.1:1/", "paused": true})).await;
    let notice = r#"INSERT INTO notices (type, data) VALUES ('x', convert_to('{"tenant": "acme", "gone-": "\u0000"}', 'UTF8'))"#;
    for batch in 0..6 {
        let events: Value = (0..1000).map(|number| event(&format!("gone-{batch}-{number}"))).collect();
        ingest.api().post("/v1/events/batch", json!({"events": events})).await.expect(202);
    }
    for (role, tenant) in [("admin", Some("acme")), ("viewer", None), ("manager", None)] {
        let key =
            api.post("/v1/keys", json!({"name": role, "role": role, "tenant": tenant})).await.expect(201);
        api.with_key(text(&key["key"])).delete(ACME).await.expect(403);
    }
    api.delete("/v1/tenants/acne").await.expect(404);
    api.delete("/v1/tenants/_platform").await.expect(422);
    ingest.stop().await;
    deployment.sql().await.batch_execute(notice).await.unwrap();
    api.delete(ACME).await.expect(202);

    for refused in [
        api.put(ACME, json!({})).await,
        api.post(&format!("{ACME}/portal-sessions"), json!({"user": "ana"})).await,
        api.post("/v1/keys", json!({"name": "new", "role": "viewer", "tenant": "acme"})).await,
    ] {
        assert_eq!(refused.expect(409)["code"], "tenant_deleted");
    }
    let _worker = deployment.start("worker").await;
    until("the purge", async || api.put(ACME, json!({})).await.status == 200).await;
    assert_eq!(deployment.tables_showing("gone-").await, [""; 0]);
    assert_eq!(api.get("/v1/backlog").await.expect(200)["held"], 0);
}
