//! Sends an event to an endpoint, by the protocol of its destination.
//!
//! Each kind of destination has a client, which gets a request from the [`signer`], connects through the
//! [`Dialler`], and translates the answer into a neutral `Outcome`. The rest of the worker knows no protocol. A new
//! kind is a variant of [`Destination`], a module here, and an arm in [`Sender::send`].

mod http;
mod sent;
mod signer;

use std::sync::Arc;

use pombo_core::delivery::Trigger;
use pombo_core::endpoint::{Destination, Endpoint};
use pombo_core::event::Event;
use pombo_core::profile::Profiles;

use crate::dial::Dialler;
use http::HttpSender;
use signer::Signer;

pub use sent::{OwnFault, Sent};

pub struct Sender {
    http: HttpSender,
}

impl Sender {
    pub async fn new(dialler: Dialler, profiles: &Profiles) -> anyhow::Result<Self> {
        Ok(Self { http: HttpSender::new(Arc::new(dialler), Signer::new(), profiles).await? })
    }

    /// `failures` counts the delivery's scheduled attempts that have failed.
    pub async fn send(&self, endpoint: &Endpoint, event: &Event, trigger: Trigger, failures: usize) -> Sent {
        match &endpoint.destination {
            Destination::Http(destination) => {
                self.http.send(endpoint, destination, event, trigger, failures).await
            }
        }
    }
}
