//! How long the fleet keeps events. A process's setting can lengthen that, and only an operator's call shortens it.

use std::collections::BTreeMap;
use std::time::Duration;

use pombo_core::{Json, Stamp, Time, format_retention};

use crate::audit::NewAuditEntry;
use crate::{Db, Result};

pub const DEFAULT_RETENTION: Duration = Duration::from_hours(30 * 24);
/// Counting stops here, to keep the query short.
pub const MOST_COUNTED: i64 = 1_000_000;

/// What is older than some retention.
pub struct Older {
    /// Up to [`MOST_COUNTED`].
    pub events: i64,
    pub waiting_deliveries: i64,
    pub rejected_messages: i64,
    /// The end of the last period that holds such events. A period is dropped only as a whole.
    pub period_ends: Option<Time>,
}

fn whole_seconds(retention: Duration) -> i64 {
    retention.as_secs_f64().ceil() as i64
}

impl Db {
    /// Takes a starting process's setting, if it has one, and returns the retention that holds.
    pub async fn propose_retention(&mut self, setting: Option<Duration>) -> Result<Duration> {
        let sql = "UPDATE fleet SET retention_seconds = coalesce($1, $2)
                   WHERE retention_seconds IS NULL OR retention_seconds < $1";
        let previous: Option<i64> = self.one("SELECT retention_seconds FROM fleet", &[]).await?.get(0);
        let changed =
            self.execute(sql, &[&setting.map(whole_seconds), &whole_seconds(DEFAULT_RETENTION)]).await?;
        let retention = self.retention().await?;
        if let Some(previous) = previous.filter(|_| changed > 0) {
            let [previous, retention] =
                [Duration::from_secs(previous.unsigned_abs()), retention].map(format_retention);
            tracing::warn!(previous, retention, "POMBO_RETENTION has lengthened the fleet's retention");
            let detail = Some(Json::of(&BTreeMap::from([("previous", previous), ("retention", retention)])));
            self.audit(NewAuditEntry {
                tenant: None,
                actor: "pombo",
                action: "retention.changed",
                target: None,
                detail,
            })
            .await?;
        }
        Ok(retention)
    }

    pub async fn retention(&mut self) -> Result<Duration> {
        let seconds: Option<i64> = self.one("SELECT retention_seconds FROM fleet", &[]).await?.get(0);
        Ok(seconds.map_or(DEFAULT_RETENTION, |seconds| Duration::from_secs(seconds.unsigned_abs())))
    }

    pub async fn set_retention(&mut self, retention: Duration) -> Result<()> {
        self.execute("UPDATE fleet SET retention_seconds = $1", &[&whole_seconds(retention)]).await.map(drop)
    }

    pub async fn older_than(&mut self, cutoff: Time) -> Result<Older> {
        let sql = "SELECT (SELECT count(*) FROM (
                               SELECT FROM events WHERE stamp < $1
                               UNION ALL SELECT FROM packs, unnest(stamps) stamp WHERE first < $1 AND stamp < $1
                               LIMIT $3) counted),
                          (SELECT count(*) FROM waiting WHERE stamp < $1 AND resend = 0),
                          (SELECT count(*) FROM parked_messages WHERE reason IS NOT NULL AND parked_at < $2),
                          (SELECT max(ends) FROM periods WHERE starts < $1)";
        let row = self.one(sql, &[&Stamp::from(cutoff), &cutoff, &MOST_COUNTED]).await?;
        Ok(Older {
            events: row.get(0),
            waiting_deliveries: row.get(1),
            rejected_messages: row.get(2),
            period_ends: row.get::<_, Option<Stamp>>(3).map(Stamp::time),
        })
    }

    /// For how long the oldest period has been due to be dropped. Zero if it is not due.
    pub async fn retention_overdue_seconds(&mut self) -> Result<f64> {
        let sql = "SELECT greatest(0, date_part('epoch', now()) - retention_seconds - (SELECT min(ends) FROM periods) / 1e9)
                   FROM fleet";
        Ok(self.one(sql, &[]).await?.get(0))
    }
}
