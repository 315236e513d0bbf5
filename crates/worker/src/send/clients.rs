//! Connection pools. Endpoints share one only if they may reach the same addresses and show the same certificates.

use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use bytes::Bytes;
use http_body_util::Full;
use hyper_util::client::legacy;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use moka::sync::Cache;
use pombo_core::EndpointKey;
use pombo_core::address::Owner;
use pombo_core::endpoint::{ClientCertificate, Endpoint, Tls};
use pombo_core::trust::{Roots, Verifier};
use rustls::sign::SingleCertAndKey;
use rustls::{ClientConfig, ConfigBuilder, WantsVerifier};

use super::connector::{Connector, Dialler, Egress};

/// Under the five seconds after which many servers close an idle connection. A request that meets that close has to
/// be sent again.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);

pub struct Client {
    pub pooled: legacy::Client<Connector, Full<Bytes>>,
    /// Opens a connection for each request.
    pub unpooled: legacy::Client<Connector, Full<Bytes>>,
    pub dialler: Arc<Dialler>,
}

type OwnCertificates = (EndpointKey, Option<String>, Option<ClientCertificate>);

pub struct Clients {
    factory: Factory,
    customers: Arc<Client>,
    platform: Arc<Client>,
    with_own_certificates: Cache<OwnCertificates, Arc<Client>>,
}

struct Factory {
    dialler: Arc<Dialler>,
    tls: ConfigBuilder<ClientConfig, WantsVerifier>,
    system_roots: Arc<Roots>,
}

impl Clients {
    pub fn new(egress: Egress) -> anyhow::Result<Self> {
        let system_roots = Arc::new(Roots::public(rustls_native_certs::load_native_certs().certs));
        ensure!(
            !system_roots.is_empty(),
            "found no CA certificates: install the system's, or set SSL_CERT_FILE"
        );
        let tls =
            ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
                .with_safe_default_protocol_versions()?;
        let factory = Factory { dialler: Arc::new(Dialler::new(egress)?), tls, system_roots };
        Ok(Self {
            customers: factory.client(Owner::Customer, None),
            platform: factory.client(Owner::Platform, None),
            with_own_certificates: Cache::builder()
                .max_capacity(1000)
                .time_to_idle(Duration::from_secs(600))
                .build(),
            factory,
        })
    }

    pub fn of(&self, endpoint: &Endpoint) -> Arc<Client> {
        let record = &endpoint.record;
        match (&endpoint.tls, Owner::from(&record.tenant)) {
            (None, Owner::Customer) => self.customers.clone(),
            (None, Owner::Platform) => self.platform.clone(),
            (Some(own), owner) => {
                let key = (
                    record.key,
                    record.settings.ca_certificate.clone(),
                    record.credentials.client_certificate.clone(),
                );
                self.with_own_certificates.get_with(key, || self.factory.client(owner, Some(own)))
            }
        }
    }
}

impl Factory {
    fn client(&self, owner: Owner, own: Option<&Tls>) -> Arc<Client> {
        let roots = own.map(|own| own.roots.clone()).into_iter().chain([self.system_roots.clone()]);
        let verifier = Arc::new(Verifier::of_issuer_and_name(roots.collect()));
        let tls = self.tls.clone().dangerous().with_custom_certificate_verifier(verifier);
        let mut tls = match own.and_then(|own| own.identity.clone()) {
            Some(identity) => tls.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity))),
            None => tls.with_no_client_auth(),
        };
        tls.alpn_protocols = vec![b"http/1.1".to_vec()];
        let connector = Connector { dialler: self.dialler.clone(), owner, tls: Arc::new(tls).into() };
        let mut builder = legacy::Client::builder(TokioExecutor::new());
        builder
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIMEOUT)
            .http1_title_case_headers(true)
            .http1_max_buf_size(64 << 10)
            .http1_max_headers(500)
            .http1_allow_spaces_after_header_name_in_responses(true)
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_ignore_invalid_headers_in_responses(true);
        Arc::new(Client {
            pooled: builder.build(connector.clone()),
            unpooled: builder.pool_max_idle_per_host(0).build(connector),
            dialler: self.dialler.clone(),
        })
    }
}
