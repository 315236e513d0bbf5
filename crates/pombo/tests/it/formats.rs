//! An endpoint's own template and extra headers.

use serde_json::json;

use crate::support::{Scene, event, merged};

#[tokio::test]
async fn a_path_alone_keeps_its_type_and_among_text_becomes_text() {
    let scene = Scene::start().await;
    let template = json!({
        "email": "{{contato.email}}",
        "total": "{{dados.total}}",
        "tags": "{{contato.tags}}",
        "nested": [{"first": "{{contato.tags.0}}"}, 7, true],
        "line": "{{contato.nome}} paid {{dados.total}}",
        "absent": "{{contato.phone}}",
        "absent_in_text": "[{{contato.phone}}]",
    });
    scene.endpoint(json!({"template": template})).await;
    let contact = json!({"nome": "Ana \"{{id}}\"\n", "email": "ana@example.com", "tags": ["vip", "new"]});

    scene.api.send(merged(event("e1"), json!({"context": {"contato": contact}}))).await;

    let expected = json!({
        "email": "ana@example.com",
        "total": 197,
        "tags": ["vip", "new"],
        "nested": [{"first": "vip"}, 7, true],
        "line": "Ana \"{{id}}\"\n paid 197",
        "absent": null,
        "absent_in_text": "[]",
    });
    assert_eq!(scene.receiver.wait_for(1).await[0].json(), expected);
}

#[tokio::test]
async fn a_broken_template_or_an_empty_subscription_is_refused_when_saved() {
    let scene = Scene::start().await;

    scene.try_endpoint(json!({"template": {"total": "{{dados.total"}})).await.expect_field("template");
    scene.try_endpoint(json!({"event_types": []})).await.expect_field("event_types");
}

#[tokio::test]
async fn an_extra_header_that_would_corrupt_the_request_is_refused_when_saved() {
    let scene = Scene::start().await;
    let corrupting = [
        ("X-Papeador-Assinatura", "t=1,v1=00"),
        ("x-papeador-assinatura", "t=1,v1=00"),
        ("Content-Length", "0"),
        ("Transfer-Encoding", "chunked"),
        ("Host", "example.com"),
        ("X-Note", "a\r\nX-Other: b"),
        ("X-Note", "a\nb"),
        ("X Note", "a"),
    ];

    for (name, value) in corrupting {
        scene.try_endpoint(json!({"headers": {name: value}})).await.expect_field("headers");
    }
    assert!(scene.api.list("/v1/tenants/acme/endpoints").await.is_empty());
}
