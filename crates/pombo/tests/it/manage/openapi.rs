//! The OpenAPI document, whose every change shows in review.

use std::collections::BTreeSet;

use pombo_core::Json;
use pombo_core::catalogue::Schema;
use pombo_testkit::{Answer, Process, Receiver, eventually, http};
use serde_json::{Value, json};

use crate::platform::Sender;
use crate::support::{Scene, deployment, endpoint_path, event, text};

pub async fn document(pombo: &Process) -> Value {
    Answer::to(http().get(format!("{}/openapi.json", pombo.url()))).await.expect(200)
}

/// Each operation, with its name such as `GET /v1/keys`.
pub fn operations(document: &Value) -> impl Iterator<Item = (String, &Value)> {
    document["paths"].as_object().unwrap().iter().flat_map(|(path, item)| {
        (item.as_object().unwrap().iter())
            .map(move |(method, operation)| (format!("{} {path}", method.to_uppercase()), operation))
    })
}

fn notice_schema<'a>(document: &'a Value, event_type: &str) -> &'a Value {
    &document["webhooks"][event_type]["post"]["requestBody"]["content"]["application/json"]["schema"]
}

/// Asserts that `value` satisfies `schema`, and has no field that the schema leaves out.
#[track_caller]
fn assert_described(document: &Value, schema: &Value, value: &Value) {
    let whole =
        json!({"allOf": [schema], "unevaluatedProperties": false, "components": document["components"]});
    let verdict = Schema::compile(&Json::of(&whole)).unwrap().check(&Json::of(value));
    assert_eq!(verdict, Ok(()), "{value}");
}

#[track_caller]
pub fn assert_notice_is_described(document: &Value, event_type: &str, data: &Value) {
    assert_described(document, &notice_schema(document, event_type)["properties"]["data"], data);
}

#[tokio::test]
async fn the_document_is_whole_and_as_it_was_reviewed() {
    let document = document(&deployment().await.start("serve").await).await;

    let mut ids = BTreeSet::new();
    for (name, operation) in operations(&document) {
        assert!(ids.insert(text(&operation["operationId"])), "{name} shares its id");
        assert!(operation["summary"].is_string(), "{name} has no summary");
    }
    for rest in document.to_string().split(r##""$ref":"#"##).skip(1) {
        let target = rest.split('"').next().unwrap();
        assert!(document.pointer(target).is_some(), "{target} is not in the document");
    }
    insta::assert_json_snapshot!("openapi", document);
}

#[tokio::test]
async fn every_notice_is_as_the_document_describes_it() {
    let scene = Scene::start().await;
    let platform = Receiver::start().await;
    let standard = json!({"url": platform.url(), "profile": "standard"});
    scene.api.create_endpoint("_platform", standard.clone()).await;

    scene.api.patch("/v1/tenants/careful", json!({"verify_urls": true})).await.expect(200);
    scene.api.create_endpoint("careful", standard).await;
    Sender::connect(&scene, "acme").await.send("[1]").await.expect(202);
    let customer = scene.key_of_acme("manager").await;
    let path = endpoint_path(&customer.create_endpoint("acme", json!({"url": scene.receiver.url()})).await);
    customer.patch(&path, json!({"metadata": {"erp": 1}})).await.expect(200);
    customer.delete(&path).await.expect(204);

    scene.receiver.answer(|_| 500);
    scene.endpoint(json!({"event_types": ["order.paid"]})).await;
    scene.api.send(event("e1")).await;
    let gone = Receiver::start().await.scripted([410]);
    scene.first_attempt("gone", json!({"url": gone.url(), "profile": "standard"})).await;
    let wait_for = async |name: &str| {
        let bodies = || platform.requests().into_iter().map(|request| request.json());
        eventually(name, async || bodies().find(|body| body["type"] == name)).await;
    };
    wait_for("pombo.delivery.exhausted").await;
    wait_for("pombo.endpoint.failing").await;
    scene.receiver.answer(|_| 200);
    scene.api.send(event("e2")).await;

    let document = document(&scene.pombo).await;
    // An expiry takes a whole retention, so the test of the retention checks that notice.
    for name in document["webhooks"].as_object().unwrap().keys().filter(|name| !name.ends_with(".expired")) {
        wait_for(name).await;
    }
    for body in platform.requests().iter().map(|request| request.json()) {
        assert_described(&document, notice_schema(&document, text(&body["type"])), &body);
        assert_notice_is_described(&document, text(&body["type"]), &body["data"]);
    }
}
