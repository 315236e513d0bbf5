//! A stream whose incoming frames are sanitised before the client reads them, and are counted in a [`Window`].

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use futures_io::{AsyncRead, AsyncWrite};
use lapin::protocol::constants::{FRAME_BODY, FRAME_HEADER, FRAME_METHOD};

use crate::sanitise::{BASIC_DELIVER, may_need_sanitising, sanitise};
use crate::window::Window;

const BUFFER_BYTES: usize = 64 << 10;
/// The length of a frame's head: type, channel and size. The payload follows, and then one byte.
pub(crate) const HEAD_BYTES: usize = 7;
/// The client refuses a larger frame, so there is no use in waiting for it.
const MAX_PAYLOAD_BYTES: usize = 16 << 20;

/// Parsed, a table of many small headers takes far more room than on the wire.
const PARSED_HEADER_GROWTH: usize = 16;

pub(crate) struct SanitisedStream<S> {
    stream: S,
    window: Option<Arc<Window>>,
    buffer: Vec<u8>,
    /// How far into `buffer` the client has read.
    given: usize,
    /// Where the next frame starts. This offset runs ahead of `filled` over a body, which is neither waited for nor
    /// read.
    checked: usize,
    filled: usize,
}

impl<S> SanitisedStream<S> {
    pub fn new(stream: S, window: Option<Arc<Window>>) -> Self {
        Self { stream, window, buffer: vec![0; BUFFER_BYTES], given: 0, checked: 0, filled: 0 }
    }

    fn check_frames(&mut self) {
        while let Some(rest) = self.buffer.get_mut(self.checked..self.filled)
            && let Some((&mut [frame_type, _, _, size @ ..], rest)) =
                rest.split_first_chunk_mut::<HEAD_BYTES>()
        {
            let size = u32::from_be_bytes(size) as usize;
            if may_need_sanitising(frame_type) && size <= MAX_PAYLOAD_BYTES {
                let Some(payload) = rest.get_mut(..size) else { return };
                sanitise(frame_type, payload);
            }
            match (&self.window, frame_type) {
                (Some(window), FRAME_METHOD) if rest.starts_with(&BASIC_DELIVER) => window.begin_message(),
                (Some(window), FRAME_HEADER) => window.add_bytes(PARSED_HEADER_GROWTH * size),
                (Some(window), FRAME_BODY) => window.add_bytes(size),
                _ => {}
            }
            self.checked += HEAD_BYTES + size + 1;
        }
    }

    fn make_room(&mut self) {
        self.buffer.copy_within(self.given..self.filled, 0);
        self.checked -= self.given;
        self.filled -= self.given;
        self.given = 0;
        if self.filled == self.buffer.len() {
            self.buffer.resize(2 * self.filled, 0);
        }
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for SanitisedStream<S> {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context<'_>, out: &mut [u8]) -> Poll<io::Result<usize>> {
        let this = self.get_mut();
        while this.given == this.checked.min(this.filled) {
            if let Some(window) = &this.window
                && !ready!(window.poll_room(cx))
            {
                return Poll::Ready(Ok(0));
            }
            this.make_room();
            match ready!(Pin::new(&mut this.stream).poll_read(cx, &mut this.buffer[this.filled..]))? {
                0 => return Poll::Ready(Ok(0)),
                count => this.filled += count,
            }
            this.check_frames();
        }
        let count = out.len().min(this.checked.min(this.filled) - this.given);
        out[..count].copy_from_slice(&this.buffer[this.given..][..count]);
        this.given += count;
        Poll::Ready(Ok(count))
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for SanitisedStream<S> {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(cx, slices)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_close(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_close(cx)
    }
}

#[cfg(test)]
mod tests {
    use std::task::Waker;

    use super::*;

    /// Gives its bytes a few at a time.
    struct Trickle<'a>(&'a [u8], usize);

    impl AsyncRead for Trickle<'_> {
        fn poll_read(
            mut self: Pin<&mut Self>,
            _: &mut Context<'_>,
            out: &mut [u8],
        ) -> Poll<io::Result<usize>> {
            let most = out.len().min(self.1);
            Poll::Ready(io::Read::read(&mut self.0, &mut out[..most]))
        }
    }

    fn message(routing_key: &[u8; 3]) -> Vec<u8> {
        let frame = |frame_type: u8, payload: &[u8]| {
            [&[frame_type, 0, 1][..], &(payload.len() as u32).to_be_bytes(), payload, &[0xCE]].concat()
        };
        let get_ok =
            |key: &[u8]| frame(1, &[&[0, 60, 0, 71][..], &[0xFF; 9], &[0, 3], key, &[0; 4]].concat());
        // A body that looks like a frame in need of sanitising.
        [get_ok(routing_key), frame(3, &get_ok(b"\xFF\0\xFF")), frame(8, &[])].concat()
    }

    #[test]
    fn frames_are_sanitised_and_bodies_are_not_wherever_the_stream_is_cut() {
        let sent = [message(b"a\xE9\0"), message("aé".as_bytes().try_into().unwrap())].concat();
        let expected = [message(b"a\x1A\x1A"), message(b"a\xC3\xA9")].concat();
        for step in 1..=sent.len() {
            let mut stream = SanitisedStream::new(Trickle(&sent, step), None);
            let mut read = Vec::new();
            let mut out = [0; 10];
            let mut cx = Context::from_waker(Waker::noop());
            while let Poll::Ready(Ok(count @ 1..)) = Pin::new(&mut stream).poll_read(&mut cx, &mut out) {
                read.extend_from_slice(&out[..count]);
            }
            assert_eq!(read, expected, "{step} bytes at a time");
        }
    }
}
