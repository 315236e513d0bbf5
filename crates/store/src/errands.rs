//! Occasional work that waits in Postgres. One query looks for all of its kinds, since a poll for each would be most of
//! what an idle process does.

use crate::{Result, Store};

/// The function `errands` gives these names.
#[derive(Clone, Copy, strum::AsRefStr)]
#[strum(serialize_all = "snake_case")]
pub enum Errand {
    Erasure,
    Notice,
    ParkedMessage,
    Purge,
    Replay,
    Retraction,
}

impl Store {
    /// Wakes this process's callers of [`Self::wait_for`], if there is work for them.
    pub async fn look_for_errands(&self) -> Result<()> {
        let rows = self.db().await?.call("errands", &[]).await?;
        self.observed.errands.send_replace(rows[0].get(0));
        Ok(())
    }

    /// Returns once the latest look has found such work, which another worker may since have done.
    pub async fn wait_for(&self, errand: Errand) {
        let is_waiting = |found: &Vec<String>| found.iter().any(|name| name == errand.as_ref());
        self.observed.errands.subscribe().wait_for(is_waiting).await.ok();
    }
}
