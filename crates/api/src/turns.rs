//! Keeps one tenant's management calls from delaying anyone else.
//!
//! Calls wait for their tenant's turn here, where waiting holds no connection of the pool. The calls compute off the
//! runtime's threads, which also accept and deliver events.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::rejection::RawPathParamsRejection;
use axum::extract::{RawPathParams, Request, State};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::Response;
use pombo_access::Problem;
use pombo_tasks::Shares;
use tokio::sync::OwnedSemaphorePermit;
use tokio::task::block_in_place;

pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(10);
pub(crate) const READS_AT_ONCE: u32 = 3;

pub(crate) type Turn = OwnedSemaphorePermit;

/// A queue for each tenant, served in order of arrival.
#[derive(Clone)]
pub struct Turns(Arc<Shares<String>>);

impl Turns {
    /// One change at a time for each tenant, since the lock on the tenant's row allows no more.
    pub fn for_changes() -> Self {
        Self(Arc::new(Shares::new(1)))
    }

    pub fn for_reads() -> Self {
        Self(Arc::new(Shares::new(READS_AT_ONCE)))
    }

    pub(crate) async fn take(&self, tenant: &str) -> Result<Turn, Problem> {
        tokio::time::timeout(LONGEST_WAIT, self.0.take(&tenant.to_owned(), 1)).await.map_err(|_| {
            let detail = format!(
                "this call waited {} seconds behind others of the same tenant, and was not made; send fewer at a time",
                LONGEST_WAIT.as_secs()
            );
            Problem::new(StatusCode::TOO_MANY_REQUESTS, detail).retry_after(Duration::from_secs(1))
        })
    }
}

/// Middleware before every route of the API and the portal. A read takes its turn here. A change or a preview takes its
/// turn once its body has arrived, so that a slow upload holds no turn.
pub async fn isolate_call(
    State(reads): State<Turns>,
    path: Result<RawPathParams, RawPathParamsRejection>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let _turn = match tenant_in(&path) {
        Some(tenant) if request.method().is_safe() => Some(reads.take(tenant).await?),
        _ => None,
    };
    Ok(off_the_runtime(next.run(request)).await)
}

/// The name that a call's path has for its tenant, in Pombo's API or in Svix's.
pub(crate) fn tenant_in(path: &Result<RawPathParams, RawPathParamsRejection>) -> Option<&str> {
    path.iter().flatten().find(|(name, _)| matches!(*name, "tenant" | "app_id")).map(|(_, tenant)| tenant)
}

/// The runtime's other tasks move to another thread while `work` computes. While `work` waits, it holds no thread.
async fn off_the_runtime<T>(work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    poll_fn(|context| block_in_place(|| work.as_mut().poll(context))).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
    async fn the_only_thread_serves_other_tasks_while_a_call_computes() {
        let call = off_the_runtime(async {
            let (sender, receiver) = std::sync::mpsc::channel();
            tokio::spawn(async move { sender.send(()) });
            receiver.recv_timeout(Duration::from_secs(60))
        });

        assert_eq!(tokio::spawn(call).await.unwrap(), Ok(()));
    }
}
