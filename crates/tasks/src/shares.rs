//! A share of something for each owner, such as a tenant, so that an owner who asks for too much waits only behind
//! itself.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub struct Shares<K> {
    size: u32,
    /// Only the permits keep a semaphore alive, so an idle owner costs nothing.
    owners: Mutex<HashMap<K, Weak<Semaphore>>>,
}

impl<K: Clone + Eq + Hash> Shares<K> {
    /// Each owner may hold `size` at a time.
    pub fn new(size: u32) -> Self {
        Self { size, owners: Mutex::default() }
    }

    /// Waits, behind the owner's earlier calls, until `amount` of its share is free. More than a whole share counts
    /// as a whole share, so that any call can have its turn.
    pub async fn take(&self, owner: &K, amount: usize) -> OwnedSemaphorePermit {
        let amount = u32::try_from(amount).unwrap_or(u32::MAX).min(self.size);
        self.semaphore(owner).acquire_many_owned(amount).await.expect("the semaphore is never closed")
    }

    /// Like [`Self::take`], but gives `None` where that would wait.
    pub fn try_take(&self, owner: &K, amount: u32) -> Option<OwnedSemaphorePermit> {
        self.semaphore(owner).try_acquire_many_owned(amount).ok()
    }

    fn semaphore(&self, owner: &K) -> Arc<Semaphore> {
        let mut owners = self.owners.lock();
        if let Some(semaphore) = owners.get(owner).and_then(Weak::upgrade) {
            return semaphore;
        }
        if owners.len() == owners.capacity() {
            owners.retain(|_, semaphore| semaphore.strong_count() > 0);
            let busy_owners = owners.len();
            owners.reserve(busy_owners.max(64));
        }
        let semaphore = Arc::new(Semaphore::new(self.size as usize));
        owners.insert(owner.clone(), Arc::downgrade(&semaphore));
        semaphore
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn an_owner_past_its_share_waits_and_no_other_does() {
        let shares = Shares::new(10);
        let take = |owner, amount| shares.take(&owner, amount).now_or_never();

        let oversized = take("loud", 1000);
        assert!(oversized.is_some() && take("loud", 1).is_none() && take("quiet", 10).is_some());
        drop(oversized);
        assert!(take("loud", 10).is_some());
    }

    #[test]
    fn an_owner_is_forgotten_once_it_holds_nothing() {
        let shares = Shares::new(1);
        let _held = shares.take(&0, 1).now_or_never();

        (1..10_000).for_each(|owner| drop(shares.take(&owner, 1).now_or_never()));

        assert!(shares.owners.lock().len() < 1000);
        assert!(shares.take(&0, 1).now_or_never().is_none());
    }
}
