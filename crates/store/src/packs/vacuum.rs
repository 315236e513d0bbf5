//! Gives back the space that packed events took in `events`.

use crate::{Db, Result};

impl Db {
    /// Vacuums the partitions of `events` that packing has left many dead rows in, since autovacuum comes by only once
    /// a minute. Postgres never shrinks an index, so a partition that ends up empty is made anew.
    pub async fn vacuum_packed_events(&mut self) -> Result<()> {
        const PARTITIONS: &str =
            "SELECT inhrelid::regclass::text FROM pg_inherits WHERE inhparent = 'events'::regclass";
        let littered = format!(
            "{PARTITIONS} AND pg_stat_get_dead_tuples(inhrelid) > pg_stat_get_live_tuples(inhrelid) / 2 + 100"
        );
        self.allow_long_statements();
        for row in self.all(&littered, &[]).await? {
            let partition: &str = row.get(0);
            self.script(&format!("VACUUM (SKIP_LOCKED) {partition}")).await?;
            // A full vacuum stops writers, but with no page to copy it is over at once.
            let sql = "SELECT pg_relation_size($1::regclass) = 0 AND pg_total_relation_size($1::regclass) > 1 << 18";
            if self.one(sql, &[&partition]).await?.get(0) {
                self.script(&format!("VACUUM (FULL, SKIP_LOCKED) {partition}")).await?;
            }
        }
        Ok(())
    }
}
