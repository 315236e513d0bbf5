//! A limit, in bytes, on the messages that a consumer has received and not acked.
//!
//! RabbitMQ's prefetch counts only messages, and the client keeps whatever arrives. So an intake queue has a connection
//! of its own, which is not read while its window is full.

use std::collections::VecDeque;
use std::task::{Context, Poll, Waker};

use parking_lot::Mutex;

pub(crate) struct Window {
    pub capacity: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The size of each message, oldest first. The last may still be arriving.
    messages: VecDeque<usize>,
    total: usize,
    is_closing: bool,
    reader: Option<Waker>,
}

impl Window {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, state: Mutex::default() }
    }

    pub fn begin_message(&self) {
        self.state.lock().messages.push_back(0);
    }

    pub fn add_bytes(&self, bytes: usize) {
        let state = &mut *self.state.lock();
        if let Some(size) = state.messages.back_mut() {
            *size += bytes;
            state.total += bytes;
        }
    }

    /// Frees the room of this many of the oldest messages.
    pub fn release(&self, count: usize) {
        let state = &mut *self.state.lock();
        state.total -= state.messages.drain(..count.min(state.messages.len())).sum::<usize>();
        state.reader.take().into_iter().for_each(Waker::wake);
    }

    /// Nothing more will be released, so a full window ends the connection instead of waiting.
    pub fn close(&self) {
        self.state.lock().is_closing = true;
        self.release(0);
    }

    /// Whether the connection may be read. False is its end.
    pub fn poll_room(&self, cx: &Context<'_>) -> Poll<bool> {
        let mut state = self.state.lock();
        // A lone message must arrive whole, however large, or nothing could ever be released.
        let has_room = state.total < self.capacity || state.messages.len() < 2;
        if has_room || state.is_closing {
            return Poll::Ready(has_room);
        }
        state.reader = Some(cx.waker().clone());
        Poll::Pending
    }
}
