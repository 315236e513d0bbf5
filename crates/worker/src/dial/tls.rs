//! TLS towards receivers: whom an endpoint trusts, what it shows, and the handshake.

use std::io;
use std::sync::Arc;

use anyhow::ensure;
use pombo_core::endpoint::Tls;
use pombo_core::trust::{Roots, Verifier};
use rustls::pki_types::ServerName;
use rustls::sign::SingleCertAndKey;
use rustls::{ClientConfig, ConfigBuilder, WantsVerifier};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use super::failure::Failure;

/// A connection, with TLS or without.
pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

#[derive(Clone)]
pub struct TlsConfigs {
    builder: ConfigBuilder<ClientConfig, WantsVerifier>,
    system_roots: Arc<Roots>,
}

impl TlsConfigs {
    pub fn new() -> anyhow::Result<Self> {
        let system_roots = Arc::new(Roots::public(rustls_native_certs::load_native_certs().certs));
        ensure!(
            !system_roots.is_empty(),
            "found no CA certificates: install the system's, or set SSL_CERT_FILE"
        );
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        Ok(Self { builder, system_roots })
    }

    /// Trusts the system's roots, and an endpoint's `own` if it has any.
    pub fn config(&self, own: Option<&Tls>) -> ClientConfig {
        let roots = own.map(|own| own.roots.clone()).into_iter().chain([self.system_roots.clone()]);
        let verifier = Arc::new(Verifier::of_issuer_and_name(roots.collect()));
        let builder = self.builder.clone().dangerous().with_custom_certificate_verifier(verifier);
        match own.and_then(|own| own.identity.clone()) {
            Some(identity) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity))),
            None => builder.with_no_client_auth(),
        }
    }
}

pub(super) async fn handshake(
    tls: &TlsConnector,
    host: &str,
    tcp: TcpStream,
) -> Result<Box<dyn Stream>, Failure> {
    let name = ServerName::try_from(host.trim_end_matches('.').to_owned())
        .map_err(|error| Failure::handshaking(&io::Error::other(error)))?;
    let stream = tls.connect(name, tcp).await.map_err(|error| Failure::handshaking(&error))?;
    Ok(Box::new(stream))
}
