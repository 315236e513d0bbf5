//! All of the AMQP.
//!
//! Intake queues hold events that Pombo has not accepted yet, so a message there is acked only once Postgres has
//! it, as an event or as a parked message. Work and delay queues hold only hints of what Postgres knows: one that
//! is lost costs time, and one that is repeated costs nothing.

mod bindings;
mod broker;
mod dead_letters;
mod error;
mod events;
mod former;
mod inspect;
mod intake;
mod jobs;
mod lanes;
mod link;
mod message;
mod node;
mod probe;
mod publish;
mod queues;
pub mod remote;
mod sanitise;
mod stream;
mod timeout;
mod topology;
mod transport;
mod window;
mod work;

pub use broker::Broker;
pub use dead_letters::DeadLetter;
pub use error::{Error, Result};
pub use events::EventPublisher;
pub use inspect::Inspection;
pub use intake::Intake;
pub use jobs::{Jobs, Markers, Route};
pub use message::Message;
pub use probe::version;
pub use queues::SourceQueue;
pub(crate) use timeout::in_time;
pub use topology::Topology;
pub use work::{Feed, Receipt, Work, WorkQueue};
