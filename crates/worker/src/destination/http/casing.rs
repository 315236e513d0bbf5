//! Keeps the letter case of header names, which some receivers depend on.
//!
//! Hyper writes names as it first read them, for the sake of proxies, and has no other way to be told. So hyper is
//! given a request with these names to read once, and what it noted goes with every request that is sent.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::OnceLock;

use anyhow::Context;
use http::{Extensions, Response};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use moka::sync::Cache;
use pombo_core::endpoint::Endpoint;
use pombo_core::profile::{Profile, Profiles};

/// Both maps are keyed by the profile's fingerprint.
pub struct Casings {
    of_profiles: HashMap<i64, Extensions>,
    with_own_names: Cache<(i64, Vec<String>), Extensions>,
}

impl Casings {
    pub async fn new(profiles: &Profiles) -> anyhow::Result<Self> {
        let mut of_profiles = HashMap::new();
        for profile in profiles.iter() {
            of_profiles.insert(profile.fingerprint, preserving(profile, &[]).await?);
        }
        Ok(Self { of_profiles, with_own_names: Cache::new(1000) })
    }

    pub async fn of(&self, endpoint: &Endpoint) -> Extensions {
        let profile = endpoint.profile();
        let own_names = &endpoint.record.settings.header_names;
        if own_names.is_empty() {
            return self.of_profiles.get(&profile.fingerprint).cloned().unwrap_or_default();
        }
        let key = (profile.fingerprint, own_names.clone());
        if let Some(casing) = self.with_own_names.get(&key) {
            return casing;
        }
        let casing = Box::pin(preserving(profile, own_names)).await.unwrap_or_default();
        self.with_own_names.insert(key, casing.clone());
        casing
    }
}

async fn preserving(profile: &Profile, own_names: &[String]) -> anyhow::Result<Extensions> {
    let names = profile.headers_beside(own_names).map(|header| &header.spelling).chain(own_names);
    let lines: String = names.map(|name| format!("{name}: x\r\n")).collect();
    let request = format!("GET / HTTP/1.0\r\n{lines}\r\n");
    let noted = OnceLock::new();
    let service = service_fn(|request: http::Request<_>| {
        noted.get_or_init(|| request.extensions().clone());
        async { Ok::<_, Infallible>(Response::new(String::new())) }
    });
    let stream = TokioIo::new(tokio::io::join(request.as_bytes(), tokio::io::sink()));
    http1::Builder::new()
        .preserve_header_case(true)
        .half_close(true)
        .serve_connection(stream, service)
        .await?;
    noted.into_inner().context("could not note the case of a profile's headers")
}
