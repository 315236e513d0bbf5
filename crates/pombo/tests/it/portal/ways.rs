//! The ways of delivering besides a plain POST, and versions, as a customer chooses them.

use serde_json::json;

use super::{Reader, assert_lacks, assert_shows, between, page_of};
use crate::support::{Scene, endpoint_path, event};

const NEW: &str = "/t/acme/new-endpoint";

#[tokio::test]
async fn each_way_is_made_and_keeps_its_credentials_through_both_forms() {
    let scene = Scene::start().await;
    let reader = Reader::of_acme(&scene, json!({})).await;
    let url = scene.receiver.url();
    let key = [
        ("aws.region", "us-east-1"),
        ("aws.access_key_id", "AKIA1"),
        ("aws.secret_access_key", "their-secret"),
    ];
    for (way, url, expected) in [
        ("slack", &*url, json!({"kind": "http", "format": "slack", "aws": null})),
        (
            "amqp",
            "amqp://ana:their-secret@127.0.0.1:1",
            json!({"url": "amqp://***@127.0.0.1:1", "exchange": "theirs"}),
        ),
        ("sqs", &url, json!({"kind": "sqs", "exchange": null})),
        (
            "s3",
            &url,
            json!({"aws": {"region": "us-east-1", "access_key_id": "AKIA1", "secret_access_key": "***"}}),
        ),
        ("pull", &url, json!({"kind": "pull", "url": null})),
    ] {
        // What was typed for another way is still in the form, though hidden.
        let typed = [("way", way), ("url", url), ("events", "all"), ("exchange", "theirs")];
        reader.submit(NEW, &[&typed[..], &key].concat()).await;
        let made = scene.api.list("/v1/tenants/acme/endpoints").await.remove(0);

        let shown_url = made["url"].as_str().unwrap_or_default();
        let again =
            [("way", way), ("url", shown_url), ("events", "all"), ("exchange", "theirs"), key[0], key[1]];
        reader.submit(&page_of(&made, "/settings"), &again).await;
        reader.submit(&page_of(&made, "/format"), &[("rate_limit", "5")]).await;
        for tab in ["", "/secret", "/test", "/format", "/settings"] {
            assert_lacks(&reader.page(&page_of(&made, tab)).await, "their-secret");
        }
        let saved = scene.api.get(&endpoint_path(&made)).await.expect(200);
        for (field, value) in expected.as_object().unwrap() {
            assert_eq!(&saved[field], value, "{field} of {way}");
        }
    }

    let refused = reader.post(NEW, &[("way", "amqp"), ("url", "amqp://127.0.0.1"), ("events", "all")]).await;
    assert_shows(&refused.text, "Put the user and the password in the URL");
}

#[tokio::test]
async fn a_pull_token_is_shown_once_and_works() {
    let scene = Scene::start().await;
    let reader = Reader::of_acme(&scene, json!({})).await;
    assert_shows(&reader.submit(NEW, &[("way", "pull"), ("events", "all")]).await, "Make a token");
    let endpoint = scene.api.list("/v1/tenants/acme/endpoints").await.remove(0);
    scene.api.send(event("e1")).await;

    let page = reader.post(&page_of(&endpoint, "/secret/pull-token"), &[]).await.text;

    let token = between(&page, r#"<code id="pull-token">"#, "<");
    let pulled =
        scene.api.with_key(token).post(&(endpoint_path(&endpoint) + "/pull"), json!({})).await.expect(200);
    assert_eq!(pulled["data"][0]["event_id"], "e1");
    assert_lacks(&reader.page(&page_of(&endpoint, "/secret")).await, token);
    assert_shows(&reader.page("/t/acme/audit").await, "Pull token replaced");
}

#[tokio::test]
async fn a_customer_chooses_the_request_and_moves_up_a_version_that_the_catalogue_shows() {
    let scene = Scene::start().await;
    let endpoint = scene.endpoint(json!({})).await;
    let versions = json!({"v1": {"old_name": "{{total}}"}, "v2": "{{data}}"});
    let event_type = json!({"example": {"data": {"total": 5}}, "versions": versions});
    scene.api.put("/v1/event-types/order.paid", event_type).await.expect(200);
    let reader = Reader::of_acme(&scene, json!({})).await;
    let catalogue = reader.page("/t/acme/catalogue").await;
    assert_shows(between(&catalogue, r#"id="version-2""#, "</details>"), "old_name");
    assert_lacks(between(&catalogue, r#"id="version-1""#, "</details>"), "old_name");
    assert_shows(&reader.page(&page_of(&endpoint, "/format")).await, "old_name");

    let settings = [("url", &*scene.receiver.url()), ("events", "all"), ("version", "v2")];
    reader.submit(&page_of(&endpoint, "/settings"), &settings).await;
    let request = [("method", "PUT"), ("batch.max_events", "5"), ("batch.max_wait_ms", "0")];
    assert_lacks(&reader.submit(&page_of(&endpoint, "/format"), &request).await, "old_name");
    scene.api.send(event("e1")).await;

    let delivery = scene.delivered("e1").await;
    assert_eq!(scene.receiver.requests()[0].json()[0]["dados"], json!({"total": 197}));
    let page = format!("/t/acme/deliveries/{}", delivery["id"].as_str().unwrap());
    assert_shows(&reader.page(&page).await, "<b>PUT</b>");
    assert_shows(&reader.post(&page, &[]).await.text, "-X PUT");
}
