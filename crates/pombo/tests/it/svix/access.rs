//! Svix's API checks the same permissions as Pombo's own.

use pombo_testkit::{Answer, Api, until};
use reqwest::Method;
use serde_json::{Value, json};

use super::{ACME, APPS, column, create_app, create_endpoint, message, scene, send};
use crate::support::{Scene, deployment, endpoint_path, text};

async fn portal_token(scene: &Scene, fields: Value) -> Api {
    let access = scene.api.post("/api/v1/auth/app-portal-access/acme", fields).await.expect(200);
    assert!(text(&access["url"]).contains("/portal/enter/"));
    scene.api.with_key(text(&access["token"]))
}

#[tokio::test]
async fn no_call_reaches_another_application_or_is_made_with_no_token() {
    let scene = scene().await;
    create_endpoint(&scene, json!({"uid": "it"})).await;
    send(&scene.api, json!({"eventId": "it"})).await;
    create_app(&scene.api, "globex").await;
    let key = json!({"name": "k", "role": "admin", "tenant": "globex"});
    let of_globex = scene.api.with_key(text(&scene.api.post("/v1/keys", key).await.expect(201)["key"]));
    let document = scene.api.get("/api/v1/openapi.json").await.expect(200);
    let body = message(json!({"name": "n", "description": "", "url": scene.receiver.url(), "headers": {}}));

    for (template, item) in
        document["paths"].as_object().unwrap().iter().filter(|(path, _)| !path.contains("health"))
    {
        let segments = template.split('/').map(|each| {
            if each == "{app_id}" {
                "acme"
            } else if each.starts_with('{') {
                "it"
            } else {
                each
            }
        });
        let path = Vec::from_iter(segments).join("/");
        for method in item.as_object().unwrap().keys().filter(|key| *key != "parameters") {
            let method: Method = method.to_uppercase().parse().unwrap();
            let status =
                async |api: &Api| Answer::to(api.request(method.clone(), &path).json(&body)).await.status;
            assert_eq!(status(&scene.api.with_key("wrong")).await, 401, "{method} {path}");
            if !(method == Method::GET && path.ends_with("event-type")) {
                assert!(matches!(status(&of_globex).await, 403 | 404), "{method} {path}");
            }
        }
    }
}

#[tokio::test]
async fn a_portal_token_manages_endpoints_and_sees_the_types_of_its_flags_until_it_logs_out() {
    let scene = scene().await;
    for fields in [
        json!({"name": "plain"}),
        json!({"name": "beta", "featureFlag": "beta"}),
        json!({"name": "old", "archived": true}),
    ] {
        scene
            .api
            .post("/api/v1/event-type", crate::support::merged(fields, json!({"description": ""})))
            .await
            .expect(201);
    }
    let tester = portal_token(&scene, json!({"featureFlags": ["beta"]})).await;
    let reader = portal_token(&scene, json!({"readOnly": true})).await;
    let endpoints = format!("{ACME}/endpoint");

    tester.post(&endpoints, json!({"url": scene.receiver.url()})).await.expect(201);
    reader.post(&endpoints, json!({"url": scene.receiver.url()})).await.expect(403);
    tester.post(&format!("{ACME}/msg"), message(json!({}))).await.expect(403);
    tester.patch(ACME, json!({"name": "Mine"})).await.expect(403);
    assert_eq!(column(&tester.get("/api/v1/event-type").await.expect(200), "name"), json!(["beta", "plain"]));
    assert_eq!(column(&reader.get("/v1/event-types").await.expect(200), "name"), json!(["plain"]));
    reader.get("/api/v1/event-type/beta").await.expect(404);

    tester.post_raw("/api/v1/auth/logout", "").await.expect(204);
    tester.get(ACME).await.expect(401);
    reader.get(ACME).await.expect(200);
}

#[tokio::test]
async fn the_example_of_a_type_behind_a_flag_reaches_only_those_who_have_the_flag() {
    let scene = scene().await;
    let beta = json!({"feature_flag": "beta", "example": {"data": {"product": "unreleased"}}});
    scene.api.put("/v1/event-types/beta", beta).await.expect(200);
    let test = format!("{}/test", endpoint_path(&scene.endpoint(json!({"profile": "svix"})).await));
    let tester = portal_token(&scene, json!({"featureFlags": ["beta"]})).await;
    let other = portal_token(&scene, json!({})).await;

    let preview = json!({"type": "beta"});
    assert!(tester.post("/v1/tenants/acme/preview", preview.clone()).await.text.contains("unreleased"));
    other.post("/v1/tenants/acme/preview", preview.clone()).await.expect_field("type");
    other.post(&test, preview).await.expect(202);
    assert_eq!(scene.receiver.wait_for(1).await[0].body, "{}");
}

#[tokio::test]
async fn a_revoked_key_sends_and_creates_nothing_more() {
    let scene = scene().await;
    let key = scene.api.post("/v1/keys", json!({"name": "k", "role": "admin"})).await.expect(201);
    let revoked = scene.api.with_key(text(&key["key"]));
    let ensure =
        async || revoked.post("/api/v1/app?get_if_exists=true", json!({"name": "n", "uid": "acme"})).await;
    ensure().await.expect(200);
    send(&revoked, json!({})).await;

    scene.api.delete(&format!("/v1/keys/{}", text(&key["id"]))).await.expect(204);

    revoked.post(APPS, json!({"name": "n", "uid": "new"})).await.expect(401);
    revoked.post(&format!("{ACME}/msg"), message(json!({}))).await.expect(401);
    until("the key to be forgotten", async || ensure().await.status == 401).await;
}

#[tokio::test]
async fn a_browser_may_call_only_from_a_listed_origin() {
    let origins = "https://app.example.com,https://*.shop.example";
    let scene =
        Scene::on(deployment().await.with(|all| all.env("POMBO_PORTAL_FRAME_ORIGINS", origins))).await;
    let allowed = async |method: Method, path: &str, origin: &str| {
        let request = scene.api.with_key("none").request(method, path).header("Origin", origin);
        let request = request
            .header("Access-Control-Request-Method", "POST")
            .header("Access-Control-Request-Headers", "authorization");
        let answer = Answer::to(request).await;
        assert!(!answer.headers.contains_key("access-control-allow-credentials"));
        answer.headers.get("access-control-allow-origin").is_some_and(|value| value == origin)
    };

    for origin in ["https://app.example.com", "https://eu.shop.example"] {
        assert!(allowed(Method::OPTIONS, "/api/v1/app/acme/endpoint", origin).await);
        assert!(allowed(Method::GET, "/v1/tenants/acme/endpoints", origin).await);
        assert!(!allowed(Method::GET, "/portal", origin).await);
    }
    for origin in ["http://app.example.com", "https://app.example.com.example.net", "https://myshop.example"]
    {
        assert!(!allowed(Method::OPTIONS, "/api/v1/app/acme/endpoint", origin).await);
    }
}
