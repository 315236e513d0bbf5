//! An egress proxy that leads to one receiver, whatever address it is asked for.

use std::io;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use crate::Receiver;

pub struct Tunnel {
    /// The proxy's URL, for `POMBO_EGRESS_PROXY`.
    pub url: String,
    lines: Arc<Mutex<Vec<String>>>,
    _task: AbortOnDropHandle<()>,
}

impl Tunnel {
    pub async fn to(receiver: &Receiver) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let lines = Arc::default();
        let task = tokio::spawn(accept(listener, receiver.port(), Arc::clone(&lines)));
        Self { url, lines, _task: AbortOnDropHandle::new(task) }
    }

    /// The first line of each request so far.
    pub fn lines(&self) -> Vec<String> {
        self.lines.lock().unwrap().clone()
    }
}

async fn accept(listener: TcpListener, port: u16, lines: Arc<Mutex<Vec<String>>>) {
    let mut connections = JoinSet::new();
    loop {
        let (client, _) = listener.accept().await.unwrap();
        connections.spawn(relay(BufReader::new(client), port, lines.clone()));
    }
}

async fn relay(
    mut client: BufReader<TcpStream>,
    port: u16,
    lines: Arc<Mutex<Vec<String>>>,
) -> io::Result<()> {
    let mut head = (&mut client).lines();
    let first = head.next_line().await?;
    lines.lock().unwrap().extend(first);
    while head.next_line().await?.is_some_and(|line| !line.is_empty()) {}
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    copy_bidirectional(&mut client, &mut TcpStream::connect(("127.0.0.1", port)).await?).await.map(drop)
}
