//! Runs the making of large requests off the runtime, so that other tenants' requests go on meanwhile.

use std::hash::{BuildHasher, RandomState};
use std::time::Instant;

use pombo_core::TenantId;
use tokio::sync::{Mutex, Semaphore};

use super::failure::{Failure, Fault};

/// Under this, the work takes a fraction of a millisecond, which is not worth another thread.
const HEAVY_BYTES: usize = 128 << 10;
const LINES: usize = 64;

pub struct Heavy {
    /// A tenant's work waits in the line that its name hashes to, and only the head of each line asks for a thread.
    /// So one tenant's thousand bodies do not all come before another's one.
    lines: [Mutex<()>; LINES],
    hasher: RandomState,
    threads: Semaphore,
}

impl Heavy {
    pub fn new() -> Self {
        Self {
            lines: std::array::from_fn(|_| Mutex::default()),
            hasher: RandomState::new(),
            threads: Semaphore::new(tokio::runtime::Handle::current().metrics().num_workers()),
        }
    }

    /// Does `work` on about `bytes`, unless its turn comes only after `start_by`.
    pub async fn run<T>(
        &self,
        tenant: &TenantId,
        bytes: usize,
        start_by: Instant,
        work: impl FnOnce() -> T,
    ) -> Result<T, Failure> {
        if bytes < HEAVY_BYTES {
            return Ok(work());
        }
        let line = &self.lines[self.hasher.hash_one(tenant) as usize % LINES];
        let turn = async { (line.lock().await, self.threads.acquire().await) };
        match tokio::time::timeout_at(start_by.into(), turn).await {
            Ok(_turn) => Ok(tokio::task::block_in_place(work)),
            Err(_) => Err(Failure::ours(Fault::Overload, "too many large bodies wait to be signed".into())),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, mpsc};
    use std::time::Duration;

    use super::*;

    #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
    async fn large_work_leaves_the_runtime_free_and_takes_turns() {
        let heavy = Arc::new(Heavy::new());
        let tenant = TenantId::customer("acme").unwrap();
        let (started, has_started) = tokio::sync::oneshot::channel();
        let (release, is_released) = mpsc::channel();
        let blocked = tokio::spawn({
            let heavy = heavy.clone();
            let tenant = tenant.clone();
            let work = move || started.send(()).map(|()| is_released.recv_timeout(Duration::from_secs(60)));
            async move { heavy.run(&tenant, HEAVY_BYTES, Instant::now() + Duration::from_secs(60), work).await }
        });
        has_started.await.unwrap();

        let meanwhile = tokio::spawn(async move {
            let small = heavy.run(&tenant, 1, Instant::now(), || ()).await;
            let large = heavy.run(&tenant, HEAVY_BYTES, Instant::now(), || ()).await;
            [small.is_ok(), large.is_ok()]
        });

        assert_eq!(meanwhile.await.unwrap(), [true, false]);
        release.send(()).unwrap();
        assert_eq!(blocked.await.unwrap().unwrap(), Ok(Ok(())));
    }
}
