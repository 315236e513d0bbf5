//! Gives back the space that packed events took in `events`.

use crate::{Db, Result};

/// An empty partition that takes no more than this is left as it is.
const SMALL_BYTES: i64 = 256 << 10;

impl Db {
    /// Vacuums the partitions of `events` that packing has left many dead rows in, since autovacuum comes by only once
    /// a minute. Postgres never shrinks an index, so a partition that ends up empty is made anew.
    pub async fn vacuum_packed_events(&mut self) -> Result<()> {
        // The second condition finds a partition that was emptied a few rows at a time, or that autovacuum came to first.
        // The count of live rows can stay a few hundred too high.
        let wasteful = format!(
            "SELECT inhrelid::regclass::text FROM pg_inherits, pg_stat_get_live_tuples(inhrelid) live
             WHERE inhparent = 'events'::regclass
               AND (pg_stat_get_dead_tuples(inhrelid) > live / 2 + 100
                    OR live <= 1000 AND pg_total_relation_size(inhrelid) > {SMALL_BYTES})"
        );
        self.allow_long_statements();
        for row in self.all(&wasteful, &[]).await? {
            let partition: &str = row.get(0);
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
}
