//! The TLS options of a database URL that the driver does not know, with the meaning that they have in libpq:
//! `require` encrypts, `verify-ca` or a `sslrootcert` also checks the issuer, and `verify-full` also the name.

use std::fmt::Display;
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, aws_lc_rs};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

/// As `sslrootcert`, the system's roots.
const SYSTEM: &str = "system";

#[derive(Default)]
pub(crate) struct Tls {
    verifies: bool,
    checks_name: bool,
    root_file: Option<String>,
    certificate_file: Option<String>,
    key_file: Option<String>,
}

impl Tls {
    /// Also returns the rest of the URL, for the driver.
    pub fn take_from(url: &str) -> (Self, String) {
        let Some((base, query)) = url.split_once('?') else { return (Self::default(), url.to_owned()) };
        let (mut tls, mut rest) = (Self::default(), Vec::new());
        let path = |value| Some(percent_decode_str(value).decode_utf8_lossy().into_owned());
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("sslmode", "verify-ca")) => tls.verifies = true,
                Some(("sslmode", "verify-full")) => (tls.verifies, tls.checks_name) = (true, true),
                Some(("sslrootcert", file)) => tls.root_file = path(file),
                Some(("sslcert", file)) => tls.certificate_file = path(file),
                Some(("sslkey", file)) => tls.key_file = path(file),
                _ => rest.push(pair),
            }
        }
        (tls, format!("{base}?{}", rest.join("&")))
    }

    pub fn checks_issuer(&self) -> bool {
        self.verifies || self.root_file.is_some()
    }

    pub fn client_config(&self) -> Result<ClientConfig, String> {
        let provider = aws_lc_rs::default_provider();
        let verifier = Verifier {
            trust: self.checks_issuer().then(|| self.trust()).transpose()?,
            algorithms: provider.signature_verification_algorithms,
        };
        let config = ClientConfig::builder_with_provider(Arc::new(provider))
            .with_safe_default_protocol_versions()
            .map_err(|error| error.to_string())?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match (&self.certificate_file, &self.key_file) {
            (None, None) => config.with_no_client_auth(),
            (Some(certificate), Some(key)) => {
                let key = read("sslkey", key)?.remove(0);
                let config = config.with_client_auth_cert(read("sslcert", certificate)?, key);
                config.map_err(|error| format!("sslcert and sslkey: {error}"))?
            }
            _ => return Err("sslcert and sslkey must be given together".to_owned()),
        };
        // A server refuses `sslnegotiation=direct` without this.
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(config)
    }

    fn trust(&self) -> Result<Trust, String> {
        let file = self.root_file.as_deref().filter(|file| *file != SYSTEM);
        let certificates = match file {
            Some(file) => read("sslrootcert", file)?,
            None => rustls_native_certs::load_native_certs().certs,
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates.iter().cloned());
        // Anyone can get a certificate from a public authority, so only its name proves anything.
        Ok(Trust { roots, certificates, checks_name: self.checks_name || file.is_none() })
    }
}

/// Everything of one kind in a PEM file, which must hold at least one.
fn read<T: PemObject>(option: &str, file: &str) -> Result<Vec<T>, String> {
    let blame = |cause: &dyn Display| format!("{option} {file}: {cause}");
    let text = std::fs::read_to_string(file).map_err(|error| blame(&error))?;
    match T::pem_slice_iter(text.trim_start_matches('\u{feff}').as_bytes()).collect::<Result<Vec<_>, _>>() {
        Ok(found) if !found.is_empty() => Ok(found),
        _ => Err(blame(&"is not the right kind of PEM file")),
    }
}

#[derive(Debug)]
struct Trust {
    roots: RootCertStore,
    certificates: Vec<CertificateDer<'static>>,
    checks_name: bool,
}

#[derive(Debug)]
struct Verifier {
    trust: Option<Trust>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(Trust { roots, certificates, checks_name }) = &self.trust else {
            return Ok(ServerCertVerified::assertion());
        };
        let parsed = ParsedCertificate::try_from(certificate)?;
        match verify_server_cert_signed_by_trust_anchor(
            &parsed,
            roots,
            intermediates,
            now,
            self.algorithms.all,
        ) {
            // `openssl req -x509` marks a self-signed certificate as an authority, which rustls does not let a
            // server use. It will do where that very certificate is trusted. Expiry is a different error.
            Err(rustls::Error::InvalidCertificate(CertificateError::Other(_)))
                if certificates.contains(certificate) => {}
            verdict => verdict?,
        }
        if *checks_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        rustls::crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        rustls::crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
