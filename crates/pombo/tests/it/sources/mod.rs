//! The exchanges, queues and tables that a platform already publishes to.

mod exchanges;
mod outbox;
mod queues;
mod sqs;
