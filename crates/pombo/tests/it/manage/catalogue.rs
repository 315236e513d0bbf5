//! Event types, and the schemas that ingest enforces.

use serde_json::{Value, json};

use super::each;
use crate::support::{Scene, event, merged};

const PATH: &str = "/v1/event-types/order.paid";

fn schema() -> Value {
    json!({"type": "object", "required": ["total"], "properties": {"total": {"type": "number"}}})
}

#[tokio::test]
async fn a_schema_binds_every_process_from_the_moment_it_is_saved_until_it_is_deleted() {
    let scene = Scene::start().await;
    let process = scene.deployment.start("ingest").await;
    let ingest = process.api();
    let bad = |id| merged(event(id), json!({"data": {"total": "a-personal-value"}}));
    ingest.send(bad("before")).await;

    scene.api.put(PATH, json!({"schema": schema()})).await.expect(200);

    let refusal = ingest.post("/v1/events", bad("alone")).await;
    refusal.expect_field("data.total");
    assert!(!refusal.text.contains("a-personal-value"));
    let batch = json!({"events": [event("beside"), bad("in-a-batch")]});
    ingest.post("/v1/events/batch", batch).await.expect_field("events[1].data.total");
    ingest.send(event("good")).await;
    ingest.send(merged(bad("other"), json!({"type": "order.other"}))).await;

    scene.api.delete(PATH).await.expect(204);

    ingest.send(bad("after")).await;
    scene.api.get(PATH).await.expect_problem(404, "event type");
    assert_eq!(scene.stored_events().await, ["after", "before", "good", "other"]);
}

#[tokio::test]
async fn event_types_are_listed_and_can_be_sent_back_as_they_were_read() {
    let scene = Scene::start().await;
    let example = json!({"data": {"total": 197}, "context": {"shop": 1}});
    let fields = json!({"description": "Paid.\nIn full.", "example": example, "schema": schema()});
    let saved = scene.api.put(PATH, fields.clone()).await.expect(200);
    scene.api.put("/v1/event-types/order.sent", json!({})).await.expect(200);

    assert_eq!(merged(saved.clone(), fields), saved);
    assert_eq!(scene.api.put(PATH, scene.api.get(PATH).await.expect(200)).await.expect(200), saved);
    let listed = scene.api.list("/v1/event-types?limit=1").await;
    assert_eq!(each(&listed, "name"), json!(["order.sent", "order.paid"]));
}

#[tokio::test]
async fn a_deprecated_type_a_schema_that_is_not_enforced_and_a_dry_run_refuse_no_event() {
    let scene = Scene::start().await;
    scene.endpoint(json!({})).await;
    let fields = json!({"schema": {"type": "string"}, "enforce_schema": false, "deprecated": true});
    let saved = scene.api.put(PATH, fields.clone()).await.expect(200);
    let dry_run = format!("{PATH}?dry_run=true");

    let tried = scene.api.put(&dry_run, json!({"schema": {"type": "string"}})).await.expect(200);

    assert_eq!([&tried["enforce_schema"], &tried["deprecated"]], [true, false]);
    scene.api.put(&dry_run, json!({"schema": {"type": "money"}})).await.expect_field("schema");
    assert_eq!(scene.api.get(PATH).await.expect(200), merged(saved, fields));
    scene.api.send(event("e1")).await;
    scene.delivered("e1").await;
}

#[tokio::test]
async fn a_bad_schema_or_example_is_refused_with_its_place() {
    let scene = Scene::start().await;
    for (fields, field) in [
        (json!({"schema": schema(), "example": {"data": {"total": "much"}}}), "example.data.total"),
        (json!({"example": {"total": 197}}), "example.total"),
        (json!({"example": {"data": 1, "context": []}}), "example.context"),
        (json!({"schema": {"type": "money"}}), "schema.type"),
        (json!({"schema": {"$ref": scene.receiver.url()}}), "schema"),
        (json!({"description": "a\0"}), "description"),
    ] {
        scene.api.put(PATH, fields).await.expect_field(field);
    }
    scene.api.put("/v1/event-types/order.*", json!({})).await.expect_field("name");
    assert_eq!(scene.receiver.accepts(), 0, "a schema was fetched");
}

#[tokio::test]
async fn a_schema_that_refers_only_to_itself_harms_nothing() {
    let scene = Scene::start().await;
    let circle = json!({"$defs": {"a": {"allOf": [{"$ref": "#/$defs/b"}]}, "b": {"$ref": "#/$defs/a"}}, "$ref": "#/$defs/a"});
    for schema in [json!({"$ref": "#"}), circle] {
        assert!(scene.api.put(PATH, json!({"schema": schema, "example": {"data": {}}})).await.status < 500);
        assert!(scene.api.post("/v1/events", event("e1")).await.status < 500);
    }
}
