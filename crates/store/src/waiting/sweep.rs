//! Holds the deliveries that nobody is looking after any more.

use pombo_core::Time;
use pombo_core::delivery::Place;
use pombo_core::job::Lane;

use crate::functions::with_schema;
use crate::{Db, Result};

pub struct Swept {
    pub deliveries: i64,
    /// Those of them that were not a pull endpoint's.
    pub lost: i64,
}

impl Db {
    /// Holds up to `most` deliveries whose jobs should have left the lane before `due_before`.
    pub async fn sweep_lost_jobs(&mut self, lane: Lane, due_before: Time, most: i32) -> Result<Swept> {
        let rows = self
            .call("sweep", &[("lost_from", &lane.place()), ("due_before", &due_before), ("most", &most)])
            .await?;
        Ok(Swept { deliveries: rows[0].get("swept"), lost: rows[0].get("lost") })
    }

    /// Holds up to `most` deliveries of each kind of lease, whose leases have run out.
    pub async fn sweep_expired_leases(&mut self, most: i32) -> Result<Swept> {
        let sql = with_schema(
            "SELECT sum(swept)::bigint, sum(lost)::bigint
             FROM unnest($1) place, functions.sweep(lost_from => place, due_before => now(), most => $2)",
        );
        let row = self.one(&sql, &[&vec![Place::Leased, Place::Paced], &most]).await?;
        Ok(Swept { deliveries: row.get(0), lost: row.get(1) })
    }
}
