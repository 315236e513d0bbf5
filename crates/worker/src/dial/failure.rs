//! Why a request failed, in words that the receiver's owner can act on. No message quotes the URL.

use std::error::Error;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::time::Duration;

use pombo_core::delivery::Cause;
use strum::{IntoStaticStr, VariantArray};

use super::tls_advice::{self, Phase};

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub cause: Cause,
    pub message: String,
    /// The fault is this worker's or its network's, and costs the delivery no attempt.
    pub ours: Option<Fault>,
    /// The request went out on a connection that had been idle, and no response came of it.
    pub met_stale_connection: bool,
}

/// What failed on our side.
#[derive(Clone, Copy, Debug, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Fault {
    Dns,
    Route,
    Proxy,
    /// No file descriptor or local port was free.
    Sockets,
    /// The worker stood still, or had too many large bodies to sign.
    Overload,
    /// The event's pack could not be read.
    Pack,
}

impl Failure {
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        // A certificate can put anything in a message, and Postgres's text cannot hold a NUL.
        let message = message.into().chars().filter(|character| !character.is_control()).take(1000).collect();
        Self { cause, message, ours: None, met_stale_connection: false }
    }

    pub fn ours(fault: Fault, message: String) -> Self {
        Self { ours: Some(fault), ..Self::new(Cause::Connect, message) }
    }

    pub fn timeout(after: Duration) -> Self {
        let after = humantime::format_duration(after);
        Self::new(
            Cause::Timeout,
            format!("Timed out: no response came within {after}. Answer first, and do the work later."),
        )
    }

    pub fn connect_timeout(after: Duration) -> Self {
        let after = humantime::format_duration(after);
        Self::new(
            Cause::Timeout,
            format!(
                "Timed out: no connection opened within {after}. Check the host, its port and its firewall."
            ),
        )
    }

    pub fn name_servers(host: &str) -> Self {
        Self::new(
            Cause::Dns,
            format!("The name {host} did not resolve: its name servers fail, or are silent."),
        )
    }

    pub fn connecting(error: &io::Error, to: SocketAddr) -> Self {
        // ENFILE and EMFILE, which have these numbers on Linux and macOS alike.
        const OUT_OF_FILES: [i32; 2] = [23, 24];
        // For IPv6 the same error also means that this host has no such address.
        let is_out_of_ports = error.kind() == ErrorKind::AddrNotAvailable && to.is_ipv4();
        if is_out_of_ports || error.raw_os_error().is_some_and(|code| OUT_OF_FILES.contains(&code)) {
            Self::ours(Fault::Sockets, format!("no socket could be opened: {error}"))
        } else if error.kind() == ErrorKind::ConnectionRefused {
            Self::new(
                Cause::Refused,
                "The connection was refused: nothing is listening on that host and port.",
            )
        } else {
            let advice = if to.is_ipv6() { " Give the host an IPv4 address too." } else { "" };
            Self::new(Cause::Connect, format!("No connection could be made: {}.{advice}", error.kind()))
        }
    }

    /// Only a failure to reach the proxy itself has an I/O error behind it.
    pub fn tunnelling(error: &(dyn Error + 'static)) -> Self {
        match find::<io::Error>(error) {
            Some(cause) => Self::ours(Fault::Proxy, format!("the egress proxy is unreachable: {cause}")),
            None => Self::new(
                Cause::Connect,
                format!("No connection could be made through the sender's proxy: {error}."),
            ),
        }
    }

    pub fn handshaking(error: &io::Error) -> Self {
        Self::tls(error, Phase::Handshake).unwrap_or_else(|| {
            // Some servers hang up where others send an alert.
            let needs = tls_advice::NEEDS;
            Self::new(Cause::Tls, format!("The TLS handshake failed: {error}. The receiver must {needs}."))
        })
    }

    /// The failure behind a client's error, if it is one of the dialler's or one of TLS.
    pub fn behind(error: &(dyn Error + 'static)) -> Option<Self> {
        find::<Self>(error).cloned().or_else(|| Self::tls(find(error)?, Phase::Exchange))
    }

    fn tls(error: &io::Error, phase: Phase) -> Option<Self> {
        let advice = tls_advice::on(error.get_ref()?.downcast_ref()?, phase);
        Some(Self::new(Cause::Tls, format!("TLS with the receiver failed: {advice}.")))
    }
}

/// The first error of type `E` in an error's chain of sources.
pub fn find<'a, E: Error + 'static>(error: &'a (dyn Error + 'static)) -> Option<&'a E> {
    std::iter::successors(Some(error), |error| (*error).source()).find_map(|error| error.downcast_ref())
}
