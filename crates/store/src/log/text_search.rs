//! Looks for text in a tenant's events, newest first.
//!
//! There is no index, which would slow intake and hold payloads' words in the clear. A search reads the events, a few
//! megabytes at a step, and decodes only those whose bytes have the text.

use std::sync::LazyLock;

use futures_util::future::join_all;
use pombo_core::keyring::is_sealed;
use pombo_core::search::{Excerpt, Needle};
use pombo_core::{Stamp, TenantId};
use pombo_tasks::Shares;
use tokio::sync::Semaphore;
use tokio_postgres::Row;

use crate::functions::with_schema;
use crate::payload::Payload;
use crate::{Db, Error, Result, Store};

const STEP_EVENTS: usize = 4000;
const STEP_PACKS: usize = 64;
const STEP_BYTES: i64 = 8 << 20;
const PREVIEW_CHARACTERS: usize = 200;

/// Searches take turns, step by step, so that together they use one core and one connection at most. The wait for a
/// bucket is outside any turn, and only a few steps may be in memory meanwhile.
static TURNS: Semaphore = Semaphore::const_new(1);
static STEPS: Semaphore = Semaphore::const_new(4);
/// A tenant has one step in line, however many searches it makes.
static STEPS_OF_TENANTS: LazyLock<Shares<TenantId>> = LazyLock::new(|| Shares::new(1));

pub struct TextSearch<'a> {
    pub tenant: &'a TenantId,
    pub needle: &'a Needle,
    pub takes_type: &'a (dyn Fn(&str) -> bool + Sync),
    /// The oldest stamp to look at.
    pub first: Stamp,
}

pub struct Hit {
    pub stamp: Stamp,
    pub excerpt: Excerpt,
    /// The start of the event's `data`. `None` if it is erased.
    pub preview: Option<String>,
}

#[derive(Default)]
pub struct Step {
    /// Newest first. With fewer than were wanted, these are all that the step covered.
    pub hits: Vec<Hit>,
    /// The oldest stamp that the step covered. `None` if nothing is older.
    pub reached: Option<Stamp>,
    /// How many events could not be read, because they or their packs are damaged or missing.
    pub unreadable: usize,
}

impl Store {
    /// Searches back from the stamp `last`, for one step or until it has `wanted` hits.
    pub async fn search_text(&self, search: &TextSearch<'_>, last: Stamp, wanted: usize) -> Result<Step> {
        let _own = STEPS_OF_TENANTS.take(search.tenant, 1).await;
        let _memory = STEPS.acquire().await;
        let turn = TURNS.acquire().await;
        let mut db = self.snapshot().await?;
        let (reached, loose, packs) = db.read_step(search, last).await?;
        db.commit().await?;
        drop(turn);
        let contents = join_all(packs.iter().map(|pack| self.sealed_content(pack, 0..u64::MAX))).await;

        let _turn = TURNS.acquire().await;
        let mut step = Step { reached, ..Step::default() };
        for row in loose.iter().filter(|row| (search.takes_type)(row.get("type"))) {
            if step.hits.len() == wanted {
                break;
            }
            match self.search_loose(search, row) {
                Ok(hit) => step.hits.extend(hit),
                Err(_) => step.unreadable += 1,
            }
        }
        let stamps = reached.unwrap_or(search.first)..=last;
        let mut packed_hits = Vec::new();
        for (pack, sealed) in packs.iter().zip(contents) {
            if packed_hits.len() >= wanted {
                break;
            }
            match sealed.and_then(|sealed| self.search_pack(search, pack, &sealed)) {
                Ok(hits) => packed_hits.extend(hits.into_iter().filter(|hit| stamps.contains(&hit.stamp))),
                Err(Error::Pack(_) | Error::Unreadable(_)) => {
                    step.unreadable += pack.get::<_, Vec<Stamp>>("stamps").len()
                }
                Err(error) => return Err(error),
            }
        }
        step.hits.extend(packed_hits);
        step.hits.sort_unstable_by_key(|hit| std::cmp::Reverse(hit.stamp));
        step.hits.truncate(wanted);
        Ok(step)
    }

    fn search_loose(&self, search: &TextSearch<'_>, row: &Row) -> Result<Option<Hit>> {
        let id: &str = row.get("id");
        if let Some(sealed) = row.get::<_, Option<&[u8]>>("data").filter(|data| is_sealed(data))
            && !search.needle.is_in(id)
            && !search.needle.is_in(self.keyring.open(search.tenant.as_str(), sealed)?)
        {
            return Ok(None);
        }
        let payload = Payload::read(row, search.tenant, &self.keyring)?;
        Ok(Hit::find(search.needle, row.get("stamp"), id, payload.as_ref()))
    }

    fn search_pack(&self, search: &TextSearch<'_>, pack: &Row, sealed: &[u8]) -> Result<Vec<Hit>> {
        let ids: Vec<&str> = pack.get("ids");
        let is_in_an_id = ids.iter().any(|id| search.needle.is_in(id));
        let payloads =
            self.open_chunks(search.tenant, sealed, |chunk| is_in_an_id || search.needle.is_in(chunk))?;
        if payloads.is_empty() && !is_in_an_id {
            return Ok(Vec::new());
        }
        let erased: Vec<Stamp> = pack.get("erased");
        let events =
            pack.get::<_, Vec<Stamp>>("stamps").into_iter().zip(ids).zip(pack.get::<_, Vec<&str>>("types"));
        let hits = events.filter(|(_, event_type)| (search.takes_type)(event_type)).filter_map(
            |((stamp, id), _)| {
                Hit::find(search.needle, stamp, id, payloads.get(&stamp).filter(|_| !erased.contains(&stamp)))
            },
        );
        Ok(hits.collect())
    }
}

impl Hit {
    fn find(needle: &Needle, stamp: Stamp, id: &str, payload: Option<&Payload>) -> Option<Self> {
        let in_payload = |payload: &Payload| {
            (needle.in_json("data", &payload.data))
                .or_else(|| needle.in_json("context", payload.context.as_ref()?))
                .or_else(|| needle.in_text("key", payload.key.as_ref()?))
                .or_else(|| payload.subjects.iter().find_map(|subject| needle.in_text("subjects", subject)))
                .or_else(|| payload.channels.iter().find_map(|channel| needle.in_text("channels", channel)))
        };
        let excerpt = payload.and_then(in_payload).or_else(|| needle.in_text("id", id))?;
        Some(Self::new(stamp, excerpt, payload))
    }

    pub fn new(stamp: Stamp, excerpt: Excerpt, payload: Option<&Payload>) -> Self {
        let preview = payload.map(|payload| payload.data.as_str().chars().take(PREVIEW_CHARACTERS).collect());
        Self { stamp, excerpt, preview }
    }
}

impl Db {
    /// How far back a step from `last` reaches, with its loose events and its packs, both newest first.
    async fn read_step(
        &mut self,
        search: &TextSearch<'_>,
        last: Stamp,
    ) -> Result<(Option<Stamp>, Vec<Row>, Vec<Row>)> {
        const LOOSE: &str = "FROM events WHERE tenant = $1 AND stamp BETWEEN $2 AND $3 ORDER BY stamp DESC";
        let packed = with_schema(
            "FROM packs WHERE tenant = $1 AND first <= $3
               AND last BETWEEN $2 AND (SELECT functions.last_pack_for(of_tenant => $1, stamp => $3))
             ORDER BY last DESC",
        );
        let tenant = search.tenant;
        let sql = format!(
            "SELECT stamp, coalesce(size, octet_length(data), 0)::bigint {LOOSE} LIMIT {STEP_EVENTS}"
        );
        let mut reached = reach(&self.all(&sql, &[tenant, &search.first, &last]).await?, STEP_EVENTS);
        let sql =
            format!("SELECT first, (SELECT sum(size) FROM unnest(sizes) size) {packed} LIMIT {STEP_PACKS}");
        let sizes = self.all(&sql, &[tenant, &reached.unwrap_or(search.first), &last]).await?;
        reached = reached.max(reach(&sizes, STEP_PACKS)).filter(|reached| *reached > search.first);

        let first = reached.unwrap_or(search.first);
        let loose = self.all(&format!("SELECT * {LOOSE}"), &[tenant, &first, &last]).await?;
        let sql = format!("SELECT stamps, ids, types, erased, object, content {packed}");
        Ok((reached, loose, self.all(&sql, &[tenant, &first, &last]).await?))
    }
}

/// Takes rows of a stamp and a size, and gives the stamp at which a step is full. `None` if they all fit.
fn reach(sizes: &[Row], most: usize) -> Option<Stamp> {
    let mut bytes = 0;
    let is_last = |(index, row): &(usize, &Row)| {
        bytes += row.get::<_, i64>(1);
        bytes >= STEP_BYTES || index + 1 == most
    };
    sizes.iter().enumerate().find(is_last).map(|(_, row)| row.get(0))
}
