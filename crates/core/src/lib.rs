//! Pombo's rules, with no I/O.
//!
//! An [`event::Event`] of a tenant is matched against the tenant's [`endpoint::Endpoint`]s, and each match is a
//! delivery. A [`job::Message`] tells a worker, through the broker, that deliveries are due. A [`profile::Profile`]
//! says how the event looks on the wire and when a failure is retried, and [`request`] builds what is sent.
//! [`delivery`] says what becomes of a delivery after each attempt, and [`health`] what becomes of its endpoint.

pub mod address;
pub mod batch;
pub mod catalogue;
pub mod challenge;
pub mod channels;
pub mod clock;
pub mod csv;
pub mod delivery;
pub mod endpoint;
pub mod event;
pub mod filter;
pub mod health;
pub mod ids;
mod invalid;
pub mod job;
pub mod json;
pub mod keyring;
pub mod mask;
pub mod notice;
pub mod path;
pub mod pattern;
pub mod profile;
pub mod request;
#[cfg(test)]
mod samples;
pub mod search;
pub mod source;
mod sql;
pub mod template;
pub mod tenant;
mod time;
pub mod trust;
pub mod vault;
pub mod versions;

pub use ids::{DeliveryKey, EndpointKey, Stamp, TenantId};
pub use invalid::{Fault, Invalid};
pub use json::Json;
pub use time::{Time, format_retention, parse_retention};
