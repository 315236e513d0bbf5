//! A pack in memory, and as a row of `packs`.

use std::collections::{BTreeMap, BTreeSet};

use pombo_core::keyring::Keyring;
use pombo_core::{Stamp, TenantId, Time};

use super::content::Content;
use crate::events::{EventHeader, data_hash};
use crate::param::column;
use crate::payload::Payload;
use crate::{Db, Result, Store};

pub(super) struct Pack {
    pub tenant: TenantId,
    /// The revision of the stored pack that this one replaces. `None` for a new pack.
    pub replaces: Option<i32>,
    pub entries: BTreeMap<Stamp, Entry>,
    pub content: Content,
    /// The loose events that this pack takes, each with whether it was erased when it was read.
    pub taken: Vec<(Stamp, bool)>,
}

/// What a pack's row says of one event.
pub(super) struct Entry {
    id: String,
    event_type: String,
    created_at: Time,
    deliver_at: Option<Time>,
    /// `None` once the event is erased.
    traits: Option<PayloadTraits>,
}

/// What can be asked of a payload without reading its pack.
struct PayloadTraits {
    size: i32,
    data_hash: i64,
    subject_hashes: Vec<i64>,
}

/// Where a pack's sealed content is kept.
pub(super) enum Home {
    Row(Vec<u8>),
    Object { name: String, chunk_starts: Vec<(Stamp, i32)> },
}

impl Pack {
    pub fn new(tenant: TenantId, keyring: &Keyring) -> Self {
        let content = Content { key: keyring.current(), payloads: BTreeMap::new() };
        Self { tenant, replaces: None, entries: BTreeMap::new(), content, taken: Vec::new() }
    }

    pub fn first(&self) -> Stamp {
        *self.entries.keys().next().expect("a pack has an event")
    }

    pub fn last(&self) -> Stamp {
        *self.entries.keys().next_back().expect("a pack has an event")
    }

    /// Adds a loose event. An erased one has no payload.
    pub fn take(&mut self, header: EventHeader, payload: Option<Payload>, keyring: &Keyring) {
        let EventHeader { tenant, stamp, id, event_type, created_at, deliver_at } = header;
        let traits = payload.as_ref().map(|payload| PayloadTraits {
            size: payload.size() as i32,
            data_hash: data_hash(keyring, &tenant, &payload.data, &payload.channels),
            subject_hashes: column(&payload.subjects, |subject| keyring.hash(tenant.as_str(), subject)),
        });
        self.taken.push((stamp, payload.is_none()));
        self.entries.insert(stamp, Entry { id, event_type, created_at, deliver_at, traits });
        self.content.payloads.extend(payload.map(|payload| (stamp, payload)));
    }
}

impl Store {
    /// Reads a stored pack in order to write it again, and leaves out what is erased. `None` if the pack is gone.
    pub(super) async fn reopen_pack(&self, tenant: &TenantId, last: Stamp) -> Result<Option<Pack>> {
        let Some((revision, entries)) = self.db().await?.read_entries(tenant, last).await? else {
            return Ok(None);
        };
        let mut pack = Pack { replaces: Some(revision), entries, ..Pack::new(tenant.clone(), &self.keyring) };
        // A pack of which nothing is left can be scrubbed also if its object is lost.
        if pack.entries.values().any(|entry| entry.traits.is_some()) {
            let Some(content) = self.read_content(tenant, last, None).await? else { return Ok(None) };
            pack.content = content;
            let is_kept = |stamp: &Stamp| pack.entries.get(stamp).is_some_and(|entry| entry.traits.is_some());
            pack.content.payloads.retain(|stamp, _| is_kept(stamp));
        }
        Ok(Some(pack))
    }
}

impl Db {
    async fn read_entries(
        &mut self,
        tenant: &TenantId,
        last: Stamp,
    ) -> Result<Option<(i32, BTreeMap<Stamp, Entry>)>> {
        let sql = "
            SELECT p.revision, e.*, e.stamp = ANY (p.erased) AS is_erased, s.hashes
            FROM packs p
            CROSS JOIN unnest(p.stamps, p.ids, p.types, p.created_ats, p.deliver_ats, p.sizes, p.data_hashes)
                e (stamp, id, type, created_at, deliver_at, size, data_hash)
            LEFT JOIN LATERAL (
                SELECT stamp, array_agg(hash) AS hashes FROM unnest(p.subjects, p.subject_stamps) s (hash, stamp)
                GROUP BY stamp) s USING (stamp)
            WHERE p.tenant = $1 AND p.last = $2";
        let rows = self.all(sql, &[tenant, &last]).await?;
        let entries = rows.iter().map(|row| {
            let traits = (!row.get::<_, bool>("is_erased")).then(|| PayloadTraits {
                size: row.get("size"),
                data_hash: row.get("data_hash"),
                subject_hashes: row.get::<_, Option<_>>("hashes").unwrap_or_default(),
            });
            let entry = Entry {
                id: row.get("id"),
                event_type: row.get("type"),
                created_at: row.get("created_at"),
                deliver_at: row.get("deliver_at"),
                traits,
            };
            (row.get("stamp"), entry)
        });
        Ok(rows.first().map(|any| (any.get("revision"), entries.collect())))
    }

    pub(super) async fn insert_pack(&mut self, pack: &Pack, home: &Home) -> Result<()> {
        let sql = "
            WITH typed AS (
                INSERT INTO pack_types (tenant, last, type) SELECT $1, $3, unnest($17) ON CONFLICT DO NOTHING
            )
            INSERT INTO packs (tenant, first, last, revision, object, content, stamps, ids, types, created_ats,
                               deliver_ats, sizes, data_hashes, subjects, subject_stamps, erased, chunk_stamps,
                               chunk_offsets)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $18, $19)";
        let (object, content, chunk_starts) = match home {
            Home::Object { name, chunk_starts } => (Some(name), None, &chunk_starts[..]),
            Home::Row(sealed) => (None, Some(sealed), &[][..]),
        };
        let entries = Vec::from_iter(pack.entries.values());
        let mut subjects: Vec<(i64, Stamp)> = Vec::new();
        let mut erased: Vec<Stamp> = Vec::new();
        for (stamp, entry) in &pack.entries {
            match &entry.traits {
                Some(traits) => subjects.extend(traits.subject_hashes.iter().map(|hash| (*hash, *stamp))),
                None => erased.push(*stamp),
            }
        }
        let types = column(&entries, |entry| entry.event_type.as_str());
        let distinct_types = Vec::from_iter(BTreeSet::from_iter(types.iter().copied()));
        self.execute(
            sql,
            &[
                &pack.tenant,
                &pack.first(),
                &pack.last(),
                &pack.replaces.map_or(0, |revision| revision + 1),
                &object,
                &content,
                &Vec::from_iter(pack.entries.keys()),
                &column(&entries, |entry| &entry.id),
                &types,
                &column(&entries, |entry| entry.created_at),
                &column(&entries, |entry| entry.deliver_at),
                &column(&entries, |entry| entry.traits.as_ref().map_or(0, |traits| traits.size)),
                &column(&entries, |entry| entry.traits.as_ref().map(|traits| traits.data_hash)),
                &column(&subjects, |(hash, _)| *hash),
                &column(&subjects, |(_, stamp)| *stamp),
                &erased,
                &distinct_types,
                &column(chunk_starts, |(stamp, _)| *stamp),
                &column(chunk_starts, |(_, offset)| *offset),
            ],
        )
        .await
        .map(drop)
    }
}
