//! The TLS options of a database URL that the driver does not know, with the meaning that they have in libpq:
//! `require` encrypts, `verify-ca` or a `sslrootcert` also checks the issuer, and `verify-full` also the name.

use std::fmt::Display;
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use pombo_core::trust::{Roots, Verifier};
use rustls::ClientConfig;
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject;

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
        let mut tls = Self::default();
        let mut rest = Vec::new();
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
        let config = ClientConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()
            .map_err(|error| error.to_string())?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(self.verifier()?));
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

    fn verifier(&self) -> Result<Verifier, String> {
        if !self.checks_issuer() {
            return Ok(Verifier::of_nothing());
        }
        let Some(file) = self.root_file.as_deref().filter(|file| *file != SYSTEM) else {
            // Anyone can get a certificate from a public authority, so only its name proves anything.
            let roots = Roots::public(rustls_native_certs::load_native_certs().certs);
            return Ok(Verifier::of_issuer_and_name(vec![roots.into()]));
        };
        let roots = vec![Roots::private(read("sslrootcert", file)?).into()];
        Ok(if self.checks_name { Verifier::of_issuer_and_name(roots) } else { Verifier::of_issuer(roots) })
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
