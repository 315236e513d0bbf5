//! What a tenant's plan means for its pages.

use pombo_testkit::Reply;
use serde_json::json;

use super::{Reader, assert_lacks, assert_shows, between, page_of, value};
use crate::support::{Scene, endpoint_path, event, merged, text};

#[tokio::test]
async fn the_limit_of_endpoints_is_known_before_the_form_is_filled_in() {
    let scene = Scene::start().await;
    scene.api.put("/v1/tenants/acme", json!({"max_endpoints": 2})).await.expect(200);
    scene.endpoint(json!({})).await;
    let admin = Reader::of_acme(&scene, json!({})).await;
    assert_shows(&admin.page("/t/acme").await, "1 of 2 in your plan");

    scene.endpoint(json!({})).await;
    for path in ["/t/acme", "/t/acme/new-endpoint"] {
        let page = admin.page(path).await;
        assert_shows(&page, "Your plan allows 2 endpoints");
        assert_lacks(&page, "/new-endpoint");
    }
}

#[tokio::test]
async fn only_the_plans_types_are_offered_and_any_other_is_refused_in_the_readers_language() {
    let scene = Scene::start().await;
    scene.api.put("/v1/tenants/acme", json!({"event_types": ["order.*"]})).await.expect(200);
    let endpoint = scene.endpoint(json!({})).await;
    let admin = Reader::of_acme(&scene, json!({"locale": "pt-BR"})).await;
    let operator = Reader::with_key(&scene, pombo_testkit::ADMIN_KEY).await;
    assert_shows(&admin.page(&page_of(&endpoint, "/test")).await, r#"<option value="order.test">"#);
    admin.submit(&page_of(&endpoint, "/test"), &[("type", "order.test")]).await;
    assert_shows(&admin.page("/t/acme/usage").await, "order.*");

    let form = [("url", "http://localhost:1/"), ("events", "chosen"), ("event_types", "cart.left")];
    let refusal = admin.post("/t/acme/new-endpoint", &form).await.text;
    assert_shows(
        between(&refusal, "about-event_types\" class", "</div>"),
        "O plano não inclui <code>cart.left</code>",
    );
    scene.api.send(merged(event("cart"), json!({"type": "cart.left"}))).await;
    assert_shows(&operator.page("/t/acme/events?id=cart").await, "plan does not include this type");

    scene.api.put("/v1/event-types/cart.left", json!({})).await.expect(200);
    scene.api.put("/v1/event-types/order.old", json!({"deprecated": true})).await.expect(200);
    for path in ["/t/acme/catalogue", "/t/acme/new-endpoint"] {
        let page = operator.page(path).await;
        assert_shows(&page, r#"order.old <span class="badge warn">Deprecated"#);
        assert_lacks(&page, "cart.left");
    }
}

#[tokio::test]
async fn an_unverified_url_says_what_to_answer_and_offers_only_its_challenge() {
    let scene = Scene::start().await;
    scene.api.put("/v1/tenants/acme", json!({"verify_urls": true})).await.expect(200);
    let endpoint = scene.endpoint(json!({})).await;
    scene.api.send(event("e1")).await;
    let held = scene.api.wait_for_status("acme", "e1", "held").await;
    let admin = Reader::of_acme(&scene, json!({})).await;

    let overview = page_of(&endpoint, "");
    let page = admin.page_with(&overview, "but not with the value of <code>challenge</code>").await;
    assert_shows(&page, "Send the challenge again");
    let challenge = between(between(&page, "Send the challenge again", "See its request"), "/portal", "\"");
    let tabs = ["/test", "/secret", "/replay"].map(|tab| page_of(&endpoint, tab));
    for path in
        tabs.into_iter().chain([format!("/t/acme/deliveries/{}", text(&held["id"])), challenge.into()])
    {
        let page = admin.page(&path).await;
        assert_shows(&page, "See how to answer it");
        for button in ["Send test", "/resend", "/recover"] {
            assert_lacks(&page, button);
        }
    }

    scene.receiver.answer(|request| match request.body.split_once(r#""challenge":""#) {
        Some((_, rest)) => Reply::status(200).body(rest.split('"').next().unwrap().to_owned()),
        None => Reply::status(200),
    });
    admin.submit(&page_of(&endpoint, "/verify"), &[]).await;
    scene.delivered("e1").await;
    assert_lacks(&admin.page(&overview).await, "Not verified");
    assert_shows(&admin.post(&page_of(&endpoint, "/verify"), &[]).await.text, "verified already");

    let another =
        admin.submit("/t/acme/new-endpoint", &[("url", &scene.receiver.url()), ("events", "all")]).await;
    assert_shows(&another, "It gets events once its URL has answered");
}

#[tokio::test]
async fn metadata_is_edited_and_keeps_its_bytes_when_it_is_left_alone() {
    let scene = Scene::start().await;
    let endpoint = scene.endpoint(json!({"metadata": {"crm": 7}})).await;
    let admin = Reader::of_acme(&scene, json!({})).await;
    let path = page_of(&endpoint, "/settings");
    let drawn = value(&admin.page(&path).await, "drawn");
    let url = scene.receiver.url();
    let form = |metadata| {
        [
            ("drawn", drawn.as_str()),
            ("url", &url),
            ("events", "all"),
            ("description", "Shop"),
            ("metadata", metadata),
        ]
    };

    admin.submit(&path, &form("{\n  \"crm\": 7\n}")).await;
    assert_eq!(
        scene.api.list("/v1/tenants/acme/audit").await[0]["detail"]["changed"],
        json!(["description"])
    );
    assert_shows(&admin.post(&path, &form("[7]")).await.text, "Enter a JSON object");
    admin.submit(&path, &form(r#"{"crm": 8}"#)).await;
    assert_eq!(scene.api.get(&endpoint_path(&endpoint)).await.expect(200)["metadata"], json!({"crm": 8}));
}
