//! Creating, changing, listing and deleting endpoints.

use pombo_testkit::eventually;
use reqwest::Method;
use serde_json::json;
use tokio::task::JoinSet;

use super::{ACME, each, send_raw};
use crate::support::{Scene, endpoint_path, event, merged, text};

const PATH: &str = "/v1/tenants/acme/endpoints";

async fn count(scene: &Scene, rows: &str) -> i64 {
    scene.deployment.sql().await.query_one(&format!("SELECT count(*) FROM {rows}"), &[]).await.unwrap().get(0)
}

#[tokio::test]
async fn an_import_can_be_run_twice_and_a_replacement_keeps_only_the_secret_and_the_profile() {
    let scene = Scene::start().await;
    let path = format!("{PATH}/crm");
    let url = json!({"url": scene.receiver.url()});
    let fields =
        merged(url.clone(), json!({"profile": "quick", "description": "CRM", "headers": {"X-A": "1"}}));

    let created = scene.api.put(&path, fields.clone()).await.expect(201);
    let again = scene.api.put(&path, fields).await.expect(200);
    assert_eq!(merged(again.clone(), json!({"secret": created["secret"]})), created);
    assert_eq!(count(&scene, "endpoint_revisions").await, 1);

    let replaced = scene.api.put(&path, url).await.expect(200);
    assert_eq!(replaced, merged(again, json!({"description": "", "headers": {}})));
    assert_eq!(scene.api.get(&format!("{path}/secret")).await.expect(200)["secret"], created["secret"]);
    assert_eq!(each(&scene.api.list(PATH).await, "id"), json!(["crm"]));
}

#[tokio::test]
async fn a_patch_merges_and_keeps_the_templates_bytes() {
    let scene = Scene::start().await;
    let path = endpoint_path(&scene.endpoint(json!({"rate_limit": 50, "description": "a\0b"})).await);
    let first = r#"{"template": {"z":1.10,"gone":1,"big":123456789012345678901234567890}}"#;
    send_raw(&scene.api, Method::PATCH, &path, first).await.expect(200);

    let second = r#"{"rate_limit": null, "template": {"gone": null, "a": "{{id}}"}}"#;
    let patched = send_raw(&scene.api, Method::PATCH, &path, second).await.expect(200);

    assert_eq!([&patched["rate_limit"], &patched["description"]], [&json!(null), &json!("a\0b")]);
    scene.api.send(event("e1")).await;
    let body = scene.receiver.wait_for(1).await.remove(0).body;
    assert_eq!(body, r#"{"z":1.10,"big":123456789012345678901234567890,"a":"e1"}"#);
}

#[tokio::test]
async fn a_bad_change_is_refused_by_its_field_and_changes_nothing() {
    let scene = Scene::start().await;
    let path =
        endpoint_path(&scene.endpoint(json!({"template": {"a": "{{dados.total}}"}, "secret": "a b"})).await);
    let before = scene.api.get(&path).await.expect(200);

    for (patch, field) in [
        (json!({"descripton": "typo"}), "descripton"),
        (json!({"fliter": null}), "fliter"),
        (json!({"state": "paused"}), "state"),
        (json!({"id": "another"}), "id"),
        (json!({"url": null}), "url"),
        (json!({"url": "ftp://localhost"}), "url"),
        (json!({"paused": "yes"}), "paused"),
        (json!({"rate_limit": 0}), "rate_limit"),
        (json!({"max_in_flight": -1}), "max_in_flight"),
        (json!({"event_types": ["a\0"]}), "event_types[0]"),
        (json!({"filter": {"dados.total": {"$over": 1}}}), "filter.dados.total.$over"),
        (json!({"oauth2": {"client_id": "a"}}), "oauth2.token_url"),
        (json!({"ca_certificate": "not one"}), "ca_certificate"),
        (json!({"profile": "a\0"}), "profile"),
        (json!({"profile": "standard", "template": null}), "secret"),
        (json!({"profile": "capivara"}), "template"),
        (json!({"profile": "capivara", "template": null, "filter": {"tipo": "a"}}), "filter"),
    ] {
        scene.api.patch(&path, patch).await.expect_field(field);
    }
    scene.api.patch(&path, json!([])).await.expect_problem(422, "object");
    scene.api.patch(&path, json!({"description": "x".repeat(3 << 20)})).await.expect_problem(413, "2 MiB");
    scene.try_endpoint(json!({"id": "mine"})).await.expect_field("id");
    assert_eq!(scene.api.get(&path).await.expect(200), before);
}

#[tokio::test]
async fn a_new_url_or_a_resume_forgets_the_failures_and_only_a_resume_enables() {
    let scene = Scene::start().await;
    let path = endpoint_path(&scene.endpoint(json!({})).await);
    let healthy = scene.api.get(&path).await.expect(200);
    let sql = scene.deployment.sql().await;
    let ruin = "UPDATE endpoints SET disabled_at = now(), disabled_reason = 'gone', circuit_opened_at = now(),
                held_until = now() + interval '1 hour', failure_streak = 7, failing_since = now(), failing = true";

    sql.execute(ruin, &[]).await.unwrap();
    let described = scene.api.patch(&path, json!({"description": "down"})).await.expect(200);
    assert_eq!(described["state"], "disabled");
    assert!(described["health"].as_object().unwrap().values().all(|why| !why.is_null()), "{described}");

    let moved = scene.api.patch(&path, json!({"url": scene.receiver.url() + "/new"})).await.expect(200);
    let disabled = json!({"disabled_reason": "gone", "disabled_at": described["health"]["disabled_at"]});
    assert_eq!(moved["health"], merged(healthy["health"].clone(), disabled));

    sql.execute(ruin, &[]).await.unwrap();
    let enabled = scene.api.patch(&path, json!({"paused": false})).await.expect(200);
    assert_eq!([&enabled["state"], &enabled["health"]], [&json!("active"), &healthy["health"]]);
}

#[tokio::test]
async fn a_deletion_cancels_the_backlog_wipes_the_credentials_and_frees_the_id() {
    let scene = Scene::start().await;
    let path = format!("{PATH}/crm");
    let fields = json!({"url": scene.receiver.url(), "paused": true});
    scene.api.put(&path, fields.clone()).await.expect(201);
    let batch = json!({"events": vec![json!({"tenant": "acme", "type": "a", "data": 1}); 1000]});
    for _ in 0..6 {
        scene.api.post("/v1/events/batch", batch.clone()).await.expect(202);
    }

    scene.api.delete(&path).await.expect(204);

    eventually("every delivery to be canceled", async || {
        (count(&scene, "deliveries WHERE status = 'canceled'").await == 6000).then_some(())
    })
    .await;
    assert_eq!(count(&scene, "endpoints WHERE credentials IS NOT NULL").await, 0);
    scene.api.get(&path).await.expect_problem(404, "endpoint");
    scene.api.delete(&path).await.expect(404);
    scene.api.put(&path, merged(fields, json!({"paused": false}))).await.expect(201);
    scene.api.send(event("e1")).await;
    scene.delivered("e1").await;
    assert_eq!(scene.receiver.count(), 1);
}

#[tokio::test]
async fn the_operator_sees_every_tenants_endpoints_by_state_with_their_backlogs() {
    let scene = Scene::start().await;
    let paused = scene.endpoint(json!({"paused": true})).await;
    scene.api.create_endpoint("other", json!({"url": scene.receiver.url()})).await;
    for id in ["e1", "e2"] {
        scene.api.send(event(id)).await;
        scene.api.wait_for_status("acme", id, "held").await;
    }

    let all = scene.api.list("/v1/endpoints?limit=1").await;

    assert_eq!(each(&all, "tenant"), json!(["other", "acme"]));
    assert_eq!(all[0]["backlog"], json!({"waiting": 0, "oldest_due_at": null}));
    assert_eq!(all[1]["backlog"]["waiting"], 2);
    assert!(text(&all[1]["backlog"]["oldest_due_at"]) >= text(&paused["created_at"]));
    assert_eq!(each(&scene.api.list("/v1/endpoints?state=paused").await, "id"), json!([paused["id"]]));
    assert!(scene.api.list(&format!("{ACME}/endpoints?state=active")).await.is_empty());
    for (query, field) in [("state=asleep", "state"), ("limit=0", "limit"), ("cursor=x", "cursor")] {
        scene.api.get(&format!("/v1/endpoints?{query}")).await.expect_field(field);
    }
}

#[tokio::test]
async fn a_tenant_has_a_thousand_endpoints_at_most_however_many_ask_at_once() {
    let scene = Scene::start().await;
    let fields = json!({"url": scene.receiver.url()});
    for _ in 0..995 {
        scene.api.post(PATH, fields.clone()).await.expect(201);
    }

    let calls: JoinSet<_> = (0..10)
        .map(|_| (scene.api.clone(), fields.clone()))
        .map(|(api, fields)| async move { api.post(PATH, fields).await.status })
        .collect();

    let mut statuses = calls.join_all().await;
    statuses.sort();
    assert_eq!(statuses, [[201; 5], [409; 5]].concat());
    scene.api.create_endpoint("other", fields).await;
}
