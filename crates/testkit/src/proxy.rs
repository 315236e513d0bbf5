//! A TCP proxy in front of a loopback server, whose connections a test can cut, stall or delay.

use std::io;
use std::time::Duration;

use reqwest::Url;
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};
use tokio_util::task::AbortOnDropHandle;

const CHUNK_BYTES: usize = 64 << 10;

pub struct Proxy {
    url: String,
    link: watch::Sender<Link>,
    _task: AbortOnDropHandle<()>,
}

#[derive(Clone, Copy, Default)]
struct Link {
    state: State,
    /// Cuts are counted, so that a connection ends even if the link is restored before its task runs.
    cuts: u64,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Open,
    Cut,
    Stalled,
}

impl Proxy {
    /// Stands in front of the server that `url` names.
    pub async fn before(url: &str) -> Self {
        Self::delayed(url, Duration::ZERO).await
    }

    /// Like [`Self::before`], over a link that adds `round_trip`, half in each direction, and carries any amount at once.
    /// The timer adds up to a millisecond to each half.
    pub async fn delayed(url: &str, round_trip: Duration) -> Self {
        let mut url = Url::parse(url).unwrap();
        let server = url.port().unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        let (link, watched) = watch::channel(Link::default());
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            loop {
                let (client, _) = listener.accept().await.unwrap();
                connections.spawn(relay(client, server, round_trip / 2, watched.clone()));
            }
        });
        Self { url: url.into(), link, _task: AbortOnDropHandle::new(task) }
    }

    /// The server's URL, through the proxy.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// How many connections are open.
    pub fn connections(&self) -> usize {
        // Each has a copy of the listener's receiver.
        self.link.receiver_count() - 1
    }

    /// Closes every connection, and each new one until [`Self::restore`].
    pub fn cut(&self) {
        self.link.send_modify(|link| *link = Link { state: State::Cut, cuts: link.cuts + 1 });
    }

    /// Keeps the connections open, and passes nothing on until [`Self::restore`].
    pub fn stall(&self) {
        self.link.send_modify(|link| link.state = State::Stalled);
    }

    pub fn restore(&self) {
        self.link.send_modify(|link| link.state = State::Open);
    }
}

async fn relay(
    mut client: TcpStream,
    server: u16,
    delay: Duration,
    mut link: watch::Receiver<Link>,
) -> io::Result<()> {
    let cuts = link.borrow().cuts;
    let copy = async {
        let mut server = TcpStream::connect(("127.0.0.1", server)).await?;
        client.set_nodelay(true)?;
        server.set_nodelay(true)?;
        if delay.is_zero() {
            return copy_bidirectional(&mut client, &mut server).await.map(drop);
        }
        let (from_client, to_client) = client.split();
        let (from_server, to_server) = server.split();
        tokio::try_join!(copy_late(from_client, to_server, delay), copy_late(from_server, to_client, delay))
            .map(drop)
    };
    tokio::pin!(copy);
    loop {
        let now = *link.borrow_and_update();
        if now.state == State::Cut || now.cuts != cuts {
            return Ok(());
        }
        tokio::select! {
            biased;
            changed = link.changed() => changed.map_err(io::Error::other)?,
            copied = &mut copy, if now.state == State::Open => return copied,
        }
    }
}

/// Goes on reading while earlier bytes wait, so that the delay does not limit the throughput.
async fn copy_late(mut from: ReadHalf<'_>, mut to: WriteHalf<'_>, delay: Duration) -> io::Result<()> {
    let (in_transit, mut arriving) = mpsc::unbounded_channel();
    let read = async move {
        let mut buffer = vec![0; CHUNK_BYTES];
        while let length @ 1.. = from.read(&mut buffer).await? {
            in_transit.send((Instant::now() + delay, buffer[..length].to_vec())).map_err(io::Error::other)?;
        }
        Ok(())
    };
    let write = async {
        while let Some((due, chunk)) = arriving.recv().await {
            sleep_until(due).await;
            to.write_all(&chunk).await?;
        }
        to.shutdown().await
    };
    tokio::try_join!(read, write).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Answer, Receiver, http};

    #[tokio::test]
    async fn a_delayed_proxy_passes_a_large_request_whole() {
        let receiver = Receiver::start().await;
        let proxy = Proxy::delayed(&receiver.url(), Duration::from_millis(20)).await;
        let body: String = (0..CHUNK_BYTES).map(|number| number.to_string()).collect();
        let request = http().post(proxy.url()).body(body.clone());

        assert_eq!(Answer::to(request).await.status, 200);
        assert_eq!(receiver.requests()[0].body, body);
    }
}
