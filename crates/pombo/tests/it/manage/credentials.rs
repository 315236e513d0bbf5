//! An endpoint's credentials are never shown, and go only where they were meant to.

use pombo_testkit::{Authority, Receiver};
use serde_json::{Value, json};

use super::{ACME, portal};
use crate::support::{Scene, endpoint_path, event, merged};

fn oauth2(token_url: &str) -> Value {
    json!({"token_url": token_url, "client_id": "pombo", "client_secret": "hidden-client-secret"})
}

#[tokio::test]
async fn what_was_read_can_be_sent_back_and_changes_nothing() {
    let scene = Scene::start().await;
    let url = scene.receiver.url().replace("://", "://ana:hidden-password@") + "?token=for-admins";
    let fields =
        json!({"url": url, "headers": {"X-Key": "hidden-value"}, "template": {"id": "{{id}}", "no": null}});
    let path = endpoint_path(&scene.endpoint(fields).await);
    let read = scene.api.get(&path).await.expect(200);
    let read_by_viewer = portal(&scene.api, "viewer", "acme").await.get(&path).await.expect(200);
    assert_eq!(read["url"], scene.receiver.url().replace("://", "://***@") + "?token=for-admins");
    assert_eq!(read_by_viewer["url"], scene.receiver.url().replace("://", "://***@") + "?token=***");
    assert_eq!(read["headers"], json!({"X-Key": "***"}));

    for body in [&read, &read_by_viewer] {
        assert_eq!(scene.api.put(&path, body.clone()).await.expect(200), read);
        assert_eq!(scene.api.patch(&path, body.clone()).await.expect(200), read);
    }

    assert!(!scene.api.get(&format!("{ACME}/audit")).await.text.contains("endpoint.updated"));
    scene.api.send(event("e1")).await;
    let request = scene.receiver.wait_for(1).await.remove(0);
    assert_eq!(request.target, "/hook?token=for-admins");
    assert_eq!(request.header("x-key"), Some("hidden-value"));
    assert_eq!(request.header("authorization"), Some("Basic YW5hOmhpZGRlbi1wYXNzd29yZA=="));
}

#[tokio::test]
async fn no_credential_is_shown_or_follows_the_url_to_another_origin() {
    let scene = Scene::start().await;
    let elsewhere = Receiver::start().await;
    let identity = Authority::generate().issue();
    let certificate = json!({"certificate": identity.certificate, "private_key": identity.key});

    for (name, credential, field) in [
        ("headers", json!({"X-Key": "hidden-value"}), "headers.X-Key"),
        ("oauth2", oauth2(&scene.receiver.url()), "oauth2.client_secret"),
        ("client_certificate", certificate, "client_certificate.private_key"),
    ] {
        let path = endpoint_path(&scene.endpoint(json!({name: credential})).await);
        let read = scene.api.get(&path).await;
        assert!(!read.text.contains("hidden") && !read.text.contains("PRIVATE KEY"), "{}", read.text);

        let moved = json!({"url": elsewhere.url()});
        scene.api.patch(&path, moved.clone()).await.expect_field(field);
        scene.api.put(&path, merged(read.expect(200), moved)).await.expect_field(field);

        scene.api.patch(&path, json!({"url": scene.receiver.url() + "/other"})).await.expect(200);
        scene.api.patch(&path, json!({"url": elsewhere.url(), name: credential})).await.expect(200);
        scene.api.patch(&path, json!({"url": scene.receiver.url(), name: null})).await.expect(200);
    }

    let with_user = |url: String, user: &str| json!({"url": url.replace("://", &format!("://{user}@"))});
    let path = endpoint_path(&scene.endpoint(with_user(scene.receiver.url(), "ana:hidden")).await);
    scene.api.patch(&path, with_user(elsewhere.url(), "***")).await.expect_field("url");

    let path = endpoint_path(&scene.endpoint(json!({"oauth2": oauth2(&scene.receiver.url())})).await);
    let moved = json!({"oauth2": {"token_url": elsewhere.url()}});
    scene.api.patch(&path, moved).await.expect_field("oauth2.client_secret");
    scene.try_endpoint(json!({"headers": {"X-Key": "***"}})).await.expect_field("headers.X-Key");
}

#[tokio::test]
async fn a_patch_finds_a_header_in_any_letter_case_and_keeps_the_others() {
    let scene = Scene::start().await;
    let endpoint = scene.endpoint(json!({"headers": {"X-A": "1", "X-B": "2", "X-C": "3"}})).await;

    scene
        .api
        .patch(&endpoint_path(&endpoint), json!({"headers": {"x-a": null, "x-b": "new"}}))
        .await
        .expect(200);

    scene.api.send(event("e1")).await;
    let request = scene.receiver.wait_for(1).await.remove(0);
    assert_eq!(["x-a", "x-b", "x-c"].map(|name| request.header(name)), [None, Some("new"), Some("3")]);
}

#[tokio::test]
async fn a_token_url_meets_the_address_rules_which_do_not_stand_in_the_way_of_a_pause() {
    let scene = Scene::start().await;
    let path = endpoint_path(&scene.endpoint(json!({})).await);
    let strict = scene.deployment.launch("api").without("POMBO_ALLOW_NETWORKS").start().await;

    let refusal = strict.api().patch(&path, json!({"oauth2": oauth2(&scene.receiver.url())})).await;

    refusal.expect_field("oauth2.token_url");
    strict.api().patch(&path, json!({"paused": true})).await.expect(200);
}
