//! The partitions of the log: each covers one period, and retention drops them whole.

use std::time::Duration;

use pombo_core::Stamp;

use crate::{Db, Result, Store};

const PARTITIONED: [&str; 5] = ["events", "packs", "pack_types", "deliveries", "attempts"];
const LOCK: &str = "SELECT pg_advisory_xact_lock(hashtext('pombo.periods'))";

/// An event outlives the retention by at most this.
pub fn period_length(retention: Duration) -> Duration {
    (retention / 30).max(Duration::from_secs(5))
}

#[derive(Clone, Copy, Debug)]
pub struct Period {
    pub starts: Stamp,
    pub ends: Stamp,
}

impl Store {
    /// Makes sure that an event with this stamp has a partition.
    pub async fn open_period(&self, stamp: Stamp) -> Result<()> {
        if self.db().await?.period_of(stamp).await?.is_some() {
            return Ok(());
        }
        let mut db = self.begin().await?;
        db.script(LOCK).await?;
        let length = i64::try_from(period_length(db.retention().await?).as_nanos()).unwrap_or(i64::MAX);
        // Cut short by its neighbours, which may date from another retention.
        let sql = "
             INSERT INTO periods
             SELECT greatest($1 - $1 % $2, (SELECT max(ends) FROM periods WHERE ends <= $1)),
                    least($1 - $1 % $2 + $2, (SELECT min(starts) FROM periods WHERE starts > $1))
             WHERE NOT EXISTS (SELECT FROM periods WHERE starts <= $1 AND $1 < ends)
             RETURNING starts, ends";
        if let Some(row) = db.optional(sql, &[&stamp, &length]).await? {
            let (starts, ends): (i64, i64) = (row.get(0), row.get(1));
            for table in PARTITIONED {
                // Unlike CREATE TABLE … PARTITION OF, this does not stop writes to the parent.
                db.script(&format!(
                    "CREATE TABLE {table}_{starts} (LIKE {table} INCLUDING COMPRESSION INCLUDING CONSTRAINTS INCLUDING STORAGE)
                     WITH (toast_tuple_target = {});
                     ALTER TABLE {table} ATTACH PARTITION {table}_{starts} FOR VALUES FROM ({starts}) TO ({ends})",
                    // A loose payload that fits a page is written as one row, and not in pieces.
                    if table == "events" { 8160 } else { 2032 }
                ))
                .await?;
            }
        }
        db.commit().await
    }

    /// Oldest first.
    pub(crate) async fn periods(&self) -> Result<Vec<Period>> {
        self.periods_before(Stamp::MAX).await
    }

    /// The periods that ended before `cutoff`, oldest first.
    pub async fn periods_before(&self, cutoff: Stamp) -> Result<Vec<Period>> {
        let sql = "SELECT starts, ends FROM periods WHERE ends <= $1 ORDER BY starts";
        let rows = self.db().await?.all(sql, &[&cutoff]).await?;
        Ok(rows.iter().map(|row| Period { starts: row.get(0), ends: row.get(1) }).collect())
    }

    /// Frees the ids of a period's events, a batch at a time. Returns false if another process is doing it.
    pub async fn free_event_ids(&self, period: Period) -> Result<bool> {
        const BATCH: i64 = 2000;
        // `event_ids` has no index by time, which would slow intake, so the ids are found through their events.
        let sql = "
            WITH batch AS MATERIALIZED (
                (SELECT tenant, stamp, id FROM events
                 WHERE stamp >= $1 AND stamp < $2 AND (tenant, stamp) > ($3, $4) ORDER BY tenant, stamp LIMIT $5)
                UNION ALL
                (SELECT tenant, e.stamp, e.id FROM packs, unnest(stamps, ids) e (stamp, id)
                 WHERE last >= $1 AND last < $2 AND (tenant, last) > ($3, $4) AND (tenant, e.stamp) > ($3, $4)
                 ORDER BY tenant, last, e.stamp LIMIT $5)
                ORDER BY tenant, stamp LIMIT $5
            ), freed AS (
                DELETE FROM event_ids WHERE ctid = ANY (ARRAY(
                    SELECT found.ctid FROM batch b, LATERAL (
                        SELECT ctid FROM event_ids i WHERE (i.tenant, i.id, i.stamp) = (b.tenant, b.id, b.stamp) LIMIT 1) found))
            )
            UPDATE periods SET freed_tenant = last.tenant, freed_stamp = last.stamp
            FROM (SELECT tenant, stamp FROM batch ORDER BY tenant DESC, stamp DESC LIMIT 1) last WHERE starts = $1";
        loop {
            let mut db = self.begin().await?;
            db.keep_to_indexes().await?;
            // Postgres then sorts the packs' events a pack at a time, and stops at the batch's end.
            db.script("SET LOCAL enable_sort = off").await?;
            let lock =
                "SELECT freed_tenant, freed_stamp FROM periods WHERE starts = $1 FOR UPDATE SKIP LOCKED";
            let Some(row) = db.optional(lock, &[&period.starts]).await? else { return Ok(false) };
            let (tenant, stamp): (&str, Stamp) = (row.get(0), row.get(1));
            if db.execute(sql, &[&period.starts, &period.ends, &tenant, &stamp, &BATCH]).await? == 0 {
                return Ok(true);
            }
            db.commit().await?;
        }
    }

    /// Drops a period's events, packs, deliveries and attempts, once their ids are free. Returns false if the tables are in
    /// use, or another process is doing it.
    pub async fn drop_period(&self, period: Period) -> Result<bool> {
        let Stamp(starts) = period.starts;
        let mut db = self.begin().await?;
        db.allow_long_statements();
        let sql = "SELECT FROM periods WHERE starts = $1 FOR UPDATE SKIP LOCKED";
        if db.optional(sql, &[&starts]).await?.is_none() {
            return Ok(false);
        }
        db.execute("DELETE FROM periods WHERE starts = $1", &[&starts]).await?;
        db.list_stray_folder(period, self.bucket.is_some()).await?;
        let parents = PARTITIONED.map(|table| format!("ONLY {table}")).join(", ");
        let partitions = PARTITIONED.map(|table| format!("{table}_{starts}")).join(", ");
        // Writers queue behind the wait for this lock, so each wait is brief. The parents are locked in the order
        // in which writers take them.
        let drop = format!(
            "SAVEPOINT locking; SET LOCAL lock_timeout = '50ms'; SET LOCAL statement_timeout = 0;
             LOCK TABLE {parents}; DROP TABLE {partitions}"
        );
        for pause in pombo_tasks::backoff().take(8) {
            match db.script(&drop).await {
                Ok(()) => return db.commit().await.map(|()| true),
                Err(error) if error.is_lock_timeout() => db.script("ROLLBACK TO locking").await?,
                Err(error) => return Err(error),
            }
            tokio::time::sleep(pause).await;
        }
        Ok(false)
    }
}

impl Db {
    /// `None` if the period has been dropped.
    pub async fn period_of(&mut self, stamp: Stamp) -> Result<Option<Period>> {
        let row = self
            .optional("SELECT starts, ends FROM periods WHERE starts <= $1 AND $1 < ends", &[&stamp])
            .await?;
        Ok(row.map(|row| Period { starts: row.get(0), ends: row.get(1) }))
    }
}
