//! Which servers' certificates are trusted, for receivers and for Postgres alike.
//!
//! The check is rustls's own, and it also takes what OpenSSL's clients take from someone who runs their own CA: a
//! certificate that is trusted as itself, and one that names its host only as its common name.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, aws_lc_rs};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_cert::Certificate;
use x509_cert::der::Decode;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;

#[derive(Debug)]
pub struct Roots {
    anchors: RootCertStore,
    certificates: Vec<CertificateDer<'static>>,
    /// A common name escapes the name constraints of a public CA, so it counts only under a private one.
    is_private: bool,
}

impl Roots {
    /// The system's roots.
    pub fn public(certificates: Vec<CertificateDer<'static>>) -> Self {
        let mut anchors = RootCertStore::empty();
        anchors.add_parsable_certificates(certificates.iter().cloned());
        Self { anchors, certificates, is_private: false }
    }

    /// The roots that were given for one server.
    pub fn private(certificates: Vec<CertificateDer<'static>>) -> Self {
        Self { is_private: true, ..Self::public(certificates) }
    }

    pub fn is_empty(&self) -> bool {
        self.anchors.is_empty()
    }

    /// Whether the certificate is itself one of these roots, and `error` is only about its place in a chain. The
    /// certificate's dates are checked before its chain, and give another error.
    fn trusts_directly(&self, certificate: &CertificateDer<'_>, error: &Error) -> bool {
        let is_about_chain = match error {
            Error::InvalidCertificate(CertificateError::UnknownIssuer) => true,
            // `openssl req -x509` marks a certificate as an authority, which rustls does not let a server use.
            Error::InvalidCertificate(CertificateError::Other(other)) => {
                matches!(other.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity))
            }
            _ => false,
        };
        is_about_chain && self.certificates.contains(certificate)
    }
}

#[derive(Debug)]
pub struct Verifier {
    /// The roots to trust, or `None` where any certificate will do.
    roots: Option<Vec<Arc<Roots>>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    /// Verifies no certificate, for a connection that is only to be encrypted.
    pub fn of_nothing() -> Self {
        let algorithms = aws_lc_rs::default_provider().signature_verification_algorithms;
        Self { roots: None, checks_name: false, algorithms }
    }

    pub fn of_issuer(roots: Vec<Arc<Roots>>) -> Self {
        Self { roots: Some(roots), ..Self::of_nothing() }
    }

    pub fn of_issuer_and_name(roots: Vec<Arc<Roots>>) -> Self {
        Self { checks_name: true, ..Self::of_issuer(roots) }
    }

    fn check_name(
        &self,
        roots: &Roots,
        certificate: &CertificateDer<'_>,
        name: &ServerName<'_>,
    ) -> Result<(), Error> {
        if !self.checks_name {
            return Ok(());
        }
        match verify_server_name(&ParsedCertificate::try_from(certificate)?, name) {
            Err(Error::InvalidCertificate(CertificateError::NotValidForNameContext {
                presented, ..
            })) if presented.is_empty() && roots.is_private && has_common_name(certificate, name) => Ok(()),
            verdict => verdict,
        }
    }
}

fn has_common_name(certificate: &CertificateDer<'_>, name: &ServerName<'_>) -> bool {
    let Ok(certificate) = Certificate::from_der(certificate) else { return false };
    let host = name.to_str();
    let parent = host.split_once('.').map(|(_, parent)| parent);
    let parent = parent.filter(|parent| matches!(name, ServerName::DnsName(_)) && parent.contains('.'));
    let attributes = certificate.tbs_certificate.subject.0.iter().flat_map(|part| part.0.iter());
    attributes.filter(|attribute| attribute.oid == COMMON_NAME).any(|attribute| {
        let common_name = attribute.value.value();
        match common_name.strip_prefix(b"*.") {
            Some(domain) => parent.is_some_and(|parent| domain.eq_ignore_ascii_case(parent.as_bytes())),
            None => common_name.eq_ignore_ascii_case(host.as_bytes()),
        }
    })
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(all_roots) = &self.roots else { return Ok(ServerCertVerified::assertion()) };
        let parsed = ParsedCertificate::try_from(certificate)?;
        let unknown_issuer = Error::from(CertificateError::UnknownIssuer);
        let mut telling_error = None;
        for roots in all_roots {
            let algorithms = self.algorithms.all;
            match verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &roots.anchors,
                intermediates,
                now,
                algorithms,
            ) {
                Err(error) if !roots.trusts_directly(certificate, &error) => {
                    telling_error = telling_error.or((error != unknown_issuer).then_some(error));
                }
                _ => {
                    self.check_name(roots, certificate, name)?;
                    return Ok(ServerCertVerified::assertion());
                }
            }
        }
        Err(telling_error.unwrap_or(unknown_issuer))
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        rustls::crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        rustls::crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
