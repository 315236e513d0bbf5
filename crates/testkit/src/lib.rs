//! Runs the real binary against real servers, for the tests and the benchmark.
//!
//! ```text
//! let deployment = Deployment::new(env!("CARGO_BIN_EXE_pombo")).await;  // its own database and namespace
//! let pombo = deployment.start("serve").await;                          // killed when dropped
//! let receiver = Receiver::start().await.scripted([500, 200]);
//! let api = pombo.api();
//! api.create_endpoint("acme", json!({"url": receiver.url()})).await;
//! api.send(json!({"tenant": "acme", "type": "order.paid", "id": "e1", "data": {}})).await;
//! let requests = receiver.wait_for(2).await;
//! let delivery = api.wait_for_status("acme", "e1", "delivered").await;
//! ```
//!
//! Everything here panics instead of returning errors, and a process prints its log if it is dropped by a
//! panic. A test also fails if a process panicked or the sweeper rescued a delivery, unless it has called
//! [`Deployment::expects_panic`] or [`Deployment::injects_faults`].

#![allow(clippy::unwrap_used)]

mod amqp;
mod api;
mod bucket;
mod clock;
mod deployment;
mod dns;
mod guard;
mod keys;
mod mail;
mod process;
mod proxy;
mod raw_publisher;
mod receiver;
mod reply;
mod request;
mod servers;
mod sqs;
mod stored;
#[cfg(test)]
mod tests;
mod tls;
mod tunnel;
mod wait;

pub use amqp::Amqp;
pub use api::{Answer, Api, http};
pub use bucket::Bucket;
pub use deployment::Deployment;
pub use dns::{Dns, DnsMode};
pub use keys::{ADMIN_KEY, ENCRYPTION_KEY};
pub use lapin;
pub use mail::{Mail, MailServer};
pub use nix::sys::signal::Signal;
pub use pombo_devstack::free_port;
pub use process::{Exit, Launch, Process};
pub use proxy::Proxy;
pub use raw_publisher::{RawMessage, RawPublisher};
pub use receiver::Receiver;
pub use reply::{Gate, Reply};
pub use request::Request;
pub use servers::Servers;
pub use sqs::Sqs;
pub use stored::open_pack;
pub use tls::{Authority, Identity};
pub use tunnel::Tunnel;
pub use wait::{eventually, eventually_within, until, until_within};
