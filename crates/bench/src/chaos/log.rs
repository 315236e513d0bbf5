//! Reads Pombo's own account of a run, through the API.

use std::collections::HashMap;
use std::future::ready;

use anyhow::{Context, Result};
use futures_util::{StreamExt, stream};
use pombo_testkit::Api;
use serde_json::Value;

use super::record::{Logged, Sent, TENANTS, data};

const UNFINISHED: [&str; 3] = ["pending", "retrying", "held"];
/// As many reads as the API lets one tenant make at a time.
const READS_AT_ONCE: usize = 3;

pub async fn is_settled(api: &Api) -> bool {
    for tenant in TENANTS {
        for status in UNFINISHED {
            let page = api.get(&format!("/v1/tenants/{tenant}/deliveries?limit=1&status={status}")).await;
            // After a failover, the API may be the last to find the new primary.
            if page.status == 503 || page.expect(200)["data"].get(0).is_some() {
                return false;
            }
        }
    }
    true
}

/// Each event's delivery, by the event's number.
pub async fn read(api: &Api) -> Result<HashMap<u64, Logged>> {
    let text = |value: &Value| value.as_str().map(str::to_owned).context("a delivery lacks a field");
    let mut log = HashMap::new();
    for tenant in TENANTS {
        let path = format!("/v1/tenants/{tenant}/deliveries");
        for delivery in api.list(&format!("{path}?limit=100")).await {
            let status = text(&delivery["status"])?;
            let mut failed_attempts = 0;
            if status != "delivered" || delivery["attempt_count"] != 1 {
                let detail = api.get(&format!("{path}/{}", text(&delivery["id"])?)).await.expect(200);
                let attempts = detail["attempts"].as_array().context("a delivery lacks its attempts")?;
                failed_attempts = attempts.iter().filter(|attempt| !attempt["cause"].is_null()).count();
            }
            log.insert(text(&delivery["event_id"])?.parse()?, Logged { status, failed_attempts });
        }
    }
    Ok(log)
}

/// Opens each event. Returns those that are not shown with the bytes that were published, and their answers' status.
pub async fn unopened(api: &Api, events: impl Iterator<Item = &Sent>) -> Vec<(u64, u16)> {
    let open = async |&Sent { number, endpoint, .. }: &Sent| {
        let answer = api.get(&format!("/v1/tenants/{}/events/{number}", endpoint.tenant())).await;
        (!answer.text.contains(&data(number))).then_some((number, answer.status))
    };
    stream::iter(events).map(open).buffered(READS_AT_ONCE).filter_map(ready).collect().await
}
