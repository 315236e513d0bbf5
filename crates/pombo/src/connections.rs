//! A limit on a listener's open connections, each of which takes memory.
//!
//! At the limit, the connections that have been idle longest are closed, and then the oldest requests. To refuse new
//! ones instead would let a stranger shut everyone out with connections that say nothing.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use tokio_util::sync::CancellationToken;

/// Set in `used_at` while a request is under way, which sorts it after every idle connection.
const BUSY: u64 = 1 << 63;

pub struct Connections {
    limit: usize,
    open: Vec<Weak<Connection>>,
    /// Counts connections and requests, which is enough to order them by age.
    clock: Arc<AtomicU64>,
}

pub struct Connection {
    clock: Arc<AtomicU64>,
    used_at: AtomicU64,
    pub evicted: CancellationToken,
}

impl Connections {
    pub fn new(limit: usize) -> Self {
        Self { limit, open: Vec::new(), clock: Arc::default() }
    }

    /// Admits a connection, which counts against the limit for as long as the result is kept.
    pub fn admit(&mut self) -> Arc<Connection> {
        if self.open.len() >= self.limit {
            self.make_room();
        }
        let connection = Arc::new(Connection {
            clock: self.clock.clone(),
            used_at: 0.into(),
            evicted: CancellationToken::new(),
        });
        connection.note_idle();
        self.open.push(Arc::downgrade(&connection));
        connection
    }

    /// Evicts connections, and leaves some room to spare, so that the next connections need no search.
    fn make_room(&mut self) {
        let mut open: Vec<_> = self.open.iter().filter_map(Weak::upgrade).collect();
        open.sort_by_cached_key(|connection| connection.used_at.load(Relaxed));
        let excess = open.len().saturating_sub(self.limit - self.limit.div_ceil(64));
        for connection in open.drain(..excess) {
            connection.evicted.cancel();
        }
        self.open = open.iter().map(Arc::downgrade).collect();
    }
}

impl Connection {
    pub fn note_request(&self) {
        self.used_at.store(self.clock.fetch_add(1, Relaxed) | BUSY, Relaxed);
    }

    pub fn note_idle(&self) {
        self.used_at.store(self.clock.fetch_add(1, Relaxed), Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn at_the_limit_the_connection_that_has_been_silent_longest_is_closed() {
        let mut connections = Connections::new(3);
        let busy = connections.admit();
        busy.note_request();
        let silent = connections.admit();
        drop(connections.admit());
        let newer = connections.admit();
        assert!(!silent.evicted.is_cancelled());

        let newest = connections.admit();

        assert_eq!(
            [busy, silent, newer, newest].map(|each| each.evicted.is_cancelled()),
            [false, true, false, false]
        );
    }
}
