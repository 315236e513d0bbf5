//! Times the API's list calls, with filters that match everything, one row and nothing.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use pombo_testkit::Api;
use serde_json::Value;

use super::load::EVENT_TYPE;

const REPEATS: usize = 11;

pub struct Call {
    pub name: &'static str,
    pub rows: usize,
    pub median: Duration,
    pub worst: Duration,
}

pub async fn time(api: &Api, tenant: &str) -> Result<Vec<Call>> {
    let get = async |path: &str| api.get(&format!("/v1/tenants/{tenant}/{path}")).await.expect(200);
    let text = |value: &Value| value.as_str().map(str::to_owned).context("a list lacks a field");
    let (events, deliveries) = (get("events").await, get("deliveries").await);
    let newest = &deliveries["data"][0];
    let (delivery, event, endpoint) =
        (text(&newest["id"])?, text(&newest["event_id"])?, text(&newest["endpoint_id"])?);
    let now = text(&events["data"][0]["created_at"])?;
    let earlier = humantime::format_rfc3339(humantime::parse_rfc3339(&now)? - Duration::from_secs(30));

    let paths = [
        ("events", "events".into()),
        ("events, next page", format!("events?cursor={}", text(&events["next"])?)),
        ("events of a common type", format!("events?type={EVENT_TYPE}")),
        ("events of an unused type", "events?type=order.canceled".into()),
        ("events until a time", format!("events?until={earlier}")),
        ("one event", format!("events/{event}")),
        ("deliveries", "deliveries".into()),
        ("deliveries, next page", format!("deliveries?cursor={}", text(&deliveries["next"])?)),
        ("deliveries to an endpoint", format!("deliveries?endpoint={endpoint}")),
        ("deliveries of an event", format!("deliveries?event={event}")),
        ("deliveries delivered", "deliveries?status=delivered".into()),
        ("deliveries exhausted", "deliveries?status=exhausted".into()),
        ("deliveries retrying", "deliveries?status=retrying".into()),
        ("deliveries until a time", format!("deliveries?until={earlier}")),
        ("one delivery", format!("deliveries/{delivery}")),
    ];
    let mut calls = Vec::new();
    for (name, path) in paths {
        let (mut times, mut rows) = (Vec::new(), 0);
        for _ in 0..REPEATS {
            let start = Instant::now();
            let page = get(&path).await;
            times.push(start.elapsed());
            rows = page["data"].as_array().map_or(1, Vec::len);
        }
        times.sort();
        calls.push(Call { name, rows, median: times[REPEATS / 2], worst: times[REPEATS - 1] });
    }
    Ok(calls)
}
