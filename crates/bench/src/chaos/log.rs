//! Reads Pombo's own account of a run, through the API.

use std::collections::HashMap;

use anyhow::{Context, Result};
use pombo_testkit::Api;
use serde_json::Value;

use super::record::Logged;
use super::traffic::TENANT;

const UNFINISHED: [&str; 3] = ["pending", "retrying", "held"];

pub async fn is_settled(api: &Api) -> bool {
    for status in UNFINISHED {
        let page = api.get(&format!("/v1/tenants/{TENANT}/deliveries?limit=1&status={status}")).await;
        // After a failover, the API may be the last to find the new primary.
        if page.status == 503 || page.expect(200)["data"].get(0).is_some() {
            return false;
        }
    }
    true
}

/// Each event's delivery, by the event's number.
pub async fn read(api: &Api) -> Result<HashMap<u64, Logged>> {
    let path = format!("/v1/tenants/{TENANT}/deliveries");
    let text = |value: &Value| value.as_str().map(str::to_owned).context("a delivery lacks a field");
    let mut log = HashMap::new();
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
    Ok(log)
}
