//! The stable codes of problems.

use std::collections::BTreeSet;

use pombo_access::Code;
use serde_json::json;
use strum::VariantArray;

use crate::support::{Scene, endpoint_path, event};

#[test]
fn the_manual_lists_every_code_under_its_status() {
    let page = include_str!("../../../../../docs/api.md");
    let section = page.split("\n## ").find(|section| section.starts_with("Errors")).unwrap();
    let mut listed = BTreeSet::new();
    for row in section.lines().map(|line| Vec::from_iter(line.split('|').map(str::trim))) {
        if let [_, status, codes, ..] = row[..]
            && let Ok(status) = status.parse::<u16>()
        {
            listed.extend(codes.split(", ").map(|code| (status, code.trim_matches('`'))));
        }
    }
    assert_eq!(listed, Code::VARIANTS.iter().map(|code| (code.status().as_u16(), code.into())).collect());
}

#[tokio::test]
async fn a_refusal_has_its_code_wherever_it_is_made() {
    let scene = Scene::start().await;
    let api = &scene.api;
    let rotate = format!("{}/secret/rotate", endpoint_path(&scene.endpoint(json!({})).await));
    api.post(&rotate, json!({})).await.expect(200);
    api.put("/v1/event-types/order.paid", json!({"schema": {"required": ["order"]}})).await.expect(200);
    let https_only = scene.deployment.launch("api").without("POMBO_ALLOW_HTTP").start().await;
    let publisher = scene.key_of_acme("publisher").await;

    for (answer, code) in [
        (api.post_raw("/v1/events", "{").await, Code::Malformed),
        (api.get("/v1/tenants/%FF").await, Code::Malformed),
        (api.with_key("wrong").get("/v1/tenants").await, Code::Unauthorized),
        (api.post("/in/nobody", json!({})).await, Code::Unauthorized),
        (publisher.get("/v1/tenants").await, Code::Forbidden),
        (api.get("/v1/nothing").await, Code::NotFound),
        (api.get("/v1/events").await, Code::MethodNotAllowed),
        (api.delete("/v1/tenants").await, Code::MethodNotAllowed),
        (api.delete("/openapi.json").await, Code::MethodNotAllowed),
        (api.post(&rotate, json!({})).await, Code::OverlapRunning),
        (api.post_raw("/v1/events", " ".repeat((1 << 20) + 1)).await, Code::TooLarge),
        (api.get("/v1/tenants?limit=many").await, Code::Invalid),
        (api.get("/v1/tenants?page=2").await, Code::Invalid),
        (api.post("/v1/events", event("e1")).await, Code::SchemaMismatch),
        (api.post("/v1/events/batch", json!({"events": [event("e1")]})).await, Code::SchemaMismatch),
        (
            https_only.api().post("/v1/tenants/acme/endpoints", json!({"url": scene.receiver.url()})).await,
            Code::UrlNotAllowed,
        ),
    ] {
        answer.expect_problem(code.status().as_u16(), &format!(r#""code":"{}""#, <&str>::from(code)));
    }
}
