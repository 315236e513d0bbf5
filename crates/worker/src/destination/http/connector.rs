//! Lets hyper's pool open its connections through the [`Dialler`].

use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::future::BoxFuture;
use http::Uri;
use hyper_util::rt::TokioIo;
use pombo_core::address::Owner;
use pombo_core::profile::MAX_TIMEOUT;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use tower_service::Service;

use super::tap::Tap;
use crate::dial::{Dialler, Failure, Progress, Target};

/// The pool lets a connection go on opening after its request has found another. This limit, which no
/// request outlasts, ends that.
const GIVE_UP_AFTER: Duration = MAX_TIMEOUT.saturating_add(Duration::from_secs(5));

tokio::task_local! {
    /// The pool gives a connector only the URL, so this is how a request learns how far its connection got.
    pub static PROGRESS: Arc<Progress>;
}

#[derive(Clone)]
pub struct Connector {
    pub dialler: Arc<Dialler>,
    pub owner: Owner,
    pub tls: TlsConnector,
}

impl Connector {
    async fn connect(self, uri: Uri, progress: Arc<Progress>) -> Result<TokioIo<Tap>, Failure> {
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let is_https = uri.scheme_str() == Some("https");
        let port = uri.port_u16().unwrap_or(if is_https { 443 } else { 80 });
        let target = Target { owner: self.owner, host, port, tls: is_https.then_some(&self.tls) };
        let connection = self.dialler.connect(target, &progress).await?;
        Ok(TokioIo::new(Tap::new(connection.stream, host, connection.peer, connection.watch)))
    }
}

impl Service<Uri> for Connector {
    type Response = TokioIo<Tap>;
    type Error = Failure;
    type Future = BoxFuture<'static, Result<Self::Response, Failure>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Failure>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        let progress = PROGRESS.try_with(Arc::clone).unwrap_or_default();
        let connecting = self.clone().connect(uri, progress);
        Box::pin(async {
            timeout(GIVE_UP_AFTER, connecting).await.unwrap_or_else(|_| Err(Failure::timeout(GIVE_UP_AFTER)))
        })
    }
}
