//! A certificate authority made for one test.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use pombo_devstack::random_password;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tempfile::NamedTempFile;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{RootCertStore, ServerConfig};

pub struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    file: NamedTempFile,
}

/// A certificate and its private key, in PEM, good for a server or a client.
pub struct Identity {
    pub certificate: String,
    pub key: String,
}

impl Authority {
    pub fn generate() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, random_password());
        let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        let mut file = NamedTempFile::new().unwrap();
        file.write_all(issuer.pem().as_bytes()).unwrap();
        Self { issuer, file }
    }

    pub fn pem(&self) -> String {
        self.issuer.pem()
    }

    /// The authority's certificate in a file, for `SSL_CERT_FILE`.
    pub fn file(&self) -> &Path {
        self.file.path()
    }

    /// A new identity for `127.0.0.1` and `localhost`.
    pub fn issue(&self) -> Identity {
        self.issue_for(["127.0.0.1", "localhost"])
    }

    pub fn issue_for<const N: usize>(&self, names: [&str; N]) -> Identity {
        let key = KeyPair::generate().unwrap();
        let params = CertificateParams::new(names.map(String::from)).unwrap();
        Identity {
            certificate: params.signed_by(&key, &self.issuer).unwrap().pem(),
            key: key.serialize_pem(),
        }
    }

    /// Server settings with a new identity, which demand a certificate from `clients` if they are given.
    pub fn server_config(&self, clients: Option<&Self>) -> ServerConfig {
        let provider = Arc::new(aws_lc_rs::default_provider());
        let verifier = clients.map_or_else(WebPkiClientVerifier::no_client_auth, |clients| {
            let mut roots = RootCertStore::empty();
            roots.add(clients.issuer.der().clone()).unwrap();
            WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build().unwrap()
        });
        let identity = self.issue();
        let certificate = CertificateDer::from_pem_slice(identity.certificate.as_bytes()).unwrap();
        let key = PrivateKeyDer::from_pem_slice(identity.key.as_bytes()).unwrap();
        let config =
            ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
        config.with_client_cert_verifier(verifier).with_single_cert(vec![certificate], key).unwrap()
    }

    pub(crate) fn acceptor(&self, clients: Option<&Self>) -> TlsAcceptor {
        Arc::new(self.server_config(clients)).into()
    }
}
