//! Finding events and deliveries, and counting attempts.

use pombo_testkit::{Receiver, eventually};
use serde_json::{Value, json};

use crate::support::{Scene, delivery_path, endpoint_path, event, merged, text};
use crate::traffic::wait_for_many;

/// One field of each item of a list of `acme`'s, which is read two items at a time.
async fn column(scene: &Scene, list: &str, query: &str, field: &str) -> Vec<String> {
    let items = scene.api.list(&format!("/v1/tenants/acme/{list}?limit=2&{query}")).await;
    items.iter().map(|item| text(&item[field]).to_owned()).collect()
}

#[tokio::test]
async fn every_filter_narrows_both_lists_across_their_pages() {
    let scene = Scene::start().await;
    let broken = Receiver::start().await.scripted([500]);
    let all = scene.endpoint(json!({})).await;
    let failing =
        scene.endpoint(json!({"url": broken.url(), "profile": "papeador", "event_types": ["odd"]})).await;
    scene.endpoint(json!({"paused": true, "event_types": ["odd"]})).await;
    for (number, event_type) in (1..).zip(["odd", "even", "odd", "even", "odd"]) {
        scene.api.send(merged(event(&number.to_string()), json!({"type": event_type}))).await;
        // Times are shown to the millisecond, and this takes longer.
        wait_for_many(&scene.api, "delivered", number).await;
    }
    scene.api.send(merged(event("6"), json!({"tenant": "other"}))).await;
    // In this order, since a job that starts late is held for a moment too.
    for status in ["retrying", "held"] {
        wait_for_many(&scene.api, status, 3).await;
    }
    let third = scene.api.get("/v1/tenants/acme/events/3").await.expect(200);
    let third = text(&third["accepted_at"]);
    let all = text(&all["id"]);
    let failing = text(&failing["id"]);

    let cases = [
        (String::new(), "54321", "55543332111"),
        ("type=even".into(), "42", "42"),
        ("type=odd".into(), "531", "555333111"),
        ("event=3".into(), "3", "333"),
        ("id=6".into(), "", ""),
        ("status=retrying".into(), "531", "531"),
        ("status=held".into(), "531", "531"),
        ("status=delivered&type=even".into(), "42", "42"),
        ("status=exhausted".into(), "", ""),
        (format!("endpoint={all}"), "54321", "54321"),
        (format!("endpoint={failing}&type=even"), "", ""),
        ("endpoint=unknown".into(), "", ""),
        (format!("since={third}"), "543", "5554333"),
        (format!("until={third}"), "21", "2111"),
    ];
    for (query, events, deliveries) in cases {
        assert_eq!(column(&scene, "events", &query, "id").await.concat(), events, "{query}");
        assert_eq!(column(&scene, "deliveries", &query, "event_id").await.concat(), deliveries, "{query}");
    }
    for (field, value) in [("status", "lost"), ("since", "yesterday"), ("cursor", "x"), ("type", "a%00b")] {
        scene.api.get(&format!("/v1/tenants/acme/deliveries?{field}={value}")).await.expect_field(field);
    }
}

#[tokio::test]
async fn a_page_stays_in_place_while_events_arrive_and_deliveries_end() {
    let scene = Scene::start().await;
    let endpoint = scene.endpoint(json!({"paused": true})).await;
    for id in ["1", "2", "3", "4"] {
        scene.api.send(event(id)).await;
    }
    let first = scene.api.get("/v1/tenants/acme/deliveries?limit=2").await.expect(200);

    scene.api.send(event("5")).await;
    scene.api.patch(&endpoint_path(&endpoint), json!({"paused": false})).await.expect(200);
    scene.delivered("2").await;

    let rest = format!("cursor={}", text(&first["next"]));
    assert_eq!(column(&scene, "deliveries", &rest, "event_id").await, ["2", "1"]);
    let elsewhere = delivery_path(&first["data"][0]).replace("/acme/", "/other/");
    scene.api.get(&elsewhere).await.expect(404);
    scene.api.post(&format!("{elsewhere}/resend"), json!({})).await.expect(404);
}

#[tokio::test]
async fn a_search_that_stops_early_goes_on_from_its_cursor_and_misses_nothing() {
    let scene = Scene::start().await;
    let endpoint = scene.endpoint(json!({"paused": true, "filter": {"dados": "wanted"}})).await;
    let made = |n: usize| {
        let (event_type, data) = match n {
            _ if n % 4000 == 1 => ("searched", "wanted"),
            _ if n.is_multiple_of(2) => ("searched", "unwanted"),
            _ => ("other", "wanted"),
        };
        merged(event(&n.to_string()), json!({"type": event_type, "data": data}))
    };
    for batch in 0..7 {
        let events: Value = (batch * 1000..(batch + 1) * 1000).map(made).collect();
        scene.api.post("/v1/events/batch", json!({"events": events})).await.expect(202);
    }

    let query = format!("type=searched&endpoint={}", text(&endpoint["id"]));
    let first = scene.api.get(&format!("/v1/tenants/acme/deliveries?{query}")).await.expect(200);
    assert!(first["data"].as_array().unwrap().len() == 1 && first["next"].is_string(), "{first}");
    assert_eq!(column(&scene, "deliveries", &query, "event_id").await, ["4001", "1"]);
    assert_eq!(column(&scene, "events", &query, "id").await, ["4001", "1"]);
}

#[tokio::test]
async fn stats_count_an_endpoints_attempts_over_time() {
    let scene = Scene::start().await;
    scene.receiver.answer(|request| if request.number == 1 { 500 } else { 200 });
    let endpoint = scene.endpoint(json!({})).await;
    let idle = scene.endpoint(json!({"event_types": ["never"]})).await;
    for id in ["e1", "e2", "e3"] {
        scene.api.send(event(id)).await;
    }

    let path = format!("{}/stats", endpoint_path(&endpoint));
    let stats = eventually("the attempts to be counted", async || {
        Some(scene.api.get(&path).await.expect(200)).filter(|stats| stats["succeeded"] == 3)
    })
    .await;

    assert_eq!([&stats["failed"], &stats["success_rate"]], [&json!(1), &json!(0.75)]);
    assert!(stats["mean_ms"].as_f64().unwrap() <= stats["max_ms"].as_f64().unwrap());
    let buckets = stats["buckets"].as_array().unwrap();
    assert_eq!((buckets.len(), &buckets[0]["success_rate"]), (25, &Value::Null));
    assert_eq!(buckets.iter().map(|bucket| bucket["succeeded"].as_i64().unwrap()).sum::<i64>(), 3);
    let summary = scene.api.get("/v1/tenants/acme/stats").await.expect(200);
    let row =
        |index: usize| ["endpoint_id", "succeeded"].map(|field| summary["endpoints"][index][field].clone());
    assert_eq!(json!([row(0), row(1)]), json!([[idle["id"], 0], [endpoint["id"], 3]]));
    scene.api.get(&format!("{path}?since=2020-01-01T00:00:00Z")).await.expect_field("bucket_minutes");
}

#[tokio::test]
async fn a_misspelt_filter_is_refused_with_the_names_that_exist() {
    let answer = Scene::start().await.api.get("/v1/tenants/acme/deliveries?event_id=e1").await;
    answer.expect_field("event_id");
    answer.expect_problem(422, "endpoint");
}
