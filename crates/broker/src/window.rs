//! A limit, in bytes, on the messages that a consumer has received and not acked.
//!
//! RabbitMQ's prefetch counts only messages, and the client keeps whatever arrives. So an intake queue has a connection
//! of its own, which is not read while its window is full.

use std::collections::VecDeque;
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll, Waker, ready};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::PollSemaphore;

/// The size from which a message is oversized: twice the largest event. The broker may let through a hundred times
/// this, so the queues of a process take turns at reading such messages.
const OVERSIZED_BYTES: usize = 2 << 20;
static OVERSIZED_TURNS: LazyLock<Arc<Semaphore>> = LazyLock::new(|| Arc::new(Semaphore::new(1)));

pub(crate) struct Window {
    pub capacity: usize,
    state: Mutex<State>,
}

struct State {
    /// The size of each message, oldest first. The last may still be arriving.
    messages: VecDeque<usize>,
    total: usize,
    is_closing: bool,
    reader: Option<Waker>,
    oversized_turns: PollSemaphore,
    oversized_turn: Option<OwnedSemaphorePermit>,
}

impl Window {
    pub fn new(capacity: usize) -> Self {
        let state = State {
            messages: VecDeque::new(),
            total: 0,
            is_closing: false,
            reader: None,
            oversized_turns: PollSemaphore::new(OVERSIZED_TURNS.clone()),
            oversized_turn: None,
        };
        Self { capacity, state: Mutex::new(state) }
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
        // A new `PollSemaphore` also gives up this window's place among the waiters. A place that nobody polls would
        // keep the other windows waiting.
        state.oversized_turns = PollSemaphore::new(OVERSIZED_TURNS.clone());
        state.oversized_turn = None;
        if let Some(reader) = state.reader.take() {
            reader.wake();
        }
    }

    /// Nothing more will be released, so a full window ends the connection instead of waiting.
    pub fn close(&self) {
        self.state.lock().is_closing = true;
        self.release(0);
    }

    /// Whether the connection may be read. False means that the connection must end.
    pub fn poll_room(&self, cx: &mut Context<'_>) -> Poll<bool> {
        let state = &mut *self.state.lock();
        // A lone message must arrive whole, however large, or nothing could ever be released.
        let is_lone = state.messages.len() < 2;
        if state.total < self.capacity || is_lone && state.total < OVERSIZED_BYTES {
            return Poll::Ready(true);
        }
        if state.is_closing {
            return Poll::Ready(false);
        }
        state.reader = Some(cx.waker().clone());
        if is_lone {
            if state.oversized_turn.is_none() {
                state.oversized_turn = ready!(state.oversized_turns.poll_acquire(cx));
            }
            return Poll::Ready(true);
        }
        Poll::Pending
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_window_at_a_time_takes_a_message_that_is_far_over_its_size() {
        let [first, second] = [(); 2].map(|()| Window::new(100));
        let room = |window: &Window| window.poll_room(&mut Context::from_waker(Waker::noop()));
        for window in [&first, &second] {
            window.begin_message();
            window.add_bytes(OVERSIZED_BYTES - 1);
            assert_eq!(room(window), Poll::Ready(true));
            window.add_bytes(1);
        }

        assert_eq!([room(&first), room(&second)], [Poll::Ready(true), Poll::Pending]);
        first.release(1);
        assert_eq!(room(&second), Poll::Ready(true));
    }
}
