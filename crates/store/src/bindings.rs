//! The bindings that sources have, and used to have. The ingest process that started last decides.

use pombo_core::source::{Binding, SourceSettings};

use crate::{Db, Result};

impl Db {
    /// Makes these the source's bindings, and retires its others.
    pub async fn record_bindings(&mut self, source: &SourceSettings) -> Result<()> {
        let sql = "
            WITH retired AS (
                UPDATE source_bindings SET is_retired = true
                WHERE source = $1 AND (exchange <> $2 OR routing_key <> ALL ($3))
            )
            INSERT INTO source_bindings SELECT DISTINCT $1, $2, unnest($3), false
            ON CONFLICT (source, exchange, routing_key) DO UPDATE SET is_retired = false";
        self.execute(sql, &[&source.name, &source.exchange, &source.bindings]).await.map(drop)
    }

    /// The routing keys that the source is bound to now, on its exchange.
    pub async fn current_bindings(&mut self, source: &SourceSettings) -> Result<Vec<String>> {
        let sql =
            "SELECT routing_key FROM source_bindings WHERE (source, exchange) = ($1, $2) AND NOT is_retired";
        Ok(self.all(sql, &[&source.name, &source.exchange]).await?.iter().map(|row| row.get(0)).collect())
    }

    pub async fn retired_bindings(&mut self) -> Result<Vec<Binding>> {
        let rows = self
            .all("SELECT source, exchange, routing_key FROM source_bindings WHERE is_retired", &[])
            .await?;
        Ok(rows
            .iter()
            .map(|row| Binding { source: row.get(0), exchange: row.get(1), routing_key: row.get(2) })
            .collect())
    }

    /// The name of every source that has been in some process's settings, and has not been forgotten.
    pub async fn recorded_sources(&mut self) -> Result<Vec<String>> {
        let rows = self.all("SELECT DISTINCT source FROM source_bindings ORDER BY 1", &[]).await?;
        Ok(rows.iter().map(|row| row.get(0)).collect())
    }

    /// For a source whose queue is gone, and its bindings with it.
    pub async fn forget_source(&mut self, name: &str) -> Result<()> {
        self.execute("DELETE FROM source_bindings WHERE source = $1", &[&name]).await.map(drop)
    }
}
