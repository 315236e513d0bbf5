//! Managing inbound connections.

use pombo_core::Time;
use pombo_signature::{Key, Message, Scheme};
use pombo_testkit::{Answer, http};
use serde_json::{Value, json};

use super::{ACME, each};
use crate::support::{Scene, text};

const PATH: &str = "/v1/tenants/acme/connections";

async fn notify(scene: &Scene, connection: &Value) -> Answer {
    let key = Key::new(Scheme::Timestamped, text(&connection["secret"])).unwrap();
    let message = Message { id: "", timestamp: Time::now().unix_seconds(), body: b"{}" };
    let request = http().post(format!("{}/in/{}", scene.pombo.url(), text(&connection["id"])));
    let signature = Scheme::Timestamped.sign(&[&key], message);
    Answer::to(request.header("x-papeador-assinatura", signature).body("{}")).await
}

#[tokio::test]
async fn a_connection_takes_signed_notices_until_it_is_deleted() {
    let scene = Scene::start().await;
    scene.api.put(ACME, json!({"profile": "papeador"})).await.expect(200);
    let connection = scene.api.post(PATH, json!({"name": "shop"})).await.expect(201);
    let id = text(&connection["id"]);
    let secret = text(&connection["secret"]);

    assert_eq!(connection["url"], format!("{}/in/{id}", scene.pombo.url()));
    notify(&scene, &connection).await.expect(202);
    assert_eq!(each(&scene.api.list(PATH).await, "secret"), json!([null]));
    assert_eq!(scene.api.get(&format!("{PATH}/{id}/secret")).await.expect(200)["secret"], secret);
    assert_eq!(scene.deployment.tables_holding(secret).await, [""; 0]);

    scene.api.delete(&format!("{PATH}/{id}")).await.expect(204);

    notify(&scene, &connection).await.expect(401);
    assert!(scene.api.list(PATH).await.is_empty());
}

#[tokio::test]
async fn a_connections_secret_must_suit_the_tenants_profile_also_when_that_changes() {
    let scene = Scene::start().await;
    let fields = json!({"name": "shop", "secret": "plain words"});
    scene.api.post(PATH, fields.clone()).await.expect_field("secret");
    scene.api.post("/v1/tenants/_platform/connections", json!({"name": "a"})).await.expect_field("tenant");

    scene.api.put(ACME, json!({"profile": "papeador"})).await.expect(200);
    let connection = scene.api.post(PATH, fields).await.expect(201);

    scene.api.put(ACME, json!({"profile": null})).await.expect_problem(422, text(&connection["id"]));
    scene.api.put(ACME, json!({"profile": "capivara"})).await.expect(200);
}

#[tokio::test]
async fn a_tenant_has_a_hundred_connections_at_most() {
    let scene = Scene::start().await;
    for number in 0..100 {
        scene.api.post(PATH, json!({"name": number.to_string()})).await.expect(201);
    }

    scene.api.post(PATH, json!({"name": "one more"})).await.expect_problem(409, "100 connections");

    let newest_first: Value = (0..100).rev().map(|number| number.to_string()).collect();
    assert_eq!(each(&scene.api.list(PATH).await, "name"), newest_first);
}
