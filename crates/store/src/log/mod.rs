//! The log as people use it: events, their deliveries, and each attempt.
//!
//! A delivery moves between `waiting` and `deliveries` while it is being read, so an answer that takes several
//! statements reads them from one [`Store::snapshot`].

mod attempts;
mod deliveries;
mod events;
mod ids;
mod search;
mod text_search;
mod walk;

pub use attempts::{FailedAttempt, LoggedAttempt, Revision};
pub use deliveries::LoggedDelivery;
pub use events::{EndpointAtEvent, EventDetails, EventSummary};
pub use search::{Found, Search};
pub use text_search::{Hit, TextSearch};
pub use walk::{Among, Walk};

use crate::{Db, Result, Store};

impl Store {
    /// A read-only transaction whose statements all see the same moment.
    pub async fn snapshot(&self) -> Result<Db> {
        let mut db = self.db().await?;
        db.begin("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY").await?;
        db.keep_to_indexes().await?;
        Ok(db)
    }
}

impl Db {
    /// For the rest of the transaction. A young partition has no statistics, and the estimate for thirty of them
    /// together is high enough to make Postgres compile a query that reads fifty rows.
    pub(crate) async fn keep_to_indexes(&mut self) -> Result<()> {
        self.script(
            "SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0;
             SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off",
        )
        .await
    }
}
