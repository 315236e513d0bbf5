//! An endpoint's own certificates.

use std::sync::Arc;

use rustls::RootCertStore;
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;

use super::settings::ClientCertificate;
use crate::Invalid;
use crate::trust::Roots;

pub const MAX_PEM_BYTES: usize = 32 << 10;

pub struct Tls {
    pub roots: Arc<Roots>,
    pub identity: Option<Arc<CertifiedKey>>,
}

impl Tls {
    /// `None` where the defaults do.
    pub(super) fn new(ca: Option<&str>, client: Option<&ClientCertificate>) -> Result<Option<Self>, Invalid> {
        let trusted = ca.map(|pem| certificates("ca_certificate", pem)).transpose()?.unwrap_or_default();
        for certificate in &trusted {
            let usable = RootCertStore::empty().add(certificate.clone());
            usable.map_err(|error| Invalid::new("ca_certificate", error))?;
        }
        let identity =
            client.map(identity).transpose().map_err(|error| error.within("client_certificate"))?;
        Ok((ca.is_some() || client.is_some())
            .then(|| Self { roots: Roots::private(trusted).into(), identity }))
    }
}

fn identity(client: &ClientCertificate) -> Result<Arc<CertifiedKey>, Invalid> {
    let chain = certificates("certificate", &client.certificate)?;
    let key = (PrivateKeyDer::from_pem_slice(&tidy(&client.private_key)).ok())
        .filter(|_| client.private_key.len() <= MAX_PEM_BYTES)
        .ok_or_else(|| Invalid::new("private_key", "must be one unencrypted private key in PEM"))?;
    CertifiedKey::from_der(chain, key, &aws_lc_rs::default_provider())
        .map(Arc::new)
        .map_err(|error| Invalid::new("private_key", format!("cannot be used with the certificate: {error}")))
}

fn certificates(field: &str, pem: &str) -> Result<Vec<CertificateDer<'static>>, Invalid> {
    // Certificates are stored in clear and shown, so a key pasted among them would be too.
    if pem.contains("PRIVATE KEY") {
        return Err(Invalid::new(field, "must hold only certificates, but has a private key"));
    }
    (CertificateDer::pem_slice_iter(&tidy(pem)).collect::<Result<Vec<_>, _>>().ok())
        .filter(|chain| !chain.is_empty() && pem.len() <= MAX_PEM_BYTES)
        .ok_or_else(|| Invalid::new(field, "must be one or more certificates in PEM, of at most 32 KiB"))
}

/// The parser passes over a block that follows a byte-order mark or is indented, as one copied from YAML is.
fn tidy(pem: &str) -> Vec<u8> {
    pem.replace('\u{feff}', "").lines().map(str::trim).collect::<Vec<_>>().join("\n").into_bytes()
}
