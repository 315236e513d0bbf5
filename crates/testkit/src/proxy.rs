//! A TCP proxy in front of a loopback server, whose connections a test can cut or stall.

use std::io;

use reqwest::Url;
use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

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
        let mut url = Url::parse(url).unwrap();
        let server = url.port().unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        let (link, watched) = watch::channel(Link::default());
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            loop {
                let (client, _) = listener.accept().await.unwrap();
                connections.spawn(relay(client, server, watched.clone()));
            }
        });
        Self { url: url.into(), link, _task: AbortOnDropHandle::new(task) }
    }

    /// The server's URL, through the proxy.
    pub fn url(&self) -> &str {
        &self.url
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

async fn relay(mut client: TcpStream, server: u16, mut link: watch::Receiver<Link>) -> io::Result<()> {
    let cuts = link.borrow().cuts;
    let copy = async {
        let mut server = TcpStream::connect(("127.0.0.1", server)).await?;
        client.set_nodelay(true)?;
        server.set_nodelay(true)?;
        copy_bidirectional(&mut client, &mut server).await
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
            copied = &mut copy, if now.state == State::Open => return copied.map(drop),
        }
    }
}
