//! Makes packs of the loose events that are old enough.
//!
//! A full pack is made as soon as its events have the age. One that is not full waits until its oldest has twice the
//! age, so that a quiet tenant's events still share packs.

use std::time::Duration;

use pombo_core::{Stamp, TenantId, Time};
use tokio_postgres::Row;

use super::content::CHUNK_BYTES;
use super::pack::Pack;
use crate::events::EventHeader;
use crate::payload::Payload;
use crate::periods::Period;
use crate::{Db, Error, Result, Store};

/// Larger packs compress little better.
const PACK_EVENTS: usize = 128;
/// A pack in Postgres is read whole, and so is one chunk. One in a bucket is large enough for even the largest events
/// to share their row with dozens, and small enough to be made in memory.
const OBJECT_BYTES: usize = 32 * CHUNK_BYTES;
/// One turn of one tenant.
const TURN_EVENTS: usize = 16 * PACK_EVENTS;
const TURN_BYTES: usize = 8 * CHUNK_BYTES;

/// A tenant's loose events in one period, of which some are old enough.
pub struct LooseEvents {
    pub tenant: TenantId,
    period: Period,
    /// The first stamp that has not been looked at.
    next: Stamp,
}

/// The ages that decide what is packed, as stamps.
#[derive(Clone, Copy)]
struct Cutoffs {
    full: Stamp,
    partial: Stamp,
}

impl Cutoffs {
    fn now(pack_after: Duration) -> Self {
        let now = Time::now();
        Self { full: (now - pack_after).into(), partial: (now - 2 * pack_after).into() }
    }
}

impl Store {
    /// Each tenant and period that has events for a pack, oldest first.
    pub async fn packable_events(&self, pack_after: Duration) -> Result<Vec<LooseEvents>> {
        self.find_packable(Cutoffs::now(pack_after)).await
    }

    /// For how long the oldest loose event has been due to be packed, even in a pack that is not full.
    pub async fn packing_overdue(&self, pack_after: Duration) -> Result<Duration> {
        let partial = Cutoffs::now(pack_after).partial;
        let due = self.find_packable(Cutoffs { full: partial, partial }).await?;
        Ok(due.first().map_or(Duration::ZERO, |oldest| partial.time().since(oldest.next.time())))
    }

    /// Leaves out the tenants whose events only wait for a pack to fill, as most quiet tenants' do at any time. Events
    /// are counted and not weighed, so a few large ones wait as if their pack were not full.
    async fn find_packable(&self, cutoffs: Cutoffs) -> Result<Vec<LooseEvents>> {
        // The recursion skips from one tenant's oldest event to the next tenant's.
        let sql = "
            WITH RECURSIVE oldest (tenant, stamp) AS (
                SELECT '' COLLATE \"C\", 9223372036854775807
                UNION ALL
                SELECT next.* FROM oldest o, LATERAL (
                    SELECT tenant, stamp FROM events WHERE tenant > o.tenant AND stamp >= $1 AND stamp < $2
                    ORDER BY tenant, stamp LIMIT 1) next
            )
            SELECT tenant, stamp FROM oldest o
            WHERE stamp < $4 OR stamp < $3 AND EXISTS (
                SELECT FROM events WHERE tenant = o.tenant AND stamp >= $1 AND stamp < $3 OFFSET $5)
            ORDER BY stamp";
        let mut packable = Vec::new();
        for period in self.periods().await?.into_iter().filter(|period| period.starts < cutoffs.full) {
            let full = cutoffs.full.min(period.ends);
            let partial = if full == period.ends { full } else { cutoffs.partial };
            let mut db = self.snapshot().await?;
            let rows = db
                .all(sql, &[&period.starts, &period.ends, &full, &partial, &(PACK_EVENTS as i64 - 1)])
                .await?;
            db.commit().await?;
            packable.extend(rows.iter().map(|row| LooseEvents {
                tenant: row.get(0),
                period,
                next: row.get(1),
            }));
        }
        Ok(packable)
    }

    /// Takes one turn at packing these events. Returns whether another may find more.
    pub async fn pack_some(&self, loose: &mut LooseEvents, pack_after: Duration) -> Result<bool> {
        let Some(turn) = self.take_turn("pombo.packing", &loose.tenant).await? else { return Ok(false) };
        let cutoffs = Cutoffs::now(pack_after);
        let mut db = self.snapshot().await?;
        let mut sizes = db.loose_sizes(loose, cutoffs.full).await?;
        let Some((first, _)) = sizes.first().copied() else { return Ok(false) };
        let next_pack = db.next_pack(loose, first).await?;
        let enclosing = next_pack.filter(|next| next.first < first);
        if let Some(next) = next_pack {
            // These events committed after later ones were packed, and packs must not overlap.
            sizes.retain(|(stamp, _)| *stamp < enclosing.map_or(next.first, |pack| pack.last));
        }
        let is_closed = next_pack.is_some() || loose.period.ends <= cutoffs.full;
        let pack_bytes = if self.bucket.is_some() { OBJECT_BYTES } else { CHUNK_BYTES };
        let lengths = divide(&sizes, pack_bytes, |oldest| is_closed || oldest < cutoffs.partial);
        let Some(last) = sizes[..lengths.iter().sum()].last().map(|(stamp, _)| *stamp) else {
            return Ok(false);
        };
        let rows = db.loose_rows(&loose.tenant, first, last).await?;
        db.commit().await?;

        let packs = match enclosing {
            Some(enclosing) => match self.reopen_pack(&loose.tenant, enclosing.last).await {
                Ok(Some(pack)) => vec![self.fill(pack, &rows)],
                Ok(None) => return Ok(false),
                // The late events stay loose, and keep no later one from being packed.
                Err(error @ (Error::Pack(_) | Error::Unreadable(_))) => {
                    tracing::error!(%error, tenant = %loose.tenant, "could not add late events to a pack");
                    Vec::new()
                }
                Err(error) => return Err(error),
            },
            None => {
                let mut rest = &rows[..];
                let fill_next = |length: &usize| {
                    let rows = rest.split_off(..*length).unwrap_or_default();
                    self.fill(Pack::new(loose.tenant.clone(), &self.keyring), rows)
                };
                tokio::task::block_in_place(|| lengths.iter().map(fill_next).collect())
            }
        };
        drop(rows);
        if self.save_packs(packs.into_iter().filter(|pack| !pack.taken.is_empty()).collect()).await? {
            loose.next = Stamp(last.0 + 1);
        }
        turn.commit().await?;
        Ok(true)
    }

    /// An event whose payload cannot be read stays loose, and keeps no other from being packed.
    fn fill(&self, mut pack: Pack, rows: &[Row]) -> Pack {
        for row in rows {
            let header = EventHeader::from_row(row);
            match Payload::read(row, &header.tenant, &self.keyring) {
                Ok(payload) => pack.take(header, payload, &self.keyring),
                Err(error) => {
                    tracing::error!(%error, tenant = %header.tenant, event = header.id, "could not pack an event")
                }
            }
        }
        pack
    }
}

#[derive(Clone, Copy)]
struct PackRange {
    first: Stamp,
    last: Stamp,
}

impl Db {
    async fn loose_sizes(&mut self, loose: &LooseEvents, before: Stamp) -> Result<Vec<(Stamp, usize)>> {
        // `size` leaves out subjects, and `data` may be compressed.
        let sql = "SELECT stamp, greatest(size, octet_length(data) + coalesce(octet_length(context), 0), 0)
                   FROM events WHERE tenant = $1 AND stamp >= $2 AND stamp < $3 ORDER BY stamp LIMIT $4";
        let before = before.min(loose.period.ends);
        let rows = self.all(sql, &[&loose.tenant, &loose.next, &before, &(TURN_EVENTS as i64)]).await?;
        Ok(rows.iter().map(|row| (row.get(0), row.get::<_, i32>(1) as usize)).collect())
    }

    /// The period's first pack that ends after this stamp.
    async fn next_pack(&mut self, loose: &LooseEvents, stamp: Stamp) -> Result<Option<PackRange>> {
        let sql = "SELECT first, last FROM packs WHERE tenant = $1 AND last > $2 AND last < $3 ORDER BY last LIMIT 1";
        let row = self.optional(sql, &[&loose.tenant, &stamp, &loose.period.ends]).await?;
        Ok(row.map(|row| PackRange { first: row.get(0), last: row.get(1) }))
    }

    async fn loose_rows(&mut self, tenant: &TenantId, first: Stamp, last: Stamp) -> Result<Vec<Row>> {
        let sql = "SELECT * FROM events WHERE tenant = $1 AND stamp BETWEEN $2 AND $3 ORDER BY stamp";
        self.all(sql, &[tenant, &first, &last]).await
    }
}

/// How many of these events, by stamp and size, go into each pack of one turn. `may_be_partial` gets the oldest stamp
/// of a last pack that is not full.
fn divide(sizes: &[(Stamp, usize)], pack_bytes: usize, may_be_partial: impl Fn(Stamp) -> bool) -> Vec<usize> {
    let mut lengths = Vec::new();
    let mut turn_bytes = 0;
    let mut events = 0;
    let mut bytes = 0;
    for (_, size) in sizes {
        events += 1;
        bytes += size;
        if events == PACK_EVENTS || bytes >= pack_bytes {
            lengths.push(std::mem::take(&mut events));
            turn_bytes += std::mem::take(&mut bytes);
            if turn_bytes >= TURN_BYTES {
                return lengths;
            }
        }
    }
    // The events of a full turn may have more behind them.
    if events > 0 && sizes.len() < TURN_EVENTS && may_be_partial(sizes[sizes.len() - events].0) {
        lengths.push(events);
    }
    lengths
}

#[cfg(test)]
mod tests {
    use super::*;

    fn events(count: usize, size: usize) -> Vec<(Stamp, usize)> {
        (0..count).map(|number| (Stamp(number as i64), size)).collect()
    }

    #[test]
    fn a_pack_is_full_by_count_or_by_size_and_a_partial_one_waits_until_its_oldest_is_due() {
        assert_eq!(divide(&events(300, 1000), CHUNK_BYTES, |_| false), [128, 128]);
        assert_eq!(divide(&events(300, 1000), CHUNK_BYTES, |oldest| oldest == Stamp(256)), [128, 128, 44]);
        assert_eq!(divide(&events(5, 600_000), CHUNK_BYTES, |_| true), [2, 2, 1]);
        assert_eq!(divide(&events(100, 1 << 20), CHUNK_BYTES, |_| true), [1; 8]);
        assert_eq!(divide(&events(100, 1 << 20), OBJECT_BYTES, |_| true), [32]);
        assert_eq!(divide(&events(5, 1000), CHUNK_BYTES, |_| false), [0; 0]);
    }
}
