//! SIGTERM and Ctrl-C.

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// A token that the first signal cancels. A second signal ends the process at once, which loses nothing but may repeat
/// a request.
pub fn on_signal() -> std::io::Result<CancellationToken> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let stop = CancellationToken::new();
    let stopping = stop.clone();
    tokio::spawn(async move {
        // A terminal's Ctrl-C can arrive twice, directly and from a parent such as make.
        const ECHO: std::time::Duration = std::time::Duration::from_millis(500);
        let mut next = async || tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} };
        next().await;
        tracing::info!("stopping: finishing what is in flight");
        stopping.cancel();
        let began = std::time::Instant::now();
        while began.elapsed() < ECHO {
            next().await;
        }
        std::process::exit(130);
    });
    Ok(stop)
}
