//! Lists as CSV.

use pombo_testkit::{Answer, Api};
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Scene, event};

async fn as_csv(api: &Api, path: &str) -> Answer {
    Answer::to(api.request(Method::GET, path).header("Accept", "text/csv")).await
}

#[tokio::test]
async fn a_list_comes_whole_and_its_text_stays_text() {
    let scene = Scene::start().await;
    let api = &scene.api;
    scene
        .endpoint(json!({"description": "=cmd|' /C calc'!A0, \"Conceição\"\nsecond line", "paused": true}))
        .await;
    for batch in [0..1000, 1000..1100] {
        let events: Value = batch.map(|number| event(&format!("0{number}"))).collect();
        api.post("/v1/events/batch", json!({"events": events})).await.expect(202);
    }

    let events = as_csv(api, "/v1/tenants/acme/events?type=order.*&limit=5").await;
    assert_eq!(events.headers["content-type"], "text/csv; charset=utf-8");
    let lines = Vec::from_iter(events.text.split_terminator("\r\n"));
    assert_eq!(lines.len(), 1101);
    assert!(lines[0].starts_with("\u{feff}id,type,created_at,"), "{}", lines[0]);
    assert!(lines[1].starts_with("'01099,order.paid,") && lines[1100].starts_with("'00,"));

    let endpoints = as_csv(api, "/v1/tenants/acme/endpoints").await.text;
    assert!(endpoints.contains(",\"'=cmd|' /C calc'!A0, \"\"Conceição\"\"\nsecond line\","), "{endpoints}");
    as_csv(api, "/v1/tenants/acme/events?status=lost").await.expect_field("status");
    as_csv(&scene.key_of_acme("viewer").await, "/v1/tenants").await.expect(403);
}

#[tokio::test]
async fn every_call_that_takes_a_cursor_offers_csv_but_for_the_export_whose_lines_differ() {
    let document = Scene::start().await.api.get("/openapi.json").await.expect(200);
    let paths = document["paths"].as_object().unwrap();
    let lists = Vec::from_iter(
        paths.iter().filter(|(_, item)| item["get"]["parameters"].to_string().contains("cursor")),
    );

    assert!(lists.len() > 10);
    for (path, item) in lists {
        let offers_csv = item["get"]["responses"]["200"]["description"].to_string().contains("text/csv");
        assert_eq!(offers_csv, path != "/v1/export", "{path}");
    }
}
