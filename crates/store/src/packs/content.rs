//! A pack's payloads, in chunks that can each be read alone.
//!
//! A chunk is its length in four bytes, and then a map of payloads by stamp: encoded, compressed and sealed.

use std::collections::BTreeMap;
use std::ops::Range;

use bytes::{Buf, Bytes};
use pombo_core::keyring::{Compression, KeyId, Keyring, Unreadable, key_of};
use pombo_core::{Stamp, TenantId};
use tokio_postgres::Row;

use super::names::folder_of;
use crate::bucket::Bucket;
use crate::layout::{decode, encode};
use crate::payload::Payload;
use crate::{Error, Result, Store};

/// A chunk is full at this size. A larger one compresses little better, and to read one payload takes its whole chunk.
pub(super) const CHUNK_BYTES: usize = 1 << 20;

/// The payloads of a pack, or of some of its chunks.
pub(crate) struct Content {
    /// A pack keeps its key when it is written again, so that a database from an earlier backup can still open it.
    pub key: KeyId,
    pub payloads: BTreeMap<Stamp, Payload>,
}

#[derive(Default)]
pub(super) struct SealedContent {
    pub bytes: Vec<u8>,
    /// Where each chunk but the first begins: its first stamp, and its offset in `bytes`.
    pub chunk_starts: Vec<(Stamp, i32)>,
}

impl Content {
    pub(super) fn seal(&self, tenant: &TenantId, keyring: &Keyring) -> SealedContent {
        let mut sealed = SealedContent::default();
        let mut payloads = self.payloads.iter().peekable();
        loop {
            let mut chunk = BTreeMap::new();
            let mut size = 0;
            while let Some((stamp, payload)) = payloads.next_if(|_| size < CHUNK_BYTES) {
                size += payload.size();
                chunk.insert(stamp, payload);
            }
            let chunk =
                keyring.seal_with(self.key, tenant.as_str(), &encode(&chunk, size), Compression::Thorough);
            sealed.bytes.extend((chunk.len() as u32).to_be_bytes());
            sealed.bytes.extend(chunk);
            let Some((next, _)) = payloads.peek() else { return sealed };
            sealed.chunk_starts.push((**next, sealed.bytes.len() as i32));
        }
    }
}

impl Store {
    /// Reads the pack with this key: the chunk that holds the stamp `only`, or else all of it. `None` if there is no
    /// such pack any more.
    pub(super) async fn read_content(
        &self,
        tenant: &TenantId,
        last: Stamp,
        only: Option<Stamp>,
    ) -> Result<Option<Content>> {
        let sql = "SELECT object, content, chunk_offsets[chunk] AS starts, chunk_offsets[chunk + 1] AS ends
                   FROM packs, width_bucket($3, chunk_stamps) chunk WHERE tenant = $1 AND last = $2";
        let Some(row) = self.db().await?.optional(sql, &[tenant, &last, &only]).await? else {
            return Ok(None);
        };
        let offset = |column| row.get::<_, Option<i32>>(column).map(|offset| offset as u64);
        let sealed = self
            .sealed_content(&row, offset("starts").unwrap_or(0)..offset("ends").unwrap_or(u64::MAX))
            .await?;
        let open = || self.open_chunks(tenant, &sealed, |_| true);
        let payloads = pombo_tasks::set_aside_if(sealed.len() > CHUNK_BYTES, open)?;
        Ok(Some(Content { key: key_of(sealed.get(size_of::<u32>()..).unwrap_or_default())?, payloads }))
    }

    /// Takes a row with a pack's `object` and `content`. Gives whole chunks, and at least the `part` of an object.
    pub(crate) async fn sealed_content(&self, pack: &Row, part: Range<u64>) -> Result<Bytes> {
        match pack.get("object") {
            Some(name) => download(self.needed_bucket()?, name, part).await,
            None => Ok(Bytes::copy_from_slice(pack.get("content"))),
        }
    }

    /// The payloads of the chunks that `is_wanted` picks, by their encoded bytes.
    pub(crate) fn open_chunks(
        &self,
        tenant: &TenantId,
        mut chunks: &[u8],
        is_wanted: impl Fn(&[u8]) -> bool,
    ) -> Result<BTreeMap<Stamp, Payload>, Unreadable> {
        let mut payloads = BTreeMap::new();
        while !chunks.is_empty() {
            let length = chunks.try_get_u32().map_err(|_| Unreadable)?;
            let chunk = chunks.split_off(..length as usize).ok_or(Unreadable)?;
            let encoded = self.keyring.open(tenant.as_str(), chunk)?;
            if is_wanted(&encoded) {
                payloads.append(&mut decode(&encoded)?);
            }
        }
        Ok(payloads)
    }

    pub(super) fn needed_bucket(&self) -> Result<&Bucket> {
        self.bucket.as_ref().ok_or_else(|| Error::Bucket("POMBO_PAYLOAD_STORE is not set".to_owned()))
    }

    /// Fails if packs are in a bucket, and this process has none.
    pub async fn check_bucket_setting(&self) -> Result<()> {
        let sql = "SELECT last FROM packs WHERE object IS NOT NULL ORDER BY last LIMIT 1";
        if self.bucket.is_none() && self.db().await?.optional(sql, &[]).await?.is_some() {
            let cause = "POMBO_PAYLOAD_STORE is not set, and the payloads of some events are in a bucket";
            return Err(Error::Unsuitable(cause.to_owned()));
        }
        Ok(())
    }

    /// Reads the newest pack's object, if there is one, which shows that the bucket and the prefix are the right ones.
    pub async fn check_newest_object(&self) -> Result<()> {
        let sql = "SELECT object FROM packs WHERE object IS NOT NULL ORDER BY last DESC LIMIT 1";
        let Some(row) = self.db().await?.optional(sql, &[]).await? else { return Ok(()) };
        download(self.needed_bucket()?, row.get(0), 0..1).await.map(drop)
    }
}

/// If the object is gone, takes all of the pack's latest version. An erasure has then replaced it, since the row was
/// read or since the backup that the database was restored from.
async fn download(bucket: &Bucket, name: &str, part: Range<u64>) -> Result<Bytes> {
    if let Some(sealed) = bucket.get(name, part).await? {
        return Ok(sealed);
    }
    let successor =
        match bucket.list(folder_of(name)).await?.iter().filter(|other| other.as_str() > name).max() {
            Some(latest) => bucket.get(latest, 0..u64::MAX).await?,
            None => None,
        };
    successor.ok_or_else(|| Error::Pack(format!("the object {name} is missing from the bucket")))
}
