//! A tenant's plan, its metadata, its own keys, and the verification of its URLs.

use pombo_testkit::{Receiver, Reply, eventually, until};
use serde_json::{Value, json};

use crate::support::{Scene, delivery_path, endpoint_path, event, listed, merged, text};

const ACME: &str = "/v1/tenants/acme";

#[tokio::test]
async fn a_patch_merges_a_put_keeps_the_plan_and_the_cap_counts_present_endpoints() {
    let scene = Scene::start().await;
    let api = &scene.api;
    api.patch(ACME, json!({"max_endpoints": 1, "metadata": {"crm": "7", "tier": "free"}})).await.expect(200);
    let patched = api.patch(ACME, json!({"metadata": {"tier": null, "seats": 3}})).await.expect(200);
    assert_eq!(patched["metadata"], json!({"crm": "7", "seats": 3}));
    let named = api.put(ACME, json!({"name": "Acme"})).await.expect(200);
    assert_eq!(named, merged(patched, json!({"name": "Acme"})));
    assert_eq!(api.put(ACME, named.clone()).await.expect(200), named);

    let first = scene.endpoint(json!({})).await;
    assert_eq!(scene.try_endpoint(json!({})).await.expect(409)["code"], "limit_reached");
    api.delete(&endpoint_path(&first)).await.expect(204);
    scene.endpoint(json!({})).await;
    api.patch(ACME, json!({"max_endpoints": null})).await.expect(200);
    scene.endpoint(json!({})).await;
    for (field, value) in [
        ("max_endpoints", json!(1001)),
        ("metadata", json!([])),
        ("event_types", json!(["a*"])),
        ("plan", Value::Null),
    ] {
        api.patch(ACME, json!({field: value})).await.expect_field(field);
    }
}

#[tokio::test]
async fn a_customer_neither_sees_nor_receives_a_type_outside_its_plan() {
    let scene = Scene::start().await;
    let api = &scene.api;
    for name in ["order.paid", "risk.scored"] {
        api.put(&format!("/v1/event-types/{name}"), json!({"example": {"data": 1}})).await.expect(200);
    }
    let endpoint = scene.endpoint(json!({"paused": true})).await;
    let path = endpoint_path(&endpoint);
    let risk = |id| merged(event(id), json!({"type": "risk.scored"}));
    api.send(risk("before")).await;
    api.patch(ACME, json!({"event_types": ["order.*"]})).await.expect(200);
    assert_eq!(api.send(risk("after")).await["deliveries"], 0);
    api.send(event("order")).await;
    api.patch(&path, json!({"paused": false})).await.expect(200);
    let hidden = api.wait_for_status("acme", "before", "canceled").await;
    scene.delivered("order").await;

    let customer = scene.key_of_acme("manager").await;
    assert_eq!(listed(&customer, "/v1/event-types", "name").await, ["order.paid"]);
    for list in ["events", "events?q=197", "events?type=*"] {
        assert_eq!(listed(&customer, &format!("{ACME}/{list}"), "id").await, ["order"], "{list}");
    }
    assert_eq!(listed(&customer, &format!("{ACME}/deliveries"), "event_id").await, ["order"]);
    for list in ["events?type=risk.scored", "events?q=after", "deliveries?event=before"] {
        assert_eq!(customer.list(&format!("{ACME}/{list}")).await, [Value::Null; 0], "{list}");
    }
    for path in
        ["/v1/event-types/risk.scored".to_owned(), format!("{ACME}/events/after"), delivery_path(&hidden)]
    {
        customer.get(&path).await.expect(404);
    }
    customer.post(&format!("{ACME}/preview"), json!({"event": "after"})).await.expect(404);
    for refused in [
        customer.post(&format!("{ACME}/preview"), json!({"type": "risk.scored"})).await,
        customer.post(&format!("{path}/test"), json!({"type": "risk.scored"})).await,
        customer.patch(&path, json!({"event_types": ["risk.scored"]})).await,
        api.post(&format!("{}/resend", delivery_path(&hidden)), json!({})).await,
    ] {
        assert_eq!(refused.expect(422)["code"], "not_in_plan");
    }
    let replay = customer.post(&format!("{path}/replay"), json!({"only": "all"})).await.expect(202);
    assert_eq!(crate::recovery::outcome(api, &replay).await, [1, 1, 0]);
    assert_eq!(
        api.get(&format!("{ACME}/events/after")).await.expect(200)["endpoints"][0]["reason"],
        "not_in_plan"
    );
    assert!(scene.receiver.requests().iter().all(|request| request.json()["id"] == "order"));
}

#[tokio::test]
async fn a_manager_key_manages_endpoints_of_which_the_platform_hears_and_can_do_no_more() {
    let scene = Scene::start().await;
    let platform = Receiver::start().await;
    scene.api.create_endpoint("_platform", json!({"url": platform.url(), "profile": "standard"})).await;
    scene.endpoint(json!({})).await;
    scene.api.post("/v1/pause", json!({"tenant": "acme"})).await.expect(200);
    let manager = scene.key_of_acme("manager").await;

    let endpoint =
        manager.create_endpoint("acme", json!({"url": scene.receiver.url(), "metadata": {"erp": 1}})).await;
    let path = endpoint_path(&endpoint);
    manager.patch(&path, json!({"paused": true})).await.expect(200);
    let resumed = manager.patch(&path, json!({"paused": false})).await.expect(200);
    assert_eq!([&resumed["state"], &resumed["metadata"]], [&json!("paused"), &json!({"erp": 1})]);
    manager.delete(&path).await.expect(204);

    let mut notices = Vec::from_iter(platform.wait_for(4).await.iter().map(|request| request.json()));
    notices.sort_by_key(|notice| text(&notice["type"]).to_owned());
    let kinds =
        Vec::from_iter(notices.iter().map(|notice| &text(&notice["type"])["pombo.endpoint.".len()..]));
    assert_eq!(kinds, ["created", "deleted", "updated", "updated"]);
    assert!(notices.iter().all(|notice| notice["data"]["endpoint_id"] == endpoint["id"]));
    assert_eq!(
        [&notices[2]["data"]["changed"], &notices[2]["data"]["metadata"]],
        [&json!(["paused"]), &json!({"erp": 1})]
    );
    let audit = manager.list(&format!("{ACME}/audit")).await;
    let actions = Vec::from_iter(audit[..4].iter().map(|entry| text(&entry["action"])));
    assert_eq!(actions, ["endpoint.deleted", "endpoint.resumed", "endpoint.paused", "endpoint.created"]);
    assert_eq!(audit[0]["actor_name"], "acme's manager");

    manager.post("/v1/events", event("e1")).await.expect(403);
    manager.post("/v1/resume", json!({"tenant": "acme"})).await.expect(403);
    manager.post(&format!("{ACME}/erasures"), json!({"all": true})).await.expect(403);
    manager.post(&format!("{ACME}/portal-sessions"), json!({"user": "ana"})).await.expect(403);
    manager
        .post("/v1/retractions", json!({"tenant": "acme", "since": "2026-01-01T00:00:00Z"}))
        .await
        .expect(403);
    manager.patch(ACME, json!({"max_endpoints": null})).await.expect(403);
    manager.delete(ACME).await.expect(403);
}

#[tokio::test]
async fn a_url_gets_nothing_but_its_challenge_until_it_has_answered_that() {
    let scene = Scene::start().await;
    let api = &scene.api;
    api.patch(ACME, json!({"verify_urls": true})).await.expect(200);
    let endpoint = scene.endpoint(json!({"template": {"only": "{{id}}"}})).await;
    let path = endpoint_path(&endpoint);
    assert_eq!(endpoint["state"], "unverified");
    api.send(event("e1")).await;
    let failed = format!("{ACME}/deliveries?status=exhausted");
    let challenge = eventually("the challenge to fail", async || api.list(&failed).await.pop()).await;
    assert_eq!(
        [&challenge["last_status_code"], &challenge["last_cause"]],
        [&json!(200), &json!("challenge")]
    );
    let held = api.wait_for_status("acme", "e1", "held").await;
    assert_eq!(held["reason"], "unverified");
    for (call, body) in [
        (format!("{}/resend", delivery_path(&held)), json!({})),
        (format!("{path}/test"), json!({"type": "a"})),
    ] {
        assert_eq!(api.post(&call, body).await.expect(409)["code"], "url_unverified");
    }
    assert_eq!(scene.receiver.count(), 1);

    let first_token = text(&scene.receiver.requests()[0].json()["dados"]["challenge"]).to_owned();
    scene.receiver.answer(move |_| Reply::status(200).body(first_token.clone()));
    api.post(&format!("{path}/verify"), json!({})).await.expect(202);
    scene.delivered("e1").await;
    api.post(&format!("{path}/verify"), json!({})).await.expect(409);
    assert_eq!(api.patch(&path, json!({"description": "ERP"})).await.expect(200)["state"], "active");

    // The old URL's token is no answer for the new one.
    api.patch(&path, json!({"url": format!("{}?v=2", scene.receiver.url())})).await.expect(200);
    api.send(event("e2")).await;
    until("the second challenge to fail", async || api.list(&failed).await.len() == 2).await;
    assert_eq!(api.wait_for_status("acme", "e2", "held").await["reason"], "unverified");
    api.patch(ACME, json!({"verify_urls": false})).await.expect(200);
    scene.delivered("e2").await;
}
