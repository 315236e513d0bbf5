//! From a database URL, as providers hand them out, to a pool.

use std::sync::Arc;
use std::time::Duration;

use deadpool_postgres::{Manager, Pool, Runtime};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, aws_lc_rs};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres::Config;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{Error, Result};

const POOL_SIZE: usize = 12;
const PATIENCE: Duration = Duration::from_secs(5);

pub(crate) fn pool(url: &str) -> Result<Pool> {
    // The driver knows neither `sslrootcert` nor the `verify-` modes.
    let (base, query) = url.split_once('?').unwrap_or((url, ""));
    let (tls, mut others): (Vec<_>, Vec<_>) = query
        .split('&')
        .filter(|pair| !pair.is_empty())
        .partition(|pair| pair.starts_with("sslmode=verify-") || pair.starts_with("sslrootcert="));
    let tls = tls.join("&");
    let setting =
        |name| url::form_urlencoded::parse(tls.as_bytes()).find(|(key, _)| key == name).map(|pair| pair.1);
    let (mode, root_file) = (setting("sslmode"), setting("sslrootcert"));
    others.extend(mode.is_some().then_some("sslmode=require"));

    let url = if others.is_empty() { base.to_owned() } else { format!("{base}?{}", others.join("&")) };
    let mut config: Config = url.parse().map_err(|error| Error::Url(Error::from(error).to_string()))?;
    config.keepalives_idle(2 * PATIENCE).tcp_user_timeout(4 * PATIENCE);
    if config.get_application_name().is_none() {
        config.application_name("pombo");
    }

    let verifier = Verifier {
        roots: (mode.is_some() || root_file.is_some()).then(|| roots(root_file.as_deref())).transpose()?,
        checks_name: mode
            .as_deref()
            .map_or(root_file.as_deref() == Some("system"), |mode| mode != "verify-ca"),
        algorithms: aws_lc_rs::default_provider().signature_verification_algorithms,
    };
    let tls = ClientConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()
        .map_err(|error| Error::Url(error.to_string()))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    Pool::builder(Manager::new(config, MakeRustlsConnect::new(tls)))
        .max_size(POOL_SIZE)
        .runtime(Runtime::Tokio1)
        .wait_timeout(Some(PATIENCE))
        .create_timeout(Some(PATIENCE))
        .build()
        .map_err(|error| Error::Url(error.to_string()))
}

fn roots(file: Option<&str>) -> Result<RootCertStore> {
    let certificates = match file {
        None | Some("system") => rustls_native_certs::load_native_certs().certs,
        Some(file) => CertificateDer::pem_file_iter(file)
            .and_then(Iterator::collect)
            .map_err(|error| Error::Url(format!("sslrootcert {file}: {error}")))?,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    Ok(roots)
}

/// Gives `sslmode` the meaning that it has in libpq: `require` encrypts, `verify-ca` or a `sslrootcert` also checks
/// the issuer, and `verify-full` also the name.
#[derive(Debug)]
struct Verifier {
    roots: Option<RootCertStore>,
    checks_name: bool,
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
        if let Some(roots) = &self.roots {
            let parsed = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                roots,
                intermediates,
                now,
                self.algorithms.all,
            )?;
            if self.checks_name {
                verify_server_name(&parsed, name)?;
            }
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
