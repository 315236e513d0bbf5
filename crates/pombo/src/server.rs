//! Serves HTTP/1.1, and drains.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::Router;
use axum::extract::ConnectInfo;
use axum::http::HeaderMap;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use ipnet::IpNet;
use tokio::net::{TcpListener, TcpSocket};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tower_service::Service;

use crate::connections::Connections;

/// Together these two limits bound what connections can take of memory. A request's head must fit the buffer.
const MAX_CONNECTIONS: usize = 4096;
const READ_BUFFER_BYTES: usize = 32 << 10;
/// This timeout also ends an idle connection, so it is longer than load balancers keep their idle connections.
const HEADER_TIMEOUT: Duration = Duration::from_secs(120);

/// `setting` names the address in an error.
pub fn bind(setting: &str, address: SocketAddr) -> anyhow::Result<TcpListener> {
    let listen = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        socket.listen(4096)
    };
    listen().with_context(|| format!("{setting}: cannot listen on {address}"))
}

/// Serves until `stop`, and then ends once the requests under way are answered.
pub async fn serve(
    mut listener: TcpListener,
    router: Router,
    proxies: Arc<[IpNet]>,
    stop: CancellationToken,
) {
    let connections = TaskTracker::new();
    let mut limit = Connections::new(MAX_CONNECTIONS);
    while let Some((stream, peer)) = stop.run_until_cancelled(Listener::accept(&mut listener)).await {
        stream.set_nodelay(true).ok();
        let router = router.clone();
        let proxies = proxies.clone();
        let stop = stop.child_token();
        let admitted = limit.admit();
        let evicted = admitted.evicted.clone();
        let service = service_fn(move |mut request: hyper::Request<_>| {
            admitted.note_request();
            let client = client(peer.ip(), request.headers(), &proxies);
            request.extensions_mut().insert(ConnectInfo(SocketAddr::new(client, peer.port())));
            let answering = router.clone().call(request);
            let admitted = admitted.clone();
            async move {
                let response = answering.await;
                admitted.note_idle();
                response
            }
        });
        connections.spawn(evicted.run_until_cancelled_owned(async move {
            let mut http = http1::Builder::new();
            http.timer(TokioTimer::new())
                .writev(false)
                .max_buf_size(READ_BUFFER_BYTES)
                .header_read_timeout(HEADER_TIMEOUT);
            let mut connection = std::pin::pin!(http.serve_connection(TokioIo::new(stream), service));
            if stop.run_until_cancelled(connection.as_mut()).await.is_none() {
                connection.as_mut().graceful_shutdown();
                connection.await.ok();
            }
        }));
    }
    drop((listener, router));
    connections.close();
    connections.wait().await;
}

/// Each proxy appends its own peer to `X-Forwarded-For`, so an entry is believed only if a trusted proxy wrote it.
fn client(mut address: IpAddr, headers: &HeaderMap, proxies: &[IpNet]) -> IpAddr {
    let lines = headers.get_all("x-forwarded-for").into_iter().rev();
    let mut hops = lines.flat_map(|line| line.to_str().unwrap_or_default().rsplit(','));
    while proxies.iter().any(|network| network.contains(&address.to_canonical()))
        && let Some(Ok(earlier)) = hops.next().map(|hop| hop.trim().parse())
    {
        address = earlier;
    }
    address
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_client_is_the_last_address_that_a_trusted_proxy_named() {
        let proxies = ["10.0.0.0/8".parse().unwrap()];
        for (peer, forwarded, expected) in [
            ("10.0.0.1", "192.0.2.9, 203.0.113.7, 10.0.0.2", "203.0.113.7"),
            ("::ffff:10.0.0.1", "203.0.113.7", "203.0.113.7"),
            ("10.0.0.1", "203.0.113.7, unknown", "10.0.0.1"),
            ("203.0.113.7", "192.0.2.9", "203.0.113.7"),
        ] {
            let headers =
                HeaderMap::from_iter([("x-forwarded-for".parse().unwrap(), forwarded.parse().unwrap())]);
            assert_eq!(client(peer.parse().unwrap(), &headers, &proxies).to_string(), expected);
        }
    }
}
