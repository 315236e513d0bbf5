//! Packs the events that are old enough. Tenants take turns, so a busy one keeps no other's events loose.

use std::time::{Duration, Instant};

use pombo_store::{Error, Store};
use tokio_util::sync::CancellationToken;

/// A search for events to pack reads a row of every tenant, so searches are seldom.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
/// A round ends this long after each tenant's first turn, also if events are left, so that other tenants are found and
/// space is reused.
const LONGEST_ROUND: Duration = Duration::from_secs(10);

pub async fn run(store: Store, pack_after: Duration, stop: CancellationToken) {
    let pause = (pack_after / 4).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
    pombo_tasks::every("pack events", pause, &stop, || async {
        loop {
            let has_more = pack_round(&store, pack_after).await?;
            // A server's `statement_timeout` can end each vacuum. Packing goes on, and autovacuum follows.
            if let Err(error) = store.db().await?.vacuum_packed_events().await {
                tracing::warn!(%error, "could not vacuum after packing");
            }
            if !has_more {
                return Ok::<_, Error>(());
            }
        }
    })
    .await;
}

/// Gives each tenant at least one turn. Returns whether events are left.
async fn pack_round(store: &Store, pack_after: Duration) -> Result<bool, Error> {
    let mut turns = store.packable_events(pack_after).await?;
    let mut first_turns_ended = None;
    while !turns.is_empty() {
        let mut unfinished = Vec::new();
        for mut loose in turns {
            match store.pack_some(&mut loose, pack_after).await {
                Ok(true) => unfinished.push(loose),
                Ok(false) => {}
                Err(error) if error.is_outage() || matches!(error, Error::Bucket(_)) => return Err(error),
                Err(error) => {
                    tracing::error!(%error, tenant = %loose.tenant, "could not pack a tenant's events")
                }
            }
        }
        turns = unfinished;
        if first_turns_ended.get_or_insert_with(Instant::now).elapsed() > LONGEST_ROUND {
            break;
        }
    }
    Ok(!turns.is_empty())
}
