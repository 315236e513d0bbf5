//! What a receiver does with a request, well-mannered or not.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

const FLOOD_CHUNK: &[u8] = &[b'x'; 64 * 1024];

#[derive(Clone)]
#[must_use]
pub struct Reply {
    status: u16,
    headers: String,
    body: Body,
    delay: Duration,
    gate: Option<Gate>,
}

#[derive(Clone)]
enum Body {
    Whole(Vec<u8>),
    Flood(usize),
    Trickle,
    Raw(Vec<u8>),
}

impl Reply {
    pub fn status(status: u16) -> Self {
        Self {
            status,
            headers: String::new(),
            body: Body::Whole(Vec::new()),
            delay: Duration::ZERO,
            gate: None,
        }
    }

    /// Never answers.
    pub fn hang() -> Self {
        Self::status(200).behind(&Gate::default())
    }

    /// Writes exactly these bytes, which may be none, and closes the connection.
    pub fn raw(bytes: impl Into<Vec<u8>>) -> Self {
        Self { body: Body::Raw(bytes.into()), ..Self::status(200) }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.extend([name, ": ", value, "\r\n"]);
        self
    }

    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: Body::Whole(body.into()), ..self }
    }

    /// A body of this many MiB, made as it is sent.
    pub fn flood(self, mebibytes: usize) -> Self {
        Self { body: Body::Flood(mebibytes << 20), ..self }
    }

    /// A body that comes a byte at a time, and never ends.
    pub fn trickle(self) -> Self {
        Self { body: Body::Trickle, ..self }
    }

    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Answers only once the gate is open.
    pub fn behind(self, gate: &Gate) -> Self {
        Self { gate: Some(gate.clone()), ..self }
    }

    pub(crate) async fn due(&self) {
        if let Some(gate) = &self.gate {
            gate.0.cancelled().await;
        }
        if !self.delay.is_zero() {
            sleep(self.delay).await;
        }
    }

    /// Writes the reply. Fails when the connection is to end.
    pub(crate) async fn write(
        &self,
        stream: &mut (impl AsyncWrite + Unpin),
        sent: &AtomicUsize,
    ) -> io::Result<()> {
        let mut write = async |bytes: &[u8]| {
            stream.write_all(bytes).await?;
            sent.fetch_add(bytes.len(), Ordering::Relaxed);
            stream.flush().await
        };
        match &self.body {
            Body::Whole(body) => write(&[&self.head(body.len()), body.as_slice()].concat()).await,
            Body::Flood(length) => {
                write(&self.head(*length)).await?;
                for _ in 0..length / FLOOD_CHUNK.len() {
                    write(FLOOD_CHUNK).await?;
                }
                Ok(())
            }
            Body::Trickle => {
                write(&self.head(1 << 30)).await?;
                loop {
                    write(b".").await?;
                    sleep(Duration::from_millis(100)).await;
                }
            }
            Body::Raw(bytes) => write(bytes).await.and(Err(io::ErrorKind::ConnectionAborted.into())),
        }
    }

    fn head(&self, length: usize) -> Vec<u8> {
        format!("HTTP/1.1 {} \r\nContent-Length: {length}\r\n{}\r\n", self.status, self.headers).into()
    }
}

impl From<u16> for Reply {
    fn from(status: u16) -> Self {
        Self::status(status)
    }
}

/// Holds replies back until the test opens it, so that a test can act while requests are in flight.
#[derive(Clone, Default)]
pub struct Gate(CancellationToken);

impl Gate {
    pub fn open(&self) {
        self.0.cancel();
    }
}
