//! Holds the deliveries that nobody is looking after any more.

use pombo_core::Time;
use pombo_core::delivery::Place;
use pombo_core::job::Lane;

use crate::functions::with_schema;
use crate::{Db, Result};

impl Db {
    /// Holds up to `most` deliveries whose jobs should have left the lane before `due_before`. Returns how many.
    pub async fn sweep_lost_jobs(&mut self, lane: Lane, due_before: Time, most: i32) -> Result<i64> {
        let rows = self
            .call("sweep", &[("lost_from", &lane.place()), ("due_before", &due_before), ("most", &most)])
            .await?;
        Ok(rows[0].get(0))
    }

    /// Holds up to `most` deliveries of each kind of lease, whose leases have run out. Returns how many.
    pub async fn sweep_expired_leases(&mut self, most: i32) -> Result<i64> {
        let sql = with_schema(
            "SELECT sum(functions.sweep(lost_from => place, due_before => now(), most => $2))::bigint
             FROM unnest($1) place",
        );
        Ok(self.one(&sql, &[&vec![Place::Leased, Place::Paced], &most]).await?.get(0))
    }
}
