//! Trying a template and a filter before saving them.

use serde_json::json;

use super::ACME;
use crate::support::{Scene, event, merged};

const PATH: &str = "/v1/tenants/acme/preview";

#[tokio::test]
async fn a_preview_shows_the_result_the_paths_on_offer_and_those_that_found_nothing() {
    let scene = Scene::start().await;
    scene.api.put(ACME, json!({"profile": "papeador"})).await.expect(200);
    let example = json!({"data": {"total": 197, "tags": ["a"]}, "context": {"contato": {"nome": "Ana"}}});
    scene.api.put("/v1/event-types/order.paid", json!({"example": example})).await.expect(200);
    let request = json!({
        "type": "order.paid",
        "template": {"total": "{{dados.total}}", "greeting": "Olá {{contato.nome}}{{contato.apelido}}"},
        "filter": {"dados.total": {"$gte": 100}, "dados.coupon": {"$exists": false}},
    });

    let preview = scene.api.post(PATH, request.clone()).await.expect(200);

    assert_eq!(preview["body"]["dados"], example["data"]);
    assert_eq!(preview["result"], json!({"total": 197, "greeting": "Olá Ana"}));
    assert_eq!(preview["matches"], true);
    assert_eq!(preview["missing_paths"], json!(["contato.apelido", "dados.coupon"]));
    let paths = "id tipo criado_em contato contato.nome dados dados.tags dados.tags.0 dados.total";
    assert_eq!(preview["paths"], json!(paths.split(' ').collect::<Vec<_>>()));

    let small = merged(request, json!({"sample": {"data": {"total": 99}}}));
    assert_eq!(scene.api.post(PATH, small).await.expect(200)["matches"], false);
}

#[tokio::test]
async fn the_preview_of_a_stored_event_is_what_its_endpoint_was_sent() {
    let scene = Scene::start().await;
    let endpoint = scene.endpoint(json!({"template": {"at": "{{criado_em}}", "all": "{{dados}}"}})).await;
    scene.api.send(event("e1")).await;
    let sent = scene.receiver.wait_for(1).await.remove(0).body;

    let preview = scene.api.post(PATH, json!({"endpoint": endpoint["id"], "event": "e1"})).await;

    assert!(preview.text.contains(&format!(r#""result":{sent},"#)), "{}", preview.text);
    scene.api.post("/v1/tenants/other/preview", json!({"event": "e1"})).await.expect(404);
}

#[tokio::test]
async fn a_preview_names_a_mistake_and_is_bounded() {
    let scene = Scene::start().await;
    let sample = json!({"sample": {"data": 1}});
    for (request, field) in [
        (json!({}), "event"),
        (json!({"type": "without.example"}), "type"),
        (json!({"type": "a\0"}), "type"),
        (merged(sample.clone(), json!({"event": "e1"})), "event"),
        (merged(sample.clone(), json!({"template": {"a": ["{{open"]}})), "template.a[0]"),
        (merged(sample, json!({"filter": {"a": {"$in": 1}}})), "filter.a.$in"),
    ] {
        scene.api.post(PATH, request).await.expect_field(field);
    }

    let swelling = json!({"sample": {"data": "x".repeat(500_000)}, "template": vec!["{{data}}"; 400]});
    scene.api.post(PATH, swelling).await.expect_problem(413, "4 MiB");
    let wide: serde_json::Map<_, _> = (0..5000).map(|number| (number.to_string(), json!(1))).collect();
    let preview = scene.api.post(PATH, json!({"sample": {"data": wide}})).await.expect(200);
    assert_eq!(preview["paths"].as_array().unwrap().len(), 500);
}
