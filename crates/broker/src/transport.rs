//! Puts [`SanitisedStream`] between the client and its socket, above TLS.

use std::io::{self, Read, Write};
use std::net::SocketAddr;
use std::os::fd::{AsFd, AsRawFd};
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_rs::traits::Reactor;
use async_rs::util::RuntimeParts;
use async_rs::{Runtime, Tokio};
use futures_io::{AsyncRead, AsyncWrite};
use futures_util::{Stream, TryFutureExt};
use lapin::{AsyncTcpStream, Connection, ConnectionProperties};

use crate::node::{Node, Socket};
use crate::stream::SanitisedStream;
use crate::window::Window;

pub(crate) async fn connect(
    node: Node,
    properties: ConnectionProperties,
    window: Option<Arc<Window>>,
) -> lapin::Result<Connection> {
    let uri = node.uri.clone();
    let dial =
        async move |_, _| Ok(AsyncTcpStream::Plain(SanitisedStream::new(node.dial().await?, window.clone())));
    let runtime = Runtime::new(RuntimeParts::new(Tokio::current(), SanitisingReactor(Tokio::current())));
    Connection::connector(uri, runtime, dial, properties).await
}

/// Tokio's reactor with another type of stream, since the client takes only its runtime's stream type.
#[derive(Clone, Debug)]
struct SanitisingReactor(Tokio);

impl Reactor for SanitisingReactor {
    type TcpStream = SanitisedStream<Socket>;
    type Sleep = <Tokio as Reactor>::Sleep;

    fn register<H: Read + Write + AsFd + AsRawFd + Send + 'static>(
        &self,
        socket: H,
    ) -> io::Result<impl AsyncRead + AsyncWrite + Send + Unpin + 'static> {
        self.0.register(socket)
    }

    fn sleep(&self, duration: Duration) -> Self::Sleep {
        self.0.sleep(duration)
    }

    fn interval(&self, period: Duration) -> impl Stream<Item = Instant> + Send + 'static {
        self.0.interval(period)
    }

    fn tcp_connect_addr(
        &self,
        address: SocketAddr,
    ) -> impl Future<Output = io::Result<Self::TcpStream>> + Send + 'static {
        self.0
            .tcp_connect_addr(address)
            .map_ok(|stream| SanitisedStream::new(AsyncTcpStream::Plain(stream), None))
    }
}
