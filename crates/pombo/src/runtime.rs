//! The threads that do a process's work.

use anyhow::Result;
use tokio::runtime::{Builder, Handle, Runtime};

use crate::settings;

/// By default one core is left for the broker's connections, which have threads of their own. On two cores that also
/// spares the tasks from waking each other across threads, which costs more than the second thread gives.
pub fn build() -> Result<Runtime> {
    let spare_cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() - 1).max(1);
    let threads = settings::threads().unwrap_or(spare_cores);
    let mut builder = Builder::new_multi_thread();
    // Each thread has a heap of some MiB, and a burst of calls would otherwise start hundreds.
    Ok(builder.worker_threads(threads).max_blocking_threads(threads + 16).enable_all().build()?)
}

/// Another runtime like the process's own, which lasts until the process ends.
pub fn another() -> Result<Handle> {
    Ok(Box::leak(Box::new(build()?)).handle().clone())
}
