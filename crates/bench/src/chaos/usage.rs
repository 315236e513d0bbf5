//! Counts the run's events, deliveries and attempts twice: by the usage, and by the log's own rows.

use anyhow::Result;
use pombo_testkit::Api;

use super::fleet::Fleet;

pub async fn reported(api: &Api) -> [i64; 3] {
    let days = api.list("/v1/usage").await;
    ["events", "deliveries", "attempts"].map(|name| days.iter().filter_map(|day| day[name].as_i64()).sum())
}

pub async fn logged(fleet: &Fleet) -> Result<[i64; 3]> {
    let sql = "SELECT (SELECT count(*) FROM (SELECT tenant FROM events UNION ALL SELECT tenant FROM packs, unnest(stamps)) e
                       WHERE tenant <> '_platform'),
                      (SELECT count(*) FROM deliveries) + (SELECT count(*) FROM waiting),
                      (SELECT count(*) FROM logged_attempts)";
    let row = fleet.deployment.sql().await.query_one(sql, &[]).await?;
    Ok([0, 1, 2].map(|column| row.get(column)))
}
