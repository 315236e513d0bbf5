//! Notices when a task that the process depends on dies. A process without it would pass its health checks and do part
//! of its job, so it exits instead, and another takes over.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use tokio::sync::SetOnce;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

#[derive(Clone)]
pub struct Supervisor {
    tasks: TaskTracker,
    stop: CancellationToken,
    /// What happened to the first task that died.
    failure: Arc<SetOnce<String>>,
}

impl Supervisor {
    pub fn new(stop: CancellationToken) -> Self {
        Self { tasks: TaskTracker::new(), stop, failure: Arc::default() }
    }

    /// Cancelled when the process is asked to stop.
    pub fn stop_token(&self) -> CancellationToken {
        self.stop.clone()
    }

    /// Runs a task that must last until the stop, and that the process then waits for.
    pub fn spawn(&self, name: &'static str, task: impl Future<Output = ()> + Send + 'static) {
        let supervisor = self.clone();
        self.tasks.spawn(self.guard(name, async move {
            task.await;
            if !supervisor.stop.is_cancelled() {
                supervisor.fail(format!("the task `{name}` ended early"));
            }
        }));
    }

    /// Wraps a task that may end at any time, but not by a panic.
    pub fn guard<F: Future<Output = ()>>(
        &self,
        name: &'static str,
        task: F,
    ) -> impl Future<Output = ()> + use<F> {
        let supervisor = self.clone();
        async move {
            if AssertUnwindSafe(task).catch_unwind().await.is_err() {
                supervisor.fail(format!("the task `{name}` panicked"));
            }
        }
    }

    /// Ends the process, for a cause that waiting cannot cure.
    pub fn fail(&self, cause: String) {
        self.failure.set(cause).ok();
    }

    /// Waits for the first failure, and returns its cause.
    pub async fn failed(&self) -> &str {
        self.failure.wait().await
    }

    /// Waits until every spawned task has ended.
    pub async fn finished(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn failure_of(is_stopped: bool, task: impl Future<Output = ()> + Send + 'static) -> Option<String> {
        let supervisor = Supervisor::new(CancellationToken::new());
        if is_stopped {
            supervisor.stop_token().cancel();
        }
        supervisor.spawn("it", task);
        supervisor.finished().await;
        supervisor.failed().now_or_never().map(str::to_owned)
    }

    #[tokio::test]
    async fn a_panic_is_a_failure_and_so_is_an_end_before_the_stop() {
        assert_eq!(failure_of(true, async { panic!("on purpose") }).await.unwrap(), "the task `it` panicked");
        assert_eq!(failure_of(false, async {}).await.unwrap(), "the task `it` ended early");
        assert_eq!(failure_of(true, async {}).await, None);
    }
}
