//! Tenants, their pauses, and the audit log.

use serde_json::json;

use super::{ACME, each, portal};
use crate::support::{Scene, endpoint_path, event, merged, text};

#[tokio::test]
async fn tenants_are_named_replaced_and_listed_newest_first() {
    let scene = Scene::start().await;
    scene.api.get(ACME).await.expect_problem(404, "tenant");
    let acme = scene.api.put(ACME, json!({"name": "Ação Ltda", "profile": "papeador"})).await.expect(200);
    scene.api.create_endpoint("a%2Fb&c", json!({"url": scene.receiver.url()})).await;
    scene.api.put("/v1/tenants/last", json!({})).await.expect(200);

    assert_eq!(scene.api.put(ACME, scene.api.get(ACME).await.expect(200)).await.expect(200), acme);
    assert_eq!(each(&scene.api.list("/v1/tenants?limit=1").await, "id"), json!(["last", "a/b&c", "acme"]));
    let renamed = scene.api.put(ACME, json!({"name": "B"})).await.expect(200);
    assert_eq!([&renamed["name"], &renamed["profile"]], ["B", "papeador"]);
    assert_eq!(scene.api.put(ACME, json!({"profile": null})).await.expect(200)["profile"], json!(null));
    scene.api.put(ACME, json!({"name": "a\0"})).await.expect_field("name");
    scene.api.put(ACME, json!({"paused": true})).await.expect_field("paused");
    scene.api.put("/v1/tenants/_mine", json!({})).await.expect_field("tenant");
}

#[tokio::test]
async fn the_profiles_are_listed_with_the_operators_own() {
    let scene = Scene::start().await;

    let profiles = scene.api.list("/v1/profiles").await;

    let named = |name: &str| profiles.iter().find(|profile| profile["name"] == name).unwrap();
    assert_eq!(named("quick")["retry_seconds"], json!([1.0, 2.0]));
    assert_eq!(named("quick")["signature"]["header"], "X-Papeador-Assinatura");
    assert_eq!([&named("standard")["default"], &named("quick")["default"]], [true, false]);
}

#[tokio::test]
async fn the_pauses_of_a_tenant_and_of_the_fleet_each_hold_deliveries_until_both_have_ended() {
    let scene = Scene::start().await;
    let api = &scene.api;
    let acme = json!({"tenant": "acme"});
    let path = endpoint_path(&scene.endpoint(json!({})).await);
    api.create_endpoint("other", json!({"url": scene.receiver.url()})).await;
    let of_other = |id| merged(event(id), json!({"tenant": "other"}));

    api.post("/v1/pause", acme.clone()).await.expect(200);
    api.post("/v1/pause", json!({})).await.expect(200);
    api.send(event("e1")).await;
    api.send(of_other("e2")).await;
    assert_eq!(api.wait_for_status("other", "e2", "held").await["reason"], "paused");
    let shown = api.get(&path).await.expect(200);
    assert_eq!(
        [&shown["paused"], &shown["health"]["tenant_paused"], &shown["health"]["fleet_paused"]],
        [false, true, true]
    );
    assert_eq!((text(&shown["state"]), scene.receiver.count()), ("paused", 0));

    api.post("/v1/resume", json!({})).await.expect(200);
    api.wait_for_status("other", "e2", "delivered").await;
    let state = api.get("/v1/pause?tenant=acme").await.expect(200);
    assert_eq!(state, json!({"tenant": "acme", "paused": true, "fleet_paused": false}));
    assert_eq!(scene.receiver.count(), 1);

    api.post("/v1/resume", acme).await.expect(200);
    assert_eq!(scene.delivered("e1").await["attempt_count"], 1);
}

#[tokio::test]
async fn a_misplaced_or_misspelt_tenant_does_not_pause_the_fleet() {
    let scene = Scene::start().await;

    for call in ["pause", "resume", "replay"] {
        scene.api.post(&format!("/v1/{call}?tenant=acme"), json!({})).await.expect_field("tenant");
    }
    scene.api.post("/v1/pause", json!({"tenant_id": "acme"})).await.expect_field("tenant_id");
    scene.api.post("/v1/pause", json!({"tenant": ""})).await.expect_field("tenant");

    assert_eq!(scene.api.get("/v1/pause").await.expect(200)["paused"], false);
}

#[tokio::test]
async fn the_audit_log_has_every_change_and_reveal_with_who_did_it_and_no_secret() {
    let scene = Scene::start().await;
    let ana = portal(&scene.api, "owner", "acme").await;
    let endpoint = ana.create_endpoint("acme", json!({"url": scene.receiver.url()})).await;
    let path = endpoint_path(&endpoint);
    ana.patch(&path, json!({"headers": {"X-Key": "hidden-value"}, "paused": true})).await.expect(200);
    ana.patch(&path, json!({"rate_limit": 0})).await.expect(422);
    let revealed = ana.get(&format!("{path}/secret")).await;
    ana.post(&format!("{path}/secret/rotate"), json!({})).await.expect(200);
    ana.delete(&format!("{path}/secret/previous")).await.expect(204);
    ana.delete(&path).await.expect(204);
    let connection = ana.post(&format!("{ACME}/connections"), json!({"name": "shop"})).await.expect(201);
    let path = format!("{ACME}/connections/{}", text(&connection["id"]));
    ana.get(&format!("{path}/secret")).await.expect(200);
    ana.delete(&path).await.expect(204);
    scene.api.put("/v1/event-types/a", json!({})).await.expect(200);

    let mut log = ana.list(&format!("{ACME}/audit?limit=4")).await;
    log.reverse();

    let actions = json!([
        "portal_session.created",
        "endpoint.created",
        "endpoint.updated",
        "endpoint.secret_revealed",
        "endpoint.secret_rotated",
        "endpoint.overlap_ended",
        "endpoint.deleted",
        "connection.created",
        "connection.secret_revealed",
        "connection.deleted",
    ]);
    assert_eq!(each(&log, "action"), actions);
    assert_eq!(each(&log[..2], "actor"), json!(["key:admin", "portal:ana"]));
    assert_eq!(
        [&log[2]["target"], &log[2]["detail"]["changed"]],
        [&endpoint["id"], &json!(["headers", "paused"])]
    );
    assert_eq!(revealed.headers["cache-control"], "no-store");
    let whole = scene.api.list("/v1/audit").await;
    assert_eq!((whole.len(), text(&whole[0]["action"])), (log.len() + 1, "event_type.updated"));
    assert!(!["whsec_", "hidden-value"].iter().any(|secret| json!(whole).to_string().contains(secret)));
}
