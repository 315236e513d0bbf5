//! Builds and signs requests. Large ones are built off the runtime, so that other tenants' requests go on meanwhile.

use std::time::Instant;

use pombo_core::delivery::Cause;
use pombo_core::endpoint::Endpoint;
use pombo_core::request::{SignedRequest, unbuilt};
use pombo_core::versions::Versioned;
use pombo_core::{TenantId, Time};
use pombo_tasks::Shares;
use tokio::sync::Semaphore;

use crate::dial::{Failure, Fault};

/// Under this, the work takes a fraction of a millisecond, which is not worth another thread.
const LARGE_BYTES: usize = 128 << 10;

pub struct Signer {
    /// Each tenant asks for one thread at a time, so its thousand bodies do not all come before another's one.
    turns: Shares<TenantId>,
    threads: Semaphore,
}

impl Signer {
    pub fn new() -> Self {
        Self {
            turns: Shares::new(1),
            threads: Semaphore::new(tokio::runtime::Handle::current().metrics().num_workers()),
        }
    }

    /// Fails through our own fault if a large request's turn comes only after `start_by`.
    pub async fn sign<'a>(
        &self,
        endpoint: &'a Endpoint,
        events: &[Versioned<'a>],
        new_secret_last: bool,
        start_by: Instant,
    ) -> Result<SignedRequest<'a>, Failure> {
        let sizes = events.iter().map(|each| each.event.size());
        let largest_bytes = sizes.map(|size| size.max(endpoint.format.largest_body(size))).sum();
        let build = || SignedRequest::new(endpoint, events, Time::now(), new_secret_last);
        let built = self.run(&endpoint.record.tenant, largest_bytes, start_by, build).await?;
        built.map_err(|error| Failure::new(Cause::Template, unbuilt(&error)))
    }

    async fn run<T>(
        &self,
        tenant: &TenantId,
        bytes: usize,
        start_by: Instant,
        work: impl FnOnce() -> T,
    ) -> Result<T, Failure> {
        if bytes < LARGE_BYTES {
            return Ok(work());
        }
        let turn = async { (self.turns.take(tenant, 1).await, self.threads.acquire().await) };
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
        let signer = Arc::new(Signer::new());
        let tenant = TenantId::customer("acme").unwrap();
        let (started, has_started) = tokio::sync::oneshot::channel();
        let (release, is_released) = mpsc::channel();
        let blocked = tokio::spawn({
            let signer = signer.clone();
            let tenant = tenant.clone();
            let work = move || started.send(()).map(|()| is_released.recv_timeout(Duration::from_secs(60)));
            async move { signer.run(&tenant, LARGE_BYTES, Instant::now() + Duration::from_secs(60), work).await }
        });
        has_started.await.unwrap();

        let meanwhile = tokio::spawn(async move {
            let small = signer.run(&tenant, 1, Instant::now(), || ()).await;
            let large = signer.run(&tenant, LARGE_BYTES, Instant::now(), || ()).await;
            [small.is_ok(), large.is_ok()]
        });

        assert_eq!(meanwhile.await.unwrap(), [true, false]);
        release.send(()).unwrap();
        assert_eq!(blocked.await.unwrap().unwrap(), Ok(Ok(())));
    }
}
