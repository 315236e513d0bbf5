//! A pack's payloads: postcard of a map by stamp, compressed and sealed.

use std::collections::BTreeMap;

use bytes::Bytes;
use pombo_core::keyring::{Compression, KeyId, Keyring, key_of};
use pombo_core::{Stamp, TenantId};

use super::names::folder_of;
use crate::bucket::Bucket;
use crate::layout::{decode, encode};
use crate::payload::Payload;
use crate::{Error, Result, Store};

pub(crate) struct Content {
    /// A pack keeps its key when it is written again, so that a database from an earlier backup can still open it.
    pub key: KeyId,
    pub payloads: BTreeMap<Stamp, Payload>,
}

impl Content {
    pub fn seal(&self, tenant: &TenantId, keyring: &Keyring) -> Vec<u8> {
        keyring.seal_with(self.key, tenant.as_str(), &encode(&self.payloads, 0), Compression::Thorough)
    }
}

impl Store {
    /// Reads the content of the pack with this key. `None` if there is no such pack any more.
    pub(super) async fn read_content(&self, tenant: &TenantId, last: Stamp) -> Result<Option<Content>> {
        let sql = "SELECT object, content FROM packs WHERE tenant = $1 AND last = $2";
        let Some(row) = self.db().await?.optional(sql, &[tenant, &last]).await? else { return Ok(None) };
        let sealed = match row.get("object") {
            Some(name) => download(self.needed_bucket()?, name).await?,
            None => Bytes::copy_from_slice(row.get("content")),
        };
        let payloads = decode(&self.keyring.open(tenant.as_str(), &sealed)?)?;
        Ok(Some(Content { key: key_of(&sealed)?, payloads }))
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
        download(self.needed_bucket()?, row.get(0)).await.map(drop)
    }
}

/// If the object is gone, takes the pack's latest version. An erasure has then replaced it, since the row was read or
/// since the backup that the database was restored from.
async fn download(bucket: &Bucket, name: &str) -> Result<Bytes> {
    if let Some(sealed) = bucket.get(name).await? {
        return Ok(sealed);
    }
    let successor =
        match bucket.list(folder_of(name)).await?.iter().filter(|other| other.as_str() > name).max() {
            Some(latest) => bucket.get(latest).await?,
            None => None,
        };
    successor.ok_or_else(|| Error::Pack(format!("the object {name} is missing from the bucket")))
}
