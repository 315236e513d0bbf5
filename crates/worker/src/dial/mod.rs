//! Opens connections to receivers, for a client of any protocol.
//!
//! The [`Dialler`] resolves a name, keeps only the addresses that the rules allow, and connects to one of those. It
//! also works out whose fault a [`Failure`] is. A failure on our own side costs the delivery no attempt, and
//! [`resolver`] and [`route`] tell those from a receiver's.

mod deadline;
mod dialler;
mod failure;
mod resolver;
mod route;
mod tls;
pub mod tls_advice;

pub use deadline::Deadline;
pub use dialler::{Dialler, Egress, Progress, Target};
pub use failure::{Failure, Fault, find};
pub use route::Watch;
pub use tls::{Stream, TlsConfigs};
