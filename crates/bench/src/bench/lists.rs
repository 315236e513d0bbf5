//! Times the API's list calls, with filters that match everything, one row and nothing, and the portal's main pages.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use pombo_testkit::Api;
use serde_json::Value;

use super::payload::EVENT_TYPE;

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
    let events = get("events").await;
    let deliveries = get("deliveries").await;
    let newest = &deliveries["data"][0];
    let delivery = text(&newest["id"])?;
    let event = text(&newest["event_id"])?;
    let endpoint = text(&newest["endpoint_id"])?;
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
    let pages = [
        ("portal: endpoints", String::new()),
        ("portal: an endpoint", format!("/endpoints/{endpoint}")),
        ("portal: its week, and failures", format!("/endpoints/{endpoint}?span=week&status=exhausted")),
        ("portal: its format", format!("/endpoints/{endpoint}/format")),
        ("portal: deliveries", "/deliveries".into()),
        ("portal: a delivery", format!("/deliveries/{delivery}")),
        ("portal: events", "/events".into()),
        ("portal: an event", format!("/events?id={event}")),
        ("portal: audit log", "/audit".into()),
    ];
    let paths = (paths.map(|(name, path)| (name, format!("/v1/tenants/{tenant}/{path}"))).into_iter())
        .chain(pages.map(|(name, path)| (name, format!("/portal/t/{tenant}{path}"))))
        .chain([("portal: the operator's overview", "/portal/fleet".into())]);
    let mut calls = Vec::new();
    for (name, path) in paths {
        calls.push(call(api, name, &path).await?);
    }
    Ok(calls)
}

async fn call(api: &Api, name: &'static str, path: &str) -> Result<Call> {
    let mut times = Vec::new();
    let mut rows = 0;
    for _ in 0..REPEATS {
        let start = Instant::now();
        let answer = api.get(path).await;
        times.push(start.elapsed());
        ensure!(answer.status == 200, "{path} answered {}", answer.status);
        rows = match serde_json::from_str::<Value>(&answer.text) {
            Ok(list) => list["data"].as_array().map_or(1, Vec::len),
            Err(_) => answer.text.matches("<tr>").count() - answer.text.matches("<thead>").count(),
        };
    }
    times.sort();
    Ok(Call { name, rows, median: times[REPEATS / 2], worst: times[REPEATS - 1] })
}
