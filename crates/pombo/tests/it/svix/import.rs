//! `pombo import --svix`. Another Pombo stands in for the Svix that is read.

use pombo_testkit::{ADMIN_KEY, Exit};
use serde_json::{Value, json};

use super::{ACME, APPS, column, create_app, create_endpoint, scene, send};
use crate::support::{Scene, text};
use crate::tools::{assert_says, client, run};

async fn import(from: &Scene, to: &Scene, options: &[&str], code: i32) -> Exit {
    let args = ["import", "--svix", &from.pombo.url(), "--svix-token", ADMIN_KEY];
    run(client(to, &[&args, options].concat()), code).await
}

async fn without_times(scene: &Scene, path: &str) -> Value {
    let mut found = scene.api.get(path).await.expect(200);
    found.as_object_mut().unwrap().retain(|name, _| !name.ends_with("At"));
    found
}

#[tokio::test]
async fn an_import_keeps_ids_and_secrets_and_starts_no_refusing_or_throttling() {
    let (old, new) = tokio::join!(scene(), Scene::start());
    let schemas = json!({"1": {"required": ["unheard_of"]}});
    old.api
        .post("/api/v1/event-type", json!({"name": "order.paid", "description": "Paid", "schemas": schemas}))
        .await
        .expect(201);
    let nameless = old
        .api
        .post(APPS, json!({"name": "No uid", "metadata": {"a": "b"}, "throttleRate": 3}))
        .await
        .expect(201);
    let fields =
        json!({"uid": "main", "channels": ["eu"], "eventTypes": ["order.paid"], "headers": {"X-Shop": "7"}});
    let main = create_endpoint(&old, fields).await;
    let limited = create_endpoint(
        &old,
        json!({"throttleRate": 1, "disabled": true, "headers": {"Authorization": "x"}}),
    )
    .await;

    assert_says(&import(&old, &new, &["--dry-run"], 0).await.stdout, "Endpoints: 2 would be imported");
    assert_eq!(column(&new.api.get(APPS).await.expect(200), "id"), json!([]));
    let said = import(&old, &new, &[], 0).await.stdout;

    assert_says(&said, "hides the value of its header `Authorization`");
    assert_says(&said, "its limit of 1 a second is left out");
    let nameless = format!("{APPS}/{}", text(&nameless["id"]));
    for path in [
        ACME,
        &nameless,
        &main,
        &format!("{main}/secret"),
        &format!("{main}/headers"),
        "/api/v1/event-type/order.paid",
    ] {
        assert_eq!(without_times(&new, path).await, without_times(&old, path).await);
    }
    let limited = new.api.get(&limited).await.expect(200);
    assert_eq!([&limited["throttleRate"], &limited["disabled"]], [&Value::Null, &json!(true)]);
    send(&new.api, json!({"channels": ["eu"]})).await;
    assert_eq!(old.receiver.wait_for(1).await[0].header("X-Shop"), Some("7"));

    new.api.delete(&main).await.expect(204);
    assert_says(&import(&old, &new, &[], 0).await.stdout, "Endpoints: 0 imported, 2 already known");
    new.api.get(&main).await.expect(404);
}

#[tokio::test]
async fn what_cannot_come_is_named_and_no_endpoint_goes_to_another_customer() {
    let (old, new) = tokio::join!(scene(), scene());
    let native = create_app(&old.api, "native").await;
    new.api.put("/v1/tenants/native", json!({"name": "Ours"})).await.expect(200);
    new.api.patch(ACME, json!({"uid": "someone-else"})).await.expect(200);
    let plain = create_endpoint(&old, json!({})).await;
    create_endpoint(&old, json!({"secret": format!("whsk_{}", pombo_core::vault::random_key())})).await;

    assert_says(&import(&old, &new, &["--dry-run"], 1).await.stdout, "joins Pombo's tenant `native`");
    assert_says(&import(&old, &new, &[], 1).await.stdout, "is left out: Svix gives only the public half");

    new.api.get(&plain).await.expect(200);
    assert!(new.api.list("/v1/tenants/acme/endpoints").await.is_empty());
    assert_eq!(new.api.get(&format!("{APPS}/{}", text(&native["id"]))).await.expect(200)["name"], "Ours");
    let wrong_token = client(&new, &["import", "--svix", &old.pombo.url(), "--svix-token", "wrong"]);
    assert_says(&run(wrong_token, 2).await.stderr, "cannot list Svix's event types");
}
