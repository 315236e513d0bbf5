//! What the database decides for every process: the time, the retention, the keys, and which builds may run.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use pombo_core::clock;

use crate::data_keys::{CURRENT_KEY, NEWEST_KEY};
use crate::param::column;
use crate::schema::migrations::{MIGRATIONS, too_new};
use crate::{Result, Store};

/// A server that takes longer over so small a query may be gone, and a new connection finds its successor.
const ANSWER_WITHIN: Duration = Duration::from_secs(2);
/// How long a refused write counts against the server, unless a later one succeeds.
const REFUSAL_LASTS: Duration = Duration::from_secs(15);

impl Store {
    /// Reads the clock, the retention and any new key, for this process to follow. Fails with [`crate::Error::Unsuitable`] once a
    /// later release has migrated the schema past this one.
    pub async fn observe_fleet(&self) -> Result<()> {
        let sql = format!("SELECT clock_timestamp() AS now, retention_seconds,
                          {CURRENT_KEY} AS current_key, {NEWEST_KEY} AS newest_key,
                          current_setting('transaction_read_only')::boolean AS is_read_only,
                          ARRAY(SELECT name FROM migrations WHERE NOT allows_older AND name <> ALL ($1)) AS too_new
                   FROM fleet");
        let mut db = self.db().await?;
        db.timeout = ANSWER_WITHIN;
        let asked = Instant::now();
        let row = match db.one(&sql, &[&column(MIGRATIONS, |known| known.name)]).await {
            Ok(row) => row,
            Err(error) if error.is_outage() => return Err(error),
            // The later release may have changed what this very query reads.
            Err(error) => return db.pending_migrations().await.and(Err(error)),
        };
        clock::follow(row.get("now"), asked);
        let retention: Option<i64> = row.get("retention_seconds");
        self.observed.retention_seconds.store(retention.unwrap_or_default().unsigned_abs(), Relaxed);

        let lacks_key = row.get::<_, Option<_>>("newest_key").is_some_and(|id| !self.keyring.has(id));
        if lacks_key || row.get::<_, Option<_>>("current_key") != Some(self.keyring.current()) {
            db.read_keys().await?;
        }

        let is_read_only = row.get("is_read_only");
        self.observed.is_read_only.store(is_read_only, Relaxed);
        if is_read_only {
            // The primary may be elsewhere by now.
            db.close_after_use();
        }
        let unknown: Vec<String> = row.get("too_new");
        if unknown.is_empty() { Ok(()) } else { Err(too_new(&unknown)) }
    }

    /// The fleet's retention, as of the last [`Self::observe_fleet`].
    pub fn retention(&self) -> Duration {
        Duration::from_secs(self.observed.retention_seconds.load(Relaxed))
    }

    /// Why Postgres takes no writes, if that is known to be so.
    pub fn why_unwritable(&self) -> Option<String> {
        if self.observed.is_read_only.load(Relaxed) {
            return Some("Postgres is read-only".to_owned());
        }
        let refusal = self.observed.last_refusal.lock().clone();
        refusal.filter(|(at, _)| at.elapsed() < REFUSAL_LASTS).map(|(_, cause)| cause)
    }

    /// How many of this process's statements Postgres has refused for taking no writes.
    pub fn refused_writes(&self) -> u64 {
        self.observed.refusals.load(Relaxed)
    }
}
