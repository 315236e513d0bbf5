//! Notes what hyper's errors leave out: whether a connection had been idle, and how its response began.

use std::io::{self, IoSlice};
use std::net::IpAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use http::StatusCode;
use hyper_util::client::legacy::connect::{Connected, Connection};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use crate::dial::{Stream, Watch};

/// Room for a status line, after a short interim response or two.
const NOTED_BYTES: usize = 256;
/// The pool also keeps a connection that opened after its request had found another. By this age, such a one has idled.
const IDLE_AFTER: Duration = Duration::from_secs(1);

pub struct Tap {
    /// Boxed, since hyper's tasks have room for several copies, and a TLS stream is over 1 KiB.
    stream: Box<dyn Stream>,
    notes: Arc<Notes>,
    host: String,
    watch: Arc<Watch>,
}

pub struct Notes {
    pub peer: IpAddr,
    opened: Instant,
    exchange: Mutex<Exchange>,
}

/// What was noted of the connection's latest request.
#[derive(Default)]
struct Exchange {
    had_idled: bool,
    response_start: Vec<u8>,
}

impl Notes {
    pub fn of(connected: &Connected) -> Option<Arc<Self>> {
        let mut extras = http::Extensions::new();
        connected.get_extras(&mut extras);
        extras.remove()
    }

    pub fn had_idled(&self) -> bool {
        self.exchange.lock().had_idled
    }

    /// The final status, if the response got as far as that.
    pub fn status(&self) -> Option<StatusCode> {
        status_in(&self.exchange.lock().response_start)
    }
}

fn status_in(start: &[u8]) -> Option<StatusCode> {
    let is_whole = |line: &&[u8]| line.ends_with(b"\n") || start.len() == NOTED_BYTES;
    let mut lines = start.trim_ascii_start().split_inclusive(|byte| *byte == b'\n').filter(is_whole);
    let first = status_of(lines.next()?)?;
    std::iter::once(first).chain(lines.filter_map(status_of)).find(|status| !status.is_informational())
}

/// Takes any version, letter case, spacing and reason.
fn status_of(line: &[u8]) -> Option<StatusCode> {
    let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    words.next()?.get(.."HTTP/".len()).filter(|protocol| protocol.eq_ignore_ascii_case(b"HTTP/"))?;
    StatusCode::from_bytes(words.next()?.split(|byte| !byte.is_ascii_digit()).next()?).ok()
}

impl Tap {
    pub fn new(stream: Box<dyn Stream>, host: &str, peer: IpAddr, watch: Arc<Watch>) -> Self {
        let notes = Notes { peer, opened: Instant::now(), exchange: Mutex::default() };
        Self { stream, notes: Arc::new(notes), host: host.to_owned(), watch }
    }

    fn note_write(&self, bytes: &[u8]) {
        if bytes.starts_with(b"POST /") {
            let mut exchange = self.notes.exchange.lock();
            exchange.had_idled |=
                !exchange.response_start.is_empty() || self.notes.opened.elapsed() > IDLE_AFTER;
            exchange.response_start.clear();
        }
    }

    fn note_read(&self, bytes: &[u8]) {
        let start = &mut self.notes.exchange.lock().response_start;
        if start.is_empty() && !bytes.is_empty() {
            self.watch.heard(&self.host);
        }
        start.extend_from_slice(&bytes[..bytes.len().min(NOTED_BYTES - start.len())]);
    }
}

impl Connection for Tap {
    fn connected(&self) -> Connected {
        Connected::new().extra(self.notes.clone())
    }
}

impl AsyncRead for Tap {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(cx, buffer))?;
        self.note_read(&buffer.filled()[before..]);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Tap {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        self.note_write(slices.first().map_or(&[], |slice| slice));
        Pin::new(&mut self.stream).poll_write_vectored(cx, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
