//! Keeps the letter case of header names, which some receivers depend on.
//!
//! Hyper writes names as it first read them, for the sake of proxies, and has no other way to be told. So it is
//! given a request with these names to read once, and what it noted goes with every request that is sent.

use std::convert::Infallible;
use std::sync::OnceLock;

use anyhow::Context;
use http::{Extensions, Response};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;

pub async fn preserving(names: impl Iterator<Item = &str>) -> anyhow::Result<Extensions> {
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
