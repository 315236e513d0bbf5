//! Applications are tenants.

use futures_util::future::join_all;
use serde_json::json;

use super::{ACME, APPS, column, create_app, message, scene, send};
use crate::idempotency::post_with_key;
use crate::support::{Scene, text};

#[tokio::test]
async fn both_apis_show_the_same_tenants() {
    let scene = scene().await;
    scene.api.put("/v1/tenants/native", json!({"metadata": {"seats": 5}})).await.expect(200);
    scene.api.create_endpoint("_platform", json!({"url": scene.receiver.url()})).await;

    let tenant = scene.api.get("/v1/tenants/acme").await.expect(200);
    let native = scene.api.get("/api/v1/app/native/").await.expect(200);

    assert_eq!([&tenant["profile"], &tenant["svix"]["uid"]], ["svix", "acme"]);
    assert_eq!([&native["id"], &native["uid"], &native["metadata"]["seats"]], ["native", "native", "5"]);
    assert_eq!(column(&scene.api.get(APPS).await.expect(200), "tenant"), json!(["acme", "native"]));
    assert_eq!(
        scene.api.post(APPS, json!({"name": "n", "uid": "native"})).await.expect(409)["code"],
        "conflict"
    );
    scene.api.put("/api/v1/app/unknown", json!({"name": "n", "uid": "native"})).await.expect(409);
    assert_eq!(scene.api.get("/api/v1/app/native").await.expect(200), native);
    scene.api.get("/api/v1/app?limit=0").await.expect(422);
    assert_eq!(scene.api.get("/api/v1/app/_platform").await.expect(404)["code"], "not_found");
}

#[tokio::test]
async fn a_uid_that_moves_or_is_deleted_is_gone_at_once_from_every_process() {
    let scene = scene().await;
    let other = scene.deployment.start("api").await;
    let other = other.api();
    let to_acme = async || other.post(&format!("{ACME}/msg"), message(json!({}))).await;
    to_acme().await.expect(202);

    let first = scene.api.patch(ACME, json!({"uid": "renamed"})).await.expect(200);
    to_acme().await.expect(404);
    let second = create_app(&scene.api, "acme").await;
    to_acme().await.expect(202);

    assert_eq!([&first["tenant"], &second["tenant"]], [&json!("acme"), &second["id"]]);
    assert_eq!(scene.stored_events().await.len(), 1);
    scene.api.delete(ACME).await.expect(204);
    to_acme().await.expect(404);
    create_app(&other, "acme").await;
    assert_eq!(column(&other.get(&format!("{ACME}/msg")).await.expect(200), "id"), json!([]));
}

#[tokio::test]
async fn many_clients_that_create_one_application_at_once_all_get_it() {
    let scene = Scene::start().await;
    let fields = json!({"name": "Acme", "uid": "acme"});

    let creating = join_all((0..8).map(|_| scene.api.post("/api/v1/app?get_if_exists=true", fields.clone())));
    let sending = join_all((0..8).map(|_| send(&scene.api, json!({"application": fields}))));
    let (answers, _) = tokio::join!(creating, sending);

    let apps = scene.api.get(APPS).await.expect(200);
    assert!(answers.iter().all(|answer| answer.text.contains(text(&apps["data"][0]["id"]))));
    assert_eq!(column(&apps, "uid"), json!(["acme"]));
    assert_eq!(scene.stored_events().await.len(), 8);
}

#[tokio::test]
async fn a_repeated_creation_is_answered_as_the_first_was() {
    let scene = Scene::start().await;

    for (key, fields) in [("k1", json!({"name": "Acme", "uid": "acme"})), ("k2", json!({"name": "No uid"}))] {
        let first = post_with_key(&scene.api, APPS, key, fields.clone()).await.expect(201);
        assert_eq!(post_with_key(&scene.api, APPS, key, fields).await.expect(201), first);
    }

    post_with_key(&scene.api, APPS, "k3", json!({"name": "Acme", "uid": "acme"})).await.expect(409);
}

#[tokio::test]
async fn the_document_has_each_of_svixs_operations() {
    let scene = Scene::start().await;

    let document = scene.api.with_key("none").get("/api/v1/openapi.json").await.expect(200);

    let items = document["paths"].as_object().unwrap().values();
    let operations =
        items.flat_map(|item| item.as_object().unwrap().keys()).filter(|key| *key != "parameters");
    assert_eq!(operations.count(), 43);
    for reference in document.to_string().split("#/components/schemas/").skip(1) {
        let name = reference.split('"').next().unwrap();
        assert!(document["components"]["schemas"][name].is_object(), "{name}");
    }
}
