//! Why a request failed, in words that the receiver's owner can act on. None of them quotes the URL.

use std::error::Error;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::time::Duration;

use pombo_core::delivery::Cause;
use rustls::{AlertDescription, CertificateError};

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub cause: Cause,
    pub message: String,
    /// The fault is this worker's or its network's, and costs the delivery no attempt.
    pub is_ours: bool,
}

impl Failure {
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        // A certificate can put anything in a message, and Postgres's text cannot hold a NUL.
        let message = message.into().chars().filter(|character| !character.is_control()).take(1000).collect();
        Self { cause, message, is_ours: false }
    }

    pub fn ours(message: String) -> Self {
        Self { is_ours: true, ..Self::new(Cause::Connect, message) }
    }

    pub fn timeout(after: Duration) -> Self {
        let after = humantime::format_duration(after);
        Self::new(
            Cause::Timeout,
            format!("Timed out: no response came within {after}. Answer first, and do the work later."),
        )
    }

    pub fn connecting(error: &io::Error, to: SocketAddr) -> Self {
        // ENFILE and EMFILE, which have these numbers on Linux and macOS alike.
        const OUT_OF_FILES: [i32; 2] = [23, 24];
        // For IPv6 the same error also means that this host has no such address.
        let is_out_of_ports = error.kind() == ErrorKind::AddrNotAvailable && to.is_ipv4();
        if is_out_of_ports || error.raw_os_error().is_some_and(|code| OUT_OF_FILES.contains(&code)) {
            Self::ours(format!("no socket could be opened: {error}"))
        } else if error.kind() == ErrorKind::ConnectionRefused {
            Self::new(
                Cause::Refused,
                "The connection was refused: nothing is listening on that host and port.",
            )
        } else {
            Self::new(Cause::Connect, format!("No connection could be made: {}.", error.kind()))
        }
    }

    /// Only a failure to reach the proxy itself has an I/O error behind it.
    pub fn tunnelling(error: &(dyn Error + 'static)) -> Self {
        match find::<io::Error>(error) {
            Some(cause) => Self::ours(format!("the egress proxy is unreachable: {cause}")),
            None => Self::new(
                Cause::Connect,
                format!("No connection could be made through the sender's proxy: {error}."),
            ),
        }
    }

    pub fn handshaking(error: &io::Error) -> Self {
        Self::tls(error)
            .unwrap_or_else(|| Self::new(Cause::Tls, format!("The TLS handshake failed: {error}.")))
    }

    /// Any error from the client, which may have one of the above behind it.
    pub fn exchanging(error: &(dyn Error + 'static)) -> Self {
        if let Some(known) =
            find::<Self>(error).cloned().or_else(|| find::<io::Error>(error).and_then(Self::tls))
        {
            known
        } else if find::<hyper::Error>(error).is_some_and(hyper::Error::is_parse) {
            Self::new(Cause::Closed, "The response was not valid HTTP: check the URL's port and scheme.")
        } else {
            Self::new(Cause::Closed, "The receiver closed the connection without a response.")
        }
    }

    fn tls(error: &io::Error) -> Option<Self> {
        let advice = match error.get_ref()?.downcast_ref()? {
            rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer) => {
                "its certificate is not trusted: it is self-signed, from a private CA, or lacks its intermediates".into()
            }
            rustls::Error::InvalidCertificate(problem) => format!("its certificate is not trusted: {problem}"),
            rustls::Error::AlertReceived(AlertDescription::CertificateRequired) => "it requires a client certificate".into(),
            rustls::Error::InvalidMessage(_) => "it does not speak HTTPS on that port".into(),
            other => other.to_string(),
        };
        Some(Self::new(Cause::Tls, format!("TLS with the receiver failed: {advice}.")))
    }
}

fn find<'a, E: Error + 'static>(error: &'a (dyn Error + 'static)) -> Option<&'a E> {
    std::iter::successors(Some(error), |error| (*error).source()).find_map(|error| error.downcast_ref())
}
