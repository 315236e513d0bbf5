//! Connection pools. Endpoints share one only if they may reach the same addresses and show the same certificates.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use hyper_util::client::legacy;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use moka::sync::Cache;
use pombo_core::EndpointKey;
use pombo_core::address::Owner;
use pombo_core::endpoint::{ClientCertificate, Endpoint, Tls};

use super::connector::Connector;
use crate::dial::{Dialler, TlsConfigs};

/// Under the five seconds after which many servers close an idle connection. A request that meets that close has to
/// be sent again.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);

pub struct Pool {
    pub pooled: legacy::Client<Connector, Full<Bytes>>,
    /// Opens a connection for each request.
    pub unpooled: legacy::Client<Connector, Full<Bytes>>,
    pub dialler: Arc<Dialler>,
}

type OwnCertificates = (EndpointKey, Option<String>, Option<ClientCertificate>);

pub struct Pools {
    factory: Factory,
    customers: Arc<Pool>,
    platform: Arc<Pool>,
    with_own_certificates: Cache<OwnCertificates, Arc<Pool>>,
}

struct Factory {
    dialler: Arc<Dialler>,
    tls: TlsConfigs,
}

impl Pools {
    pub fn new(dialler: Arc<Dialler>, tls: TlsConfigs) -> Self {
        let factory = Factory { dialler, tls };
        Self {
            customers: factory.pool(Owner::Customer, None),
            platform: factory.pool(Owner::Platform, None),
            with_own_certificates: Cache::builder()
                .max_capacity(1000)
                .time_to_idle(Duration::from_secs(600))
                .build(),
            factory,
        }
    }

    pub fn of(&self, Endpoint { record, tls, .. }: &Endpoint) -> Arc<Pool> {
        match (tls, Owner::from(&record.tenant)) {
            (None, Owner::Customer) => self.customers.clone(),
            (None, Owner::Platform) => self.platform.clone(),
            (Some(own), owner) => {
                let key = (
                    record.key,
                    record.settings.ca_certificate.clone(),
                    record.credentials.client_certificate.clone(),
                );
                self.with_own_certificates.get_with(key, || self.factory.pool(owner, Some(own)))
            }
        }
    }
}

impl Factory {
    fn pool(&self, owner: Owner, own: Option<&Tls>) -> Arc<Pool> {
        let mut tls = self.tls.config(own);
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
        Arc::new(Pool {
            pooled: builder.build(connector.clone()),
            unpooled: builder.pool_max_idle_per_host(0).build(connector),
            dialler: self.dialler.clone(),
        })
    }
}
