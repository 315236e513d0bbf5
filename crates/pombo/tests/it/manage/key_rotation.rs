//! Replacing the encryption key while events flow.

use std::cell::Cell;
use std::collections::BTreeSet;

use pombo_core::keyring::key_of;
use pombo_testkit::{Deployment, ENCRYPTION_KEY as OLD_KEY, Launch, until};
use serde_json::json;

use super::ACME;
use crate::support::{Scene, endpoint_path, event, text};

const NEW_KEY: &str = "YW5vdGhlciBrZXkgdGhhdCBvbmx5IHRlc3RzIHVzZS4=";

fn with_keys(deployment: &Deployment, command: &str, current: &str, previous: &str) -> Launch {
    deployment
        .launch(command)
        .env("POMBO_ENCRYPTION_KEY", current)
        .env("POMBO_PREVIOUS_ENCRYPTION_KEYS", previous)
}

#[tokio::test]
async fn the_key_is_replaced_under_traffic_and_then_the_old_one_is_not_needed() {
    let scene = Scene::start().await;
    let endpoint = scene.endpoint(json!({"headers": {"X-Key": "sealed-value"}})).await;
    let connection =
        scene.api.post(&format!("{ACME}/connections"), json!({"name": "shop"})).await.expect(201);
    // More revisions than one batch holds.
    for number in 0..520 {
        scene
            .api
            .patch(&endpoint_path(&endpoint), json!({"description": number.to_string()}))
            .await
            .expect(200);
    }
    let Scene { deployment, pombo, receiver, .. } = scene;
    let without_the_old_key =
        deployment.launch("rotate-key").env("POMBO_ENCRYPTION_KEY", NEW_KEY).run().await;
    assert!(!without_the_old_key.status.success() && without_the_old_key.stderr.contains("cannot decrypt"));

    let prepared = with_keys(&deployment, "serve", OLD_KEY, NEW_KEY).start().await;
    pombo.stop().await;
    let swapped = with_keys(&deployment, "serve", NEW_KEY, OLD_KEY).start().await;
    swapped.api().patch(&endpoint_path(&endpoint), json!({"description": "new key"})).await.expect(200);
    prepared.api().send(event("0")).await;
    prepared.stop().await;

    let sql = deployment.sql().await;
    let first_event = async || -> Vec<u8> {
        sql.query_one("SELECT data FROM events WHERE id = '0'", &[]).await.unwrap().get(0)
    };
    let sealed = first_event().await;
    let api = swapped.api();
    let is_done = Cell::new(false);
    let sent = Cell::new(1);
    let traffic = async {
        while !is_done.get() {
            let number = sent.replace(sent.get() + 1).to_string();
            api.patch(&endpoint_path(&endpoint), json!({"description": number})).await.expect(200);
            api.send(event(&number)).await;
        }
    };
    let rotate = async || with_keys(&deployment, "rotate-key", NEW_KEY, OLD_KEY).run().await;
    let (exit, ()) = tokio::join!(async { (rotate().await, is_done.set(true)).0 }, traffic);
    assert!(exit.status.success() && exit.stdout.contains(" 524 "), "{exit:?}");
    assert!(rotate().await.stdout.contains(" 0 "));

    let last = deployment.launch("serve").env("POMBO_ENCRYPTION_KEY", NEW_KEY).start().await;
    swapped.stop().await;
    assert_eq!(first_event().await, sealed, "an event was rewritten");
    assert_eq!(last.api().get(&format!("{ACME}/events/0")).await.expect(200)["data"], event("0")["data"]);
    // Whoever has the old key and an old dump must not be able to read later events.
    sql.batch_execute("UPDATE data_keys SET used_from = now()").await.unwrap();
    until("a new data key to seal events", async || {
        let id = format!("later{}", sent.replace(sent.get() + 1));
        last.api().send(event(&id)).await;
        let row = sql.query_one("SELECT data FROM events WHERE id = $1", &[&id]).await.unwrap();
        key_of(row.get(0)) != key_of(&sealed)
    })
    .await;
    let ids = || {
        receiver.requests().iter().map(|request| request.json()["id"].to_string()).collect::<BTreeSet<_>>()
    };
    until("every event to arrive", async || ids().len() == sent.get()).await;
    assert!(receiver.requests().iter().all(|request| request.header("x-key") == Some("sealed-value")));
    let connection_path = format!("{ACME}/connections/{}", text(&connection["id"]));
    for (path, created) in [(endpoint_path(&endpoint), endpoint), (connection_path, connection)] {
        assert_eq!(last.api().get(&format!("{path}/secret")).await.expect(200)["secret"], created["secret"]);
    }
}
