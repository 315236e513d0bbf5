//! Gives back the space that packed events took in `events`.

use crate::{Db, Result};

/// An empty partition that takes no more than this is left as it is.
const SMALL_BYTES: i64 = 256 << 10;

impl Db {
    /// Vacuums the partitions of `events` that packing has left many dead rows in, since autovacuum comes by only once
    /// a minute. Postgres never shrinks an index, so a partition that ends up empty is made anew.
    pub async fn vacuum_packed_events(&mut self) -> Result<()> {
        let sql = "SELECT inhrelid::regclass::text AS partition,
                          pg_stat_get_dead_tuples(inhrelid) > pg_stat_get_live_tuples(inhrelid) / 2 + 100 AS has_many_dead
                   FROM pg_inherits WHERE inhparent = 'events'::regclass AND pg_total_relation_size(inhrelid) > $1";
        self.allow_long_statements();
        for row in self.all(sql, &[&SMALL_BYTES]).await? {
            let partition: &str = row.get("partition");
            if !(row.get("has_many_dead") || self.is_empty(partition).await?) {
                continue;
            }
            self.script(&format!("VACUUM (SKIP_LOCKED) {partition}")).await?;
            // A full vacuum stops writers, but with no page to copy it is over at once.
            let sql =
                "SELECT pg_relation_size($1::regclass) = 0 AND pg_total_relation_size($1::regclass) > $2";
            if self.one(sql, &[&partition, &SMALL_BYTES]).await?.get(0) {
                self.script(&format!("VACUUM (FULL, SKIP_LOCKED) {partition}")).await?;
            }
        }
        Ok(())
    }

    /// Asks the key's index. Postgres's count of live rows is an estimate, which can stay high in an empty table.
    async fn is_empty(&mut self, partition: &str) -> Result<bool> {
        let sql = format!("SELECT FROM {partition} ORDER BY tenant, stamp LIMIT 1");
        Ok(self.optional(&sql, &[]).await?.is_none())
    }
}
