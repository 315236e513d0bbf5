//! What a run needs to know of packs, and the API does not tell.

use anyhow::Result;
use futures_util::future::join_all;
use pombo_testkit::eventually;

use super::fleet::{Fleet, Role};

/// Waits until all of a tenant's events are packed, and names the object that has the latest.
pub async fn latest_object(fleet: &Fleet, tenant: &str) -> Result<String> {
    let sql = fleet.deployment.sql().await;
    let latest = "SELECT object FROM packs WHERE tenant = $1 AND NOT EXISTS (SELECT FROM events WHERE tenant = $1) \
                  ORDER BY stamps[1] DESC LIMIT 1";
    let row =
        eventually("an event to be packed", async || sql.query_opt(latest, &[&tenant]).await.transpose());
    Ok(row.await?.try_get(0)?)
}

/// How many events are in no pack yet.
pub async fn unpacked(fleet: &Fleet) -> Result<u64> {
    let count = fleet.deployment.sql().await.query_one("SELECT count(*) FROM events", &[]).await?;
    Ok(count.get::<_, i64>(0).cast_unsigned())
}

/// How often the running workers have put a delivery off because its pack could not be read.
pub async fn failed_reads(fleet: &Fleet) -> f64 {
    let workers = fleet.processes(Role::Worker);
    let counts = workers.map(|worker| worker.metric("pombo_sends_put_off_total", &[("fault", "pack")]));
    join_all(counts).await.into_iter().flatten().sum()
}
