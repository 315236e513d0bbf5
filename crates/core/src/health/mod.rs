//! What an endpoint's answers say about its health, and what follows. Nothing here reads a clock.
//!
//! Health is judged at two speeds:
//!
//! - At once, by the worker that got the answer. [`Monitor`] turns each outcome into [`Change`]s: it honours
//!   `Retry-After`, and opens and closes the circuit breaker.
//! - About once a second, for the whole fleet. Each worker adds its [`Tally`] to the endpoint's stored
//!   [`FailureStreak`], which decides when the endpoint is called failing, and when it is disabled for that.

mod monitor;
mod streak;

pub use monitor::{Change, Monitor};
pub use streak::{FailureStreak, Tally};
