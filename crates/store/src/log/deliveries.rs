//! Where a delivery stands.

use pombo_core::delivery::{Cause, Status};
use pombo_core::{DeliveryKey, TenantId, Time};
use tokio_postgres::Row;

use crate::functions::with_schema;
use crate::param::column;
use crate::waiting::status::{NEXT_ATTEMPT_AT, STATUS};
use crate::{Db, Result};

pub struct LoggedDelivery {
    pub key: DeliveryKey,
    pub endpoint_id: String,
    pub event_id: String,
    pub event_type: String,
    pub status: Status,
    /// When the delivery's job is due, or the time that a held delivery waits for. `None` during an attempt.
    pub due_at: Option<Time>,
    /// Any time that the delivery is held until is its event's own, and not one that a worker set.
    pub is_scheduled: bool,
    pub is_resending: bool,
    pub is_retracted: bool,
    /// Failed probes are left out.
    pub attempt_count: i64,
    pub last_status_code: Option<i16>,
    pub last_cause: Option<Cause>,
    /// With this version of the tenant, the caller can look up why the delivery is held.
    pub tenant_version: i64,
}

impl Db {
    /// Those of `keys` that are deliveries of the tenant, in the same order.
    pub async fn deliveries(
        &mut self,
        tenant: &TenantId,
        keys: &[DeliveryKey],
    ) -> Result<Vec<LoggedDelivery>> {
        const SAME: &str = "(endpoint, stamp) = (k.endpoint, k.stamp)";
        let sql = format!(
            "SELECT k.endpoint, k.stamp, e.id AS endpoint_id, v.version,
                    event.id AS event_id, event.type, event.retracted, state.*, tried.*,
                    EXISTS (SELECT FROM waiting WHERE {SAME} AND resend <> 0 OFFSET 0) AS is_resending
             FROM unnest($2, $3) WITH ORDINALITY k (endpoint, stamp, n)
             JOIN endpoints e ON e.key = k.endpoint AND e.tenant = $1
             JOIN functions.event_headers(of_tenant => $1, stamps => $3) event ON event.stamp = k.stamp
             CROSS JOIN functions.tenant_version(tenant => $1) v,
             LATERAL (
                 SELECT {STATUS} AS status, {NEXT_ATTEMPT_AT} AS due_at,
                        (generation = 0 OR event.deliver_at > now()) IS TRUE AS is_scheduled
                 FROM waiting WHERE {SAME} AND resend = 0
                 UNION ALL SELECT status, NULL, false FROM deliveries WHERE {SAME} LIMIT 1) state,
             LATERAL (
                 SELECT count(*) FILTER (WHERE trigger <> 'probe' OR cause IS NULL) AS attempt_count,
                        (array_agg(status_code ORDER BY at DESC))[1] AS status_code,
                        (array_agg(cause ORDER BY at DESC))[1] AS cause
                 FROM logged_attempts WHERE {SAME}) tried
             ORDER BY k.n"
        );
        let endpoints = column(keys, |key| key.endpoint);
        let stamps = column(keys, |key| key.stamp);
        Ok(self.all(&with_schema(&sql), &[tenant, &endpoints, &stamps]).await?.iter().map(delivery).collect())
    }
}

fn delivery(row: &Row) -> LoggedDelivery {
    LoggedDelivery {
        key: DeliveryKey { stamp: row.get("stamp"), endpoint: row.get("endpoint") },
        endpoint_id: row.get("endpoint_id"),
        event_id: row.get("event_id"),
        event_type: row.get("type"),
        status: row.get("status"),
        due_at: row.get("due_at"),
        is_scheduled: row.get("is_scheduled"),
        is_resending: row.get("is_resending"),
        is_retracted: row.get("retracted"),
        attempt_count: row.get("attempt_count"),
        last_status_code: row.get("status_code"),
        last_cause: row.get("cause"),
        tenant_version: row.get("version"),
    }
}
