//! Settings that look right and could never work.

use pombo_core::Json;
use serde_json::json;

use super::{ACME, store_unchecked};
use crate::support::{Scene, endpoint_path, event, merged, text};

#[tokio::test]
async fn a_misread_url_a_padded_credential_and_a_path_that_finds_nothing_are_refused() {
    let scene = Scene::start().await;
    let path = endpoint_path(&scene.endpoint(json!({"profile": "stripe"})).await);
    let grant = json!({"token_url": scene.receiver.url(), "client_id": "pombo", "client_secret": "hush"});
    let oauth2 = |fields| json!({"oauth2": merged(grant.clone(), fields)});
    let misread = "https://ana:2024#Winter@localhost/hook";
    let padded_password = scene.receiver.url().replace("//", "//ana:hush%0A@");

    for (fields, field, words) in [
        (json!({"url": misread}), "url", "percent-encode"),
        (oauth2(json!({"token_url": misread})), "oauth2.token_url", "percent-encode"),
        (json!({"secret": "hush\n"}), "secret", "line break"),
        (json!({"secret": "hush\nhush"}), "secret", "line break"),
        (json!({"url": padded_password}), "url", "line break"),
        (oauth2(json!({"client_id": " pombo"})), "oauth2.client_id", "starts or ends"),
        (oauth2(json!({"client_secret": "hush\r\n"})), "oauth2.client_secret", "starts or ends"),
        (json!({"filter": {"total": 197}}), "filter", "data.object"),
        (json!({"filter": {"$or": [{"id": "a"}, {"data.total": 197}]}}), "filter", "`data.total` is not"),
        (json!({"template": {"name": "is {{type.name}}"}}), "template", "start with: id, object"),
    ] {
        let created = scene.try_endpoint(merged(json!({"profile": "stripe"}), fields.clone())).await;
        for answer in [created, scene.api.patch(&path, fields).await] {
            answer.expect_field(field);
            answer.expect_problem(422, words);
        }
    }
    scene.api.put(ACME, json!({"profile": "papeador"})).await.expect(200);
    for secret in ["hush\n", "hush ", "\thush", "hush\u{a0}", "\u{feff}hush", "hush\u{200b}"] {
        let rotation = json!({"secret": secret});
        let connection = json!({"name": "shop", "secret": secret});
        scene.api.post(&format!("{path}/secret/rotate"), rotation).await.expect_field("secret");
        scene.api.post(&format!("{ACME}/connections"), connection).await.expect_field("secret");
    }
    scene.api.patch(&path, json!({"filter": {"data.object.total": 197}})).await.expect(200);
    scene.endpoint(json!({"profile": "github", "filter": {"total": 197}})).await;
}

#[tokio::test]
async fn an_endpoint_that_was_stored_with_such_settings_delivers_and_can_be_edited() {
    let scene = Scene::start().await;
    let endpoint = scene.endpoint(json!({})).await;
    let path = endpoint_path(&endpoint);
    store_unchecked(&scene, text(&endpoint["id"]), |record| {
        record.credentials.secret = "hush\n".into();
        record.settings.filter = Some(Json::of(&json!({"total": null})));
        record.settings.template = Some(Json::of(&json!({"total": "{{total}}"})));
    })
    .await;

    scene.api.send(event("e1")).await;
    assert_eq!(scene.receiver.wait_for(1).await[0].body, r#"{"total":null}"#);

    let edited = scene.api.patch(&path, json!({"description": "Shop"})).await.expect(200);
    scene.api.put(&path, merged(edited, json!({"secret": "hush\n", "paused": true}))).await.expect(200);
    scene.api.patch(&path, json!({"filter": {"total": 1}})).await.expect_field("filter");
    scene.api.patch(&path, json!({"template": {"total": "{{dados.total}}"}})).await.expect(200);
    scene.api.post(&format!("{path}/secret/rotate"), json!({})).await.expect(200);
}
