//! What the benchmark asks of Postgres directly.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use pombo_testkit::{Deployment, until_within};

const LAST_RESULTS_WITHIN: Duration = Duration::from_secs(60);

/// Each call has a connection of its own, so that none is open while Postgres is metered.
pub struct Database<'a>(pub(super) &'a Deployment);

impl Database<'_> {
    /// Runs `statement` in a transaction, which keeps its snapshot and its locks until the result is dropped.
    pub async fn open_transaction(&self, statement: &str) -> Result<impl Send + use<>> {
        let sql = self.0.sql().await;
        sql.batch_execute(&format!("BEGIN ISOLATION LEVEL REPEATABLE READ; {statement}")).await?;
        Ok(sql)
    }

    /// Whether no waiting delivery meets an SQL condition.
    pub async fn none_waits(&self, condition: &str) -> bool {
        let search = format!("SELECT FROM waiting WHERE {condition} LIMIT 1");
        self.0.sql().await.query(&search, &[]).await.is_ok_and(|rows| rows.is_empty())
    }

    /// Waits until no delivery of the tenants with this prefix could be sent again, and counts their logged attempts.
    pub async fn logged_attempts(&self, prefix: &str) -> Result<u64> {
        let theirs = format!("endpoint IN (SELECT key FROM endpoints WHERE starts_with(tenant, '{prefix}'))");
        let ended = async || self.none_waits(&theirs).await;
        until_within(LAST_RESULTS_WITHIN, "every delivery to be recorded", ended).await;
        self.number(&format!("SELECT count(*) FROM logged_attempts WHERE {theirs}")).await
    }

    pub async fn unpacked_events(&self) -> Result<u64> {
        self.number("SELECT count(*) FROM events").await
    }

    pub async fn ended_deliveries(&self) -> Result<u64> {
        self.number("SELECT count(*) FROM deliveries").await
    }

    /// The size of the tables and indexes, without the write-ahead log.
    pub async fn bytes(&self) -> Result<u64> {
        self.number("SELECT pg_database_size(current_database())").await
    }

    /// The size of each table with its TOAST, and of each index. Partitions count towards their parents.
    pub async fn bytes_by_relation(&self) -> Result<BTreeMap<String, u64>> {
        // A partition that retention drops meanwhile has no size.
        let sizes = "SELECT coalesce(pg_partition_root(id), id::regclass)::text, \
                            coalesce(sum(pg_table_size(id)), 0)::bigint \
                     FROM (SELECT relid FROM pg_stat_user_tables \
                           UNION ALL SELECT indexrelid FROM pg_stat_user_indexes) relations (id) \
                     GROUP BY 1";
        let rows = self.0.sql().await.query(sizes, &[]).await?;
        Ok(rows.iter().map(|row| (row.get(0), row.get::<_, i64>(1).unsigned_abs())).collect())
    }

    async fn number(&self, query: &str) -> Result<u64> {
        Ok(self.0.sql().await.query_one(query, &[]).await?.get::<_, i64>(0).unsigned_abs())
    }
}
