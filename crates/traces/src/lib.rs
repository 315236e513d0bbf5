//! OpenTelemetry traces, from an event's publisher to each attempt.
//!
//! Ingest opens a span under the publisher's `traceparent`, and gives the event that span's own `traceparent`. This is
//! stored with the event, so every attempt finds its parent however much later it is made, and by whichever worker.
//!
//! Like the logs, traces belong to the process. Until [`start`] is called, each function here returns at once and no
//! event carries a `traceparent`.

mod accepting;
mod attempt;
mod export;
mod traceparent;

pub use accepting::{Accepting, Via};
pub use attempt::AttemptSpan;
pub use export::{finish, start};
pub use traceparent::HEADER;
