//! Where a delivery stands.

use pombo_core::delivery::{Cause, Status};
use pombo_core::{DeliveryKey, TenantId, Time};
use tokio_postgres::Row;

use crate::param::column;
use crate::{Db, Result};

/// The status of a row of `waiting`. A test event lies among the held rows, but nothing holds it back. So does a
/// retry that waits out its delay while the broker is away.
pub(super) const WAITING_STATUS: &str = "
    CASE WHEN failures > 0 AND due_at > now() THEN 'retrying' WHEN place = 'held' AND NOT manual THEN 'held'
         WHEN failures = 0 THEN 'pending' ELSE 'retrying' END";

pub struct LoggedDelivery {
    pub key: DeliveryKey,
    pub endpoint_id: String,
    pub event_id: String,
    pub event_type: String,
    pub status: Status,
    /// When its job is due, or the time that a held one waits for. `None` during an attempt.
    pub due_at: Option<Time>,
    /// Failed probes are left out.
    pub attempt_count: i64,
    pub last_status_code: Option<i16>,
    pub last_cause: Option<Cause>,
    /// The tenant's, to look up why it is held.
    pub version: i64,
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
            "SELECT k.endpoint, k.stamp, e.id AS endpoint_id, g.version, event.*, state.*, tried.*
             FROM unnest($2, $3) WITH ORDINALITY k (endpoint, stamp, n)
             JOIN endpoints e ON e.key = k.endpoint AND e.tenant = $1
             JOIN endpoint_gates g ON g.key = e.key,
             LATERAL (SELECT id AS event_id, type FROM events WHERE tenant = $1 AND stamp = k.stamp LIMIT 1) event,
             LATERAL (
                 SELECT {WAITING_STATUS} AS status,
                        CASE WHEN place IN ('live', 'bulk') OR place = 'held' AND due_at > now() THEN due_at END AS due_at
                 FROM waiting WHERE {SAME} AND resend = 0
                 UNION ALL SELECT status, NULL FROM deliveries WHERE {SAME} LIMIT 1) state,
             LATERAL (
                 SELECT count(*) FILTER (WHERE trigger <> 'probe' OR cause IS NULL) AS attempt_count,
                        (array_agg(status_code ORDER BY at DESC))[1] AS status_code,
                        (array_agg(cause ORDER BY at DESC))[1] AS cause
                 FROM attempts WHERE {SAME}) tried
             ORDER BY k.n"
        );
        let endpoints = column(keys, |key| key.endpoint);
        let stamps = column(keys, |key| key.stamp);
        Ok(self.all(&sql, &[tenant, &endpoints, &stamps]).await?.iter().map(delivery).collect())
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
        attempt_count: row.get("attempt_count"),
        last_status_code: row.get("status_code"),
        last_cause: row.get("cause"),
        version: row.get("version"),
    }
}
