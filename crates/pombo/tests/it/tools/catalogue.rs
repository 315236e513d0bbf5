//! `pombo import --catalogue`.

use serde_json::{Value, json};

use super::{assert_says, client, file, run};
use crate::support::{Scene, event, merged};

const PATH: &str = "/v1/event-types/order.paid";
const DOCUMENT: &str = r##"
openapi: 3.1.0
webhooks:
  order.paid:
    post:
      summary: An order was paid.
      deprecated: true
      requestBody: {$ref: "#/components/requestBodies/Paid"}
      responses: {200: {description: Received}}
  order.lost:
    post:
      requestBody: {content: {application/json: {schema: {$ref: "lost.yaml"}}}}
components:
  requestBodies:
    Paid:
      content:
        application/json:
          schema:
            required: [type, timestamp, data]
            properties: {type: {type: string}, timestamp: {type: string}, data: {$ref: "#/components/schemas/Order"}}
          examples: {first: {$ref: "#/components/examples/Paid"}}
  examples:
    Paid: {value: {type: order.paid, timestamp: "2026-10-23T14:30:00Z", data: {total: 197}}}
  schemas:
    Order:
      required: [total]
      properties: {total: {type: number}, parent: {$ref: "#/components/schemas/Order"}}
"##;

/// `order.lost` is always refused.
async fn import(scene: &Scene, document: &str, more: &[&str]) -> String {
    let file = file(document);
    run(client(scene, &["import", "--catalogue"]).args([file.path()]).args(more), 1).await.stdout
}

fn bad_event(id: &str) -> Value {
    merged(event(id), json!({"data": {"total": 1, "parent": {"total": "much"}}}))
}

#[tokio::test]
async fn a_catalogue_documents_the_data_and_refuses_events_only_when_asked_to() {
    let scene = Scene::start().await;
    let tried = import(&scene, DOCUMENT, &["--dry-run", "--enforce"]).await;
    assert_says(&tried, "order.paid: new\n  - its data is the body's `data`");
    assert_says(&tried, "order.lost: refused\n  - `$ref: lost.yaml` leads out of the document");
    assert!(scene.api.list("/v1/event-types").await.is_empty());

    import(&scene, DOCUMENT, &[]).await;

    let stored = scene.api.get(PATH).await.expect(200);
    let expected =
        json!({"description": "An order was paid.", "deprecated": true, "example": {"data": {"total": 197}}});
    assert_eq!(merged(stored.clone(), expected), stored);
    assert_eq!(stored["schema"]["required"], json!(["total"]));
    scene.api.send(bad_event("documented")).await;
    assert_says(
        &import(&scene, DOCUMENT, &[]).await,
        "0 new event types, 0 changed, 1 unchanged, 1 refused.",
    );

    assert_says(&import(&scene, DOCUMENT, &["--enforce"]).await, "is refused from now on");

    scene.api.send(event("good")).await;
    scene.api.post("/v1/events", bad_event("enforced")).await.expect_field("data.parent.total");
}

#[tokio::test]
async fn an_enforced_schema_is_not_replaced_unasked_or_by_one_that_its_own_example_fails() {
    let scene = Scene::start().await;
    let own = json!({"schema": {"type": "object"}, "example": {"data": {}, "context": {"shop": 1}}});
    scene.api.put(PATH, own).await.expect(200);
    let stricter = DOCUMENT.replace("required: [total]", "required: [total, currency]");

    assert_says(&import(&scene, &stricter, &[]).await, "keeps the other schema that is enforced now");
    assert_says(&import(&scene, &stricter, &["--enforce"]).await, "its own example fails its schema");

    let stored = scene.api.get(PATH).await.expect(200);
    assert_eq!([&stored["schema"], &stored["enforce_schema"]], [&json!({"type": "object"}), &json!(true)]);
    assert_eq!(stored["example"], json!({"data": {"total": 197}, "context": {"shop": 1}}));
}
