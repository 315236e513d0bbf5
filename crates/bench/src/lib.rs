//! Measures the real binary under load ([`bench`]), and audits it under faults ([`chaos`]).
//!
//! Both modules start servers of their own on loopback, and see Pombo only as its users do.

pub mod bench;
pub mod chaos;
mod exchange;
mod outbox;
mod progress;
mod pull;
mod sqs;
mod table;
