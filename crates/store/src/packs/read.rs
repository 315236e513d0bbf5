//! Reads events' payloads, out of their packs if need be.

use std::sync::Arc;
use std::time::Duration;

use moka::future::Cache;
use pombo_core::event::Event;
use pombo_core::keyring::Unreadable;
use pombo_core::{Stamp, TenantId};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::content::Content;
use crate::bucket::CALL_TIMEOUT;
use crate::events::{EventHeader, PackedPayload, StoredEvent, StoredPayload};
use crate::payload::Payload;
use crate::{Error, Result, Store};

/// A backlog's deliveries read the same packs one after another, so an opened chunk is kept for a short while.
const CACHE_BYTES: u64 = 24 << 20;
const CACHED_FOR: Duration = Duration::from_secs(10);
/// Each read can take a few MiB, and one of the pool's twelve connections.
const READS_AT_ONCE: usize = 6;

/// A pack's tenant, last stamp and revision, and the number of one of its chunks.
type CacheKey = (TenantId, Stamp, i32, i32);

/// A read may take a connection, so the caller should have given its own back.
#[derive(Clone)]
pub struct PackReader {
    store: Store,
    opened: Cache<CacheKey, Arc<Content>>,
    reads: Arc<Semaphore>,
}

impl PackReader {
    pub fn new(store: Store) -> Self {
        let opened = Cache::builder()
            .max_capacity(CACHE_BYTES)
            .weigher(|_, content: &Arc<Content>| weight(content))
            .eviction_policy(moka::policy::EvictionPolicy::lru())
            .time_to_live(CACHED_FOR)
            .build();
        Self { store, opened, reads: Arc::new(Semaphore::new(READS_AT_ONCE)) }
    }

    /// `None` if the event is erased.
    pub async fn event(&self, stored: StoredEvent) -> Result<Option<Event>> {
        let payload = self.payload(&stored.header, stored.payload).await?;
        Ok(payload.map(|payload| stored.header.with(payload)))
    }

    /// `None` if the event is erased.
    pub async fn payload(&self, header: &EventHeader, stored: StoredPayload) -> Result<Option<Payload>> {
        match stored {
            StoredPayload::Read(payload) => Ok(Some(payload)),
            StoredPayload::Packed(packed) => self.unpack(header, packed).await.map(Some),
            StoredPayload::Erased => Ok(None),
            StoredPayload::TooLarge | StoredPayload::Unreadable => Err(Unreadable.into()),
        }
    }

    async fn unpack(&self, header: &EventHeader, packed: PackedPayload) -> Result<Payload> {
        let key = (header.tenant.clone(), packed.pack, packed.revision, packed.chunk);
        let content = match self.opened.get(&key).await {
            Some(content) => content,
            // The read goes on if the caller stops waiting, so that a slow bucket's answer is there for the next try.
            None => {
                tokio::spawn(self.clone().open(key, header.stamp)).await.expect("a pack's read panicked")?
            }
        };
        let payload = content.payloads.get(&header.stamp).cloned();
        payload.ok_or_else(|| Error::Pack("the event's payload has been erased from it".to_owned()))
    }

    /// Callers that want one chunk at one time share a read.
    async fn open(self, key: CacheKey, stamp: Stamp) -> Result<Arc<Content>> {
        let (tenant, last, ..) = key.clone();
        let read = async {
            let _turn =
                timeout(CALL_TIMEOUT, self.reads.acquire()).await.map_err(|_| "too many are being read")?;
            let content =
                self.store.read_content(&tenant, last, Some(stamp)).await.map_err(|error| match error {
                    Error::Pack(cause) => cause,
                    other => other.to_string(),
                })?;
            Ok::<_, String>(Arc::new(content.ok_or("it has expired")?))
        };
        self.opened.try_get_with(key, read).await.map_err(|cause| Error::Pack(cause.to_string()))
    }
}

fn weight(content: &Content) -> u32 {
    let weigh = |payload: &Payload| {
        let labels: usize =
            payload.subjects.iter().chain(&payload.key).chain(&payload.channels).map(String::len).sum();
        size_of::<Payload>() + payload.size() + labels
    };
    content.payloads.values().map(weigh).sum::<usize>() as u32
}
