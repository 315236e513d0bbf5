//! Which events a replay sends again, and how many at a time.

use super::named_enum::named_enum;
use crate::endpoint::Settings;

named_enum! {
    /// Which events a replay sends again.
    pub enum Selection {
        /// Those whose delivery is exhausted, or waits for a retry.
        Failed,
        /// Those that have no delivery, and that the endpoint's settings match now.
        Missing,
        /// Both of those, and the delivered and the canceled too.
        All,
    }
}

const MAX_REPLAY_WINDOW: usize = 500;

/// The most due deliveries that a replay leaves an endpoint with. A limited endpoint's live events wait behind
/// those, so it gets only a second's worth of its rate, or a few rounds of its `max_in_flight`.
pub fn replay_window(settings: &Settings) -> usize {
    let mut window = MAX_REPLAY_WINDOW;
    if let Some(rate) = settings.rate_limit {
        window = window.min(rate.ceil() as usize);
    }
    if let Some(max_in_flight) = settings.max_in_flight {
        window = window.min(max_in_flight as usize * 8);
    }
    window
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_limit_sets_the_window_and_leaves_room_for_one() {
        for (rate_limit, max_in_flight, window) in [
            (None, None, 500),
            (Some(0.01), None, 1),
            (Some(100.0), Some(2), 16),
            (Some(1e5), Some(1000), 500),
        ] {
            assert_eq!(replay_window(&Settings { rate_limit, max_in_flight, ..Settings::default() }), window);
        }
    }
}
