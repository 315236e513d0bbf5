//! Events that come in over HTTP, singly and in batches.

use std::collections::HashSet;

use pombo_testkit::Receiver;
use serde_json::{Value, json};

use crate::support::{Scene, event, event_with_data, merged, text};

const MIB: usize = 1 << 20;
const NONE: [&str; 0] = [];

fn nested(levels: usize) -> String {
    "[".repeat(levels) + &"]".repeat(levels)
}

fn batch(events: impl IntoIterator<Item = Value>) -> Value {
    json!({"events": events.into_iter().collect::<Vec<_>>()})
}

#[tokio::test]
async fn an_event_needs_only_a_tenant_a_type_and_data() {
    let scene = Scene::start().await;
    let minimal = json!({"tenant": "acme", "type": "order.paid", "data": null});

    let unmatched = scene.api.send(minimal.clone()).await;
    assert_eq!((&unmatched["duplicate"], &unmatched["deliveries"]), (&json!(false), &json!(0)));

    scene.endpoint(json!({})).await;
    let id = scene.api.send(minimal).await["id"].clone();
    assert!(text(&id).starts_with("evt_") && id != unmatched["id"], "{id}");
    assert_eq!(scene.receiver.wait_for(1).await[0].json()["id"], id);
}

#[tokio::test]
async fn an_event_fans_out_to_the_subscribed_endpoints_of_its_own_tenant() {
    let scene = Scene::start().await;
    let subscriptions = [
        ("all", Value::Null),
        ("exact", json!(["order.item.added"])),
        ("prefix", json!(["order.*"])),
        ("suffix", json!(["*.added"])),
        ("shorter", json!(["order.item"])),
        ("longer", json!(["order.item.added.*"])),
    ];
    for (name, types) in subscriptions {
        let types = if types.is_null() { json!({}) } else { json!({"event_types": types}) };
        scene.endpoint(merged(types, json!({"url": format!("{}/{name}", scene.receiver.url())}))).await;
    }
    let stranger = Receiver::start().await;
    scene.api.create_endpoint("globex", json!({"url": stranger.url()})).await;

    let accepted = scene.api.send(merged(event("e1"), json!({"type": "order.item.added"}))).await;

    assert_eq!(accepted["deliveries"], 4);
    let reached: HashSet<_> =
        scene.receiver.wait_for(4).await.into_iter().map(|request| request.target).collect();
    assert_eq!(reached, ["all", "exact", "prefix", "suffix"].map(|name| format!("/hook/{name}")).into());
    assert_eq!(stranger.accepts(), 0);
}

#[tokio::test]
async fn a_bad_field_is_refused_by_name() {
    let scene = Scene::start().await;
    let mut faults = vec![
        ("tenant", json!("_platform")),
        ("id", json!("")),
        ("id", json!(1.5)),
        ("created_at", json!("yesterday")),
        ("deliver_at", json!("2999-01-01T00:00:00Z")),
        ("subjects", json!("ana")),
        ("payload", json!({})),
    ];
    for field in ["id", "type", "tenant"] {
        faults.extend(["a\0b", "a\nb", "a\r\nb", &"a".repeat(300)].map(|value| (field, json!(value))));
    }

    for (field, value) in faults {
        scene.api.post("/v1/events", merged(event("e1"), json!({field: value}))).await.expect_field(field);
    }
    for field in ["tenant", "type", "data"] {
        let mut partial = event("e1");
        partial.as_object_mut().unwrap().remove(field);
        scene.api.post("/v1/events", partial).await.expect_field(field);
    }
    assert_eq!(scene.stored_events().await, NONE);
}

#[tokio::test]
async fn what_is_not_an_event_or_has_no_key_is_refused() {
    let scene = Scene::start().await;

    for body in [&b""[..], b"{\"tenant\":", b"[]", b"null", b"{\"tenant\":\"\xff\"}"] {
        let answer = scene.api.post_raw("/v1/events", body).await;
        assert!([400, 422].contains(&answer.status), "{answer:?}");
    }
    for key in ["", "a-key-that-is-long-enough-but-is-not-ours"] {
        let stranger = scene.api.with_key(key);
        stranger.post("/v1/events", event("e1")).await.expect(401);
        stranger.post("/v1/events/batch", batch([event("e1")])).await.expect(401);
        stranger.get("/v1/tenants/acme/endpoints").await.expect(401);
    }
    assert_eq!(scene.stored_events().await, NONE);
}

#[tokio::test]
async fn an_event_is_taken_up_to_its_limits_and_refused_past_them() {
    let scene = Scene::start().await;
    scene.endpoint(json!({})).await;
    let of_size = |id, size: usize| {
        event_with_data(id, &format!("\"{}\"", "x".repeat(size - event_with_data(id, "\"\"").len())))
    };
    let post = async |body: String| scene.api.post_raw("/v1/events", body).await;

    post(of_size("large", MIB)).await.expect(202);
    post(event_with_data("deep", &nested(99))).await.expect(202);
    post(of_size("too-large", MIB + 1)).await.expect_problem(413, "MiB");
    post(event_with_data("too-deep", &nested(101))).await.expect_problem(422, "100");
    post(event_with_data("far-too-deep", &nested(400_000))).await.expect_problem(422, "100");

    assert!(scene.receiver.wait_for(2).await.iter().any(|request| request.body.len() > MIB - 100));
    assert_eq!(scene.stored_events().await, ["deep", "large"]);
}

#[tokio::test]
async fn the_same_id_again_is_a_duplicate_unless_its_content_differs() {
    let scene = Scene::start().await;
    scene.endpoint(json!({})).await;
    let post = async |data| scene.api.post_raw("/v1/events", event_with_data("42", data)).await;

    assert_eq!(post(r#"{"a":[1,2]}"#).await.expect(202)["duplicate"], false);
    assert_eq!(post("{ \"a\": [1,\n 2] }").await.expect(202)["duplicate"], true);
    let numeric = merged(event(""), json!({"id": 42, "data": {"a": [1, 2]}}));
    assert_eq!(scene.api.send(numeric.clone()).await["duplicate"], true);
    post(r#"{"a":[2,1]}"#).await.expect_problem(409, "42");
    scene.api.post("/v1/events", merged(numeric.clone(), json!({"type": "order.lost"}))).await.expect(409);
    assert_eq!(scene.api.send(merged(numeric, json!({"tenant": "globex"}))).await["duplicate"], false);

    scene.delivered("42").await;
    assert_eq!(scene.api.list("/v1/tenants/acme/deliveries").await.len(), 1);
    assert_eq!(scene.receiver.count(), 1);
}

#[tokio::test]
async fn a_batch_is_answered_in_order_and_knows_its_own_duplicates() {
    let scene = Scene::start().await;
    scene.endpoint(json!({})).await;
    scene.api.send(event("old")).await;

    let answer =
        scene.api.post("/v1/events/batch", batch(["b", "old", "a", "b"].map(event))).await.expect(202);

    let results = answer["results"].as_array().unwrap();
    let results: Vec<_> =
        results.iter().map(|result| (text(&result["id"]), result["duplicate"] == true)).collect();
    assert_eq!(results, [("b", false), ("old", true), ("a", false), ("b", true)]);
    for id in ["old", "a", "b"] {
        scene.delivered(id).await;
    }
    assert_eq!(scene.receiver.count(), 3);
}

#[tokio::test]
async fn one_bad_event_refuses_its_whole_batch_by_index() {
    let scene = Scene::start().await;
    scene.api.send(event("old")).await;
    let after_two = async |third| {
        let third = merged(event("c"), third);
        scene.api.post("/v1/events/batch", batch([event("a"), event("b"), third])).await
    };

    after_two(json!({"type": "a\nb"})).await.expect_field("events[2].type");
    after_two(json!({"id": "old", "data": "changed"})).await.expect_problem(409, "events[2]");
    after_two(json!({"id": "a", "data": "changed"})).await.expect_problem(409, "events[2]");

    assert_eq!(scene.stored_events().await, ["old"]);
}

#[tokio::test]
async fn a_batch_holds_a_thousand_events_and_sixteen_mebibytes_at_most() {
    let scene = Scene::start().await;
    scene.endpoint(json!({})).await;
    let post = async |count: usize, size: usize| {
        let events =
            (0..count).map(|n| merged(event(&format!("{count}-{n}")), json!({"data": "x".repeat(size)})));
        scene.api.post("/v1/events/batch", batch(events)).await
    };

    post(1001, 1).await.expect_problem(413, "1000");
    post(32, MIB / 2).await.expect_problem(413, "MiB");
    post(1, MIB).await.expect_problem(413, "events[0]");
    post(1000, 1).await.expect(202);

    let ids: HashSet<_> =
        scene.receiver.wait_for(1000).await.iter().map(|sent| sent.json()["id"].clone()).collect();
    assert_eq!(ids, (0..1000).map(|n| json!(format!("1000-{n}"))).collect());
}

#[tokio::test]
async fn a_batch_that_would_make_too_many_deliveries_is_refused_whole() {
    let scene = Scene::start().await;
    for _ in 0..201 {
        scene.endpoint(json!({"paused": true})).await;
    }
    let events: Vec<_> = (0..1000).map(|number| event(&number.to_string())).collect();

    let answer = scene.api.post("/v1/events/batch", json!({"events": events})).await;

    answer.expect_problem(413, "events[995]: takes the batch past 200000 deliveries");
    assert_eq!(scene.stored_events().await, [""; 0]);
}

#[tokio::test]
async fn a_generated_id_finds_its_event_and_makes_a_duplicate_like_any_other() {
    let scene = Scene::start().await;
    scene.endpoint(json!({})).await;
    // The first fills the caches, and the second takes the usual path.
    for _ in 0..2 {
        let id = text(&scene.api.send(merged(event(""), json!({"id": null}))).await["id"]).to_owned();

        scene.delivered(&id).await;
        assert_eq!(scene.api.send(event(&id)).await["duplicate"], true);
        let changed = merged(event(&id), json!({"data": 1}));
        scene.api.post("/v1/events", changed).await.expect(409);
        let elsewhere = merged(event(&id), json!({"tenant": "globex"}));
        assert_eq!(scene.api.send(elsewhere).await["duplicate"], false);
    }
}
