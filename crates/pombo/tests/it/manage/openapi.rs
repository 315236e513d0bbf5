//! The OpenAPI document, whose every change shows in review.

use std::collections::BTreeSet;

use pombo_testkit::{Answer, Process, http};
use serde_json::Value;

use crate::support::{deployment, text};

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
