//! What a receiver must change, for each way in which TLS fails.

use rustls::{AlertDescription as Alert, CertificateError, Error};

pub const NEEDS: &str =
    "offer TLS 1.2 or 1.3, with ECDHE and either AES-GCM or ChaCha20; CBC suites are not supported";
pub const RENEGOTIATION: &str =
    "it must ask for a client certificate in the first handshake, since renegotiation is not supported";
const UNKNOWN_ISSUER: &str = "it is self-signed, from a private CA, or lacks its intermediates. \
     Serve the whole chain, or give the certificate or its CA as the endpoint's `ca_certificate`";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Handshake,
    Exchange,
}

pub fn on(error: &Error, phase: Phase) -> String {
    match error {
        Error::InvalidCertificate(problem) => {
            format!("its certificate is not trusted: {}", certificate(problem))
        }
        Error::AlertReceived(Alert::CertificateRequired) => "it requires a client certificate".into(),
        Error::AlertReceived(
            alert @ (Alert::BadCertificate
            | Alert::CertificateExpired
            | Alert::CertificateRevoked
            | Alert::CertificateUnknown
            | Alert::UnknownCA
            | Alert::UnsupportedCertificate),
        ) => format!("it refused the client certificate, or the lack of one ({alert:?})"),
        Error::AlertReceived(Alert::HandshakeFailure | Alert::NoRenegotiation)
            if phase == Phase::Exchange =>
        {
            format!("it broke off after the handshake; {RENEGOTIATION}")
        }
        // Under TLS 1.2 the two causes have one alert.
        Error::AlertReceived(Alert::HandshakeFailure) => {
            format!("it must {NEEDS}. If it does, it wants a client certificate")
        }
        Error::AlertReceived(Alert::ProtocolVersion | Alert::InsufficientSecurity)
        | Error::PeerIncompatible(_) => format!("it must {NEEDS}"),
        Error::AlertReceived(Alert::UnrecognisedName) => "it has no certificate for the URL's host".into(),
        Error::InvalidMessage(_) => "it does not speak HTTPS on that port".into(),
        other => other.to_string(),
    }
}

fn certificate(problem: &CertificateError) -> String {
    match problem {
        CertificateError::UnknownIssuer => UNKNOWN_ISSUER.into(),
        CertificateError::NotValidForNameContext { presented, .. } if presented.is_empty() => {
            "it must name the URL's host in a `subjectAltName`".into()
        }
        CertificateError::BadSignature
        | CertificateError::UnsupportedSignatureAlgorithmContext { .. }
        | CertificateError::UnsupportedSignatureAlgorithmForPublicKeyContext { .. } => {
            "a signature is wrong or too weak. Use SHA-256, with ECDSA or an RSA key of at least 2048 bits"
                .into()
        }
        CertificateError::Other(other) => match other.0.downcast_ref() {
            // As `openssl req -x509` makes them.
            Some(webpki::Error::CaUsedAsEndEntity) => UNKNOWN_ISSUER.into(),
            Some(webpki::Error::UnsupportedCertVersion) => {
                "it is X.509 version 1. Issue it again with a `subjectAltName`, which makes it version 3"
                    .into()
            }
            _ => other.to_string(),
        },
        other => other.to_string(),
    }
}
