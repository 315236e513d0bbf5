//! Catches a worker in the middle of packing: the bucket has stored its upload, and the worker has not been told.

use std::future::pending;
use std::io;
use std::sync::Arc;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio::task::JoinSet;

/// Who waits for the next upload, and is told the slot of its sender.
type Waiter = Arc<Mutex<Option<oneshot::Sender<usize>>>>;

/// Relays between the fleet and the bucket, with a port for each slot, which tells the processes apart.
pub struct UploadTrap {
    urls: Vec<String>,
    waiter: Waiter,
    _listeners: JoinSet<()>,
}

impl UploadTrap {
    pub async fn before(bucket_url: &str, slots: usize) -> Result<Self> {
        let port = bucket_url.trim_end_matches('/').rsplit_once(':').context("the URL has no port")?.1;
        let port = port.parse()?;
        let waiter = Waiter::default();
        let mut urls = Vec::new();
        let mut listeners = JoinSet::new();
        for slot in 0..slots {
            let listener = TcpListener::bind("127.0.0.1:0").await?;
            urls.push(format!("http://{}", listener.local_addr()?));
            let waiter = waiter.clone();
            listeners.spawn(async move {
                while let Ok((client, _)) = listener.accept().await {
                    tokio::spawn(relay(client, port, slot, waiter.clone()));
                }
            });
        }
        Ok(Self { urls, waiter, _listeners: listeners })
    }

    pub fn url(&self, slot: usize) -> &str {
        &self.urls[slot]
    }

    /// Withholds the answer to the next upload for good, and returns the slot of the process that waits for it.
    pub async fn catch(&self) -> Result<usize> {
        let (waiter, caught) = oneshot::channel();
        *self.waiter.lock() = Some(waiter);
        Ok(caught.await?)
    }
}

async fn relay(client: TcpStream, port: u16, slot: usize, waiter: Waiter) -> io::Result<()> {
    let bucket = TcpStream::connect(("127.0.0.1", port)).await?;
    client.set_nodelay(true)?;
    bucket.set_nodelay(true)?;
    let (from_client, mut to_client) = client.into_split();
    let (from_bucket, mut to_bucket) = bucket.into_split();
    let mut from_client = BufReader::new(from_client);
    let mut from_bucket = BufReader::new(from_bucket);
    // A connection carries one request at a time, so a request's first bytes begin a read.
    let is_uploading = Mutex::new(false);

    let requests = async {
        while let bytes @ [_, ..] = from_client.fill_buf().await? {
            *is_uploading.lock() |= bytes.starts_with(b"PUT /");
            let length = bytes.len();
            to_bucket.write_all(bytes).await?;
            from_client.consume(length);
        }
        Ok(())
    };
    let answers = async {
        while let bytes @ [_, ..] = from_bucket.fill_buf().await? {
            let has_landed = std::mem::take(&mut *is_uploading.lock()) && bytes.starts_with(b"HTTP/1.1 200");
            if has_landed && waiter.lock().take().is_some_and(|waiter| waiter.send(slot).is_ok()) {
                return pending().await;
            }
            let length = bytes.len();
            to_client.write_all(bytes).await?;
            from_bucket.consume(length);
        }
        Ok(())
    };
    tokio::select! {
        ended = requests => ended,
        ended = answers => ended,
    }
}
